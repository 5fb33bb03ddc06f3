"""What an enrolled model's default decisions yield: python -m tests.benchmarks.decisions FOLDER

References are drawn at random, once, and copies of one signing count once. Only even-numbered writers are reported,
since thresholds were set on the odd ones.
"""

import argparse
import re
import tempfile
import time
import warnings
from collections import defaultdict
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np

from sigtorch import Bank, SigtorchError
from sigtorch.data.load import load_dataset
from sigtorch.data.samples import Kind
from sigtorch.enrolment import scans
from sigtorch.enrolment.answers import LeftOutWarning
from sigtorch.enrolment.roster import Writer
from sigtorch.extraction.screening import screen
from sigtorch.extraction.streaming import extract
from sigtorch.extraction.work import Options
from sigtorch.kernels.backend import Backend

METHODS = "strokes", "azzopardi", "fannas"
PROBES = 12  # of each kind, for each writer


class Study:
    def __init__(self, root, pattern, parity, store):
        samples = load_dataset(root, pattern=pattern).samples
        samples = [sample for sample in samples if int(re.findall(r"\d+", sample.writer)[-1]) % 2 == parity]
        extracted = extract(samples, [], Options(backend=Backend.choose("cpu"), cache=store))
        kept = sorted(screen(samples, extracted).kept, key=lambda index: extracted.facts[index].digest)
        genuine, self.forged = defaultdict(list), defaultdict(list)
        for sample in (samples[index] for index in np.random.default_rng(0).permutation(kept)):
            (genuine if sample.kind == Kind.GENUINE else self.forged)[sample.writer].append(sample.source.path)
        self.genuine = {writer: paths for writer, paths in sorted(genuine.items()) if len(paths) > 3}
        self.writers = list(self.genuine)

    def references(self, count, writers=None):
        return {writer: self.genuine[writer][:count] for writer in writers or self.writers}

    def probes(self, writer, used):
        return self.genuine[writer][used:][-PROBES:]

    def errors(self, bank, used, writers=None):
        """A writer who could not be enrolled has every scan rejected."""
        rejects, accepts = [], []
        for writer in writers or self.writers:
            own, forged = self.probes(writer, used), self.forged[writer][:PROBES]
            enrolled = writer in bank.writers
            passed = (
                list(map(bool, bank.verify_many(writer, own + forged))) if enrolled else [False] * len(own + forged)
            )
            rejects, accepts = rejects + [not v for v in passed[: len(own)]], accepts + passed[len(own) :]
        return f"FRR {percent(rejects)}, skilled FAR {percent(accepts)}"


def percent(outcomes):
    return f"{100 * np.mean(outcomes):.2f}% ({sum(outcomes)}/{len(outcomes)})" if len(outcomes) else "-"


def thresholds(study, methods):
    """Error rates at the default threshold."""
    for method in methods:
        for count in (1, 3, 10) if method == METHODS[0] else (10,):
            print(f"{method}, {count}:", study.errors(Bank.enrol(study.references(count), method=method), count))


def identifying(study, methods):
    """Three references: all writers enrolled, and then half of them."""
    bank = Bank.enrol(study.references(3), method=methods[0])
    found = [(w, i) for w in study.writers for i in bank.identify_many(study.probes(w, 3), top=1)]
    print(study.errors(bank, 3), "; rank-1", percent([i.candidates[0].writer == w for w, i in found]))
    others = {w: [study.genuine[o][-1] for o in study.writers if o != w] for w in bank.writers}
    print("strangers accepted", percent([bool(v) for w, paths in others.items() for v in bank.verify_many(w, paths)]))
    bank = Bank.enrol(study.references(3, study.writers[::2]), method=methods[0])
    unknown = bank.identify_many([path for writer in study.writers[1::2] for path in study.probes(writer, 3)])
    print("writers who are not enrolled, named", percent([i.writer is not None for i in unknown]))


def small_banks(study, methods):
    """Banks of two writers with five references, and other writers' signatures."""
    for method in methods:
        accepts = []
        for start in range(0, min(20, len(study.writers) - 1), 2):
            bank = Bank.enrol(study.references(5, pair := study.writers[start : start + 2]), method=method)
            strangers = [study.genuine[writer][-1] for writer in study.writers if writer not in pair]
            accepts += [identity.writer is not None for identity in bank.identify_many(strangers)]
        print(f"{method}: strangers named {percent(accepts)}")


