"""Enrolled models: how long a decision takes, and how that grows with the bank."""

import statistics
import warnings
from collections import defaultdict
from itertools import cycle, islice

from sigtorch import Bank, compare
from sigtorch.data.load import load_dataset
from sigtorch.data.samples import Kind
from sigtorch.enrolment.answers import LeftOutWarning
from sigtorch.enrolment.files import Model, read_model, write_model
from sigtorch.enrolment.roster import Roster, Writer
from tests.benchmarks.timing import duration, process, timed

SIZES = 600, 6000, 50_000


def _enrolled(bench, **keys):
    """A bank of all writers but the first, their references, and a probe of each."""
    genuine = defaultdict(list)
    for sample in load_dataset(bench.root, pattern=bench.pattern).samples:
        if sample.kind == Kind.GENUINE:
            genuine[sample.writer].append(sample.source.path)
    references = {writer: paths[: bench.references["references"]] for writer, paths in islice(genuine.items(), 51)}
    with warnings.catch_warnings(action="ignore", category=LeftOutWarning):
        bank = Bank.enrol(dict(islice(references.items(), 1, None)), device=str(bench.backend.device), **keys)
    return bank, references, {writer: genuine[writer][-1] for writer in bank.writers}


def deciding(bench):
    """One signature from its file, with a loaded model; and two compared with none."""
    for method in ("strokes", "azzopardi", "fannas"):
        _decide(bench, method)


def _decide(bench, method):
    bank, references, probes = _enrolled(bench, method=method)
    size, device = f"{method}, {len(probes)} writers", str(bench.backend.device)
    bench.versus(f"verify, {size}", lambda: [bank.verify(*claim) for claim in probes.items()], {}, each=len(probes))
    bench.versus(f"identify, {size}", lambda: list(map(bank.identify, probes.values())), {}, each=len(probes))
    if bank.method.per_writer:
        pairs = [(references[writer][0], probe) for writer, probe in probes.items()]
        bench.versus("compare", lambda: [compare(*pair, device=device) for pair in pairs], {}, each=len(pairs))


def banks(bench):
    """Large models, whose writers are real ones repeated under other names. The file is in the system's cache."""
    bank, references, probes = _enrolled(bench)
    path = bench.scratch / "large.sig"
    bank.save(path)
    roster = read_model(path, bench.backend, ()).roster
    real = [Writer.pack(roster.references(name), 0) for name in roster.writers]
    newcomer, probe = dict(islice(references.items(), 1)), probes[next(iter(roster.writers))]
    for size in SIZES:
        count = round(size / statistics.mean(writer.count for writer in real))
        writers = {f"w{n}": Writer(w.count, n, w.summary, w.details) for n, w in enumerate(islice(cycle(real), count))}
        write_model(path, Model(Roster(roster.reader, writers), bank.threshold))
        print(f"{sum(writer.count for writer in writers.values())} references, {path.stat().st_size / 1e6:.0f} MB")
        _use(bench, path, probe, newcomer)
    path.unlink()


def _use(bench, path, probe, newcomer):
    def load():
        return Bank.load(path, device=str(bench.backend.device))

    bench.versus("  open and verify", lambda: load().verify("w0", probe), {})
    bench.versus("  open and identify", lambda: load().identify(probe), {})
    seconds, peak = process("sigtorch", "identify", "--model", path, probe)
    print(f"{'  the identify command':<46}{duration(seconds):>10}  {peak:5.2f} GB")
    seconds, peak = process("sigtorch", "verify", "--model", path, "--writer", "w0", "--threshold=-100", probe)
    print(f"{'  the verify command':<46}{duration(seconds):>10}  {peak:5.2f} GB")
    with warnings.catch_warnings(action="ignore", category=LeftOutWarning):
        bench.versus("  open and add a writer", lambda: load().adding(newcomer), {})
    print(f"{'  open and save':<46}{duration(timed(lambda: load().save(path, overwrite=True))):>10}", flush=True)