def true_references(study, methods):
    """Writers' own signatures that enrolling leaves out, and writers whom it takes for one another."""
    for count in (2, 3, 5, 10):
        left_out, alike = [], []
        for start in range(0, max(map(len, study.genuine.values())) - count + 1, count)[:4]:
            given = {w: own for w, paths in study.genuine.items() if len(own := paths[start : start + count]) == count}
            bank = Bank.enrol(given, method=methods[0])
            left_out += [True] * len(bank.skipped) + [False] * sum(bank.writers.values())
            alike += [any(f"and {writer} look like" in note for note in bank.notes) for writer in given]
        print(f"{count} references: left out {percent(left_out)}; writers taken for another {percent(alike)}")


def misfiled(study, methods):
    """Half of the writers at a time, each with a scan of a writer who is not enrolled added to three references."""
    halves = study.writers[::2], study.writers[1::2]
    for method in methods:
        for enrolled, others in (halves, halves[::-1]):
            plain = study.references(3, enrolled)
            wrong = {
                writer: study.genuine[others[at % len(others)]][at // len(others)] for at, writer in enumerate(plain)
            }
            bank = Bank.enrol({writer: [*plain[writer], wrong[writer]] for writer in plain}, method=method)
            caught = percent([str(path) in {file.file for file in bank.skipped} for path in wrong.values()])
            print(f"{method}: {study.errors(Bank.enrol(plain, method=method), 3, enrolled)}")
            print(f"  with the stranger, left out {caught}: {study.errors(bank, 3, enrolled)}")


def two_names(study, methods):
    """Three references under each writer's name, and then three more under a second name."""
    second = {f"{writer} again": paths[3:6] for writer, paths in study.genuine.items()}
    for method in methods:
        bank = Bank.enrol(study.references(3) | second, method=method)
        said = percent([any(f"and {name} look like" in note for note in bank.notes) for name in second])
        print(f"{method}: {study.errors(Bank.enrol(study.references(3), method=method), 6)}")
        print(f"  under two names, said of {said}: {study.errors(bank, 6)}")


def cost(study, methods):
    """The processor time of enrolling's checks, as a share of extraction's, with nothing cached."""
    spent = defaultdict(float)

    def clocked(name, function):
        def call(*args, **options):
            start = time.process_time()
            result = function(*args, **options)
            spent[name] += time.process_time() - start
            return result

        return call

    method = Bank.enrol(study.references(3), method=methods[0]).method
    for count in (3, 12):
        spent.clear()
        with (
            patch.object(scans, "Options", Options),
            patch.object(scans, "extract", clocked("extraction", extract)),
            patch.object(Writer, "pack", clocked("packing", Writer.pack)),
        ):
            clocked("all", Bank.enrol)(study.references(count), method=method)
        share = (spent["all"] - spent["packing"]) / spent["extraction"] - 1
        print(f"{count} references: {100 * share:.1f}% of {spent['extraction']:.2f} s")


PARTS = thresholds, identifying, small_banks, true_references, misfiled, two_names, cost


def main():
    names = [part.__name__ for part in PARTS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--pattern")
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    parser.add_argument("--methods", nargs="+", default=METHODS)
    parser.add_argument("--odd", action="store_true", help="the odd-numbered writers instead")
    parser.add_argument("--store", type=Path, help="a folder that keeps ink and features between runs")
    args = parser.parse_args()
    warnings.simplefilter("ignore", LeftOutWarning)
    with tempfile.TemporaryDirectory() as scratch:
        store = args.store or Path(scratch)
        study = Study(args.folder, args.pattern, int(args.odd), store)
        if len(study.writers) < 4:
            parser.error("too few writers of this parity: --odd takes the others")
        with patch.object(scans, "Options", partial(Options, cache=store)):  # each scan is asked about many times
            for part in (part for part in PARTS if part.__name__ in args.only):
                print(f"\n{part.__doc__}", flush=True)
                try:
                    part(study, args.methods)
                except SigtorchError as error:
                    print(error)


if __name__ == "__main__":
    main()
