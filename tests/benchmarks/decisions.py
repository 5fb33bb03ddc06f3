"""What an enrolled model's default threshold yields: python -m tests.benchmarks.decisions FOLDER

References are drawn at random, once. Copies of the same pixels count once.
"""

import sys

import numpy as np
from PIL import Image

from sigtorch import Bank
from sigtorch.data.decode import read_grey
from sigtorch.data.load import load_dataset
from sigtorch.data.samples import Kind, array_digest
from tests.degraded import FORMS

distinct = {array_digest(sample.source.decode()[0]): sample for sample in load_dataset(sys.argv[1]).samples}
genuine, forged = {}, {}
for sample in np.random.default_rng(0).permutation([distinct[digest] for digest in sorted(distinct)]):
    (genuine if sample.kind == Kind.GENUINE else forged).setdefault(sample.writer, []).append(sample.source.path)
genuine = {writer: paths for writer, paths in genuine.items() if len(paths) > 10}


def enrol(writers, references, method="strokes"):
    return Bank.enrol({writer: genuine[writer][:references] for writer in writers}, method=method)


def percent(outcomes):
    return f"{100 * np.mean(outcomes):.1f}%"


def errors(title, bank_of):
    rejects = [not v for writer, paths in genuine.items() for v in bank_of[writer].verify_many(writer, paths[10:])]
    accepts = [bool(v) for writer in genuine for v in bank_of[writer].verify_many(writer, forged.get(writer, []))]
    print(f"{title}: FRR {percent(rejects)}, skilled FAR {percent(accepts)}", flush=True)


for method, references in [("strokes", 1), ("strokes", 3), ("strokes", 10), ("azzopardi", 10), ("fannas", 10)]:
    errors(f"{method}, {references} references", dict.fromkeys(genuine, enrol(genuine, references, method)))
errors("strokes, 3 references, each writer alone", {writer: enrol([writer], 3) for writer in genuine})

known, strangers = list(genuine)[::2], list(genuine)[1::2]
bank = enrol(known, 10)
named = [i.writer == writer for writer in known for i in bank.identify_many(genuine[writer][10:])]
unknown = [i.writer is None for writer in strangers for i in bank.identify_many(genuine[writer])]
print(f"half enrolled: named rightly {percent(named)}; unknown for {sum(unknown)} of {len(unknown)} others")

probes = {writer: Image.fromarray(read_grey(genuine[writer][10])) for writer in known[:30]}
for name, form in {"untouched": lambda image: image, **FORMS}.items():
    found = {writer: bank.identify(form(image)) for writer, image in probes.items()}
    first = [identity.candidates[0].writer == writer for writer, identity in found.items()]
    print(f"{name}: ranked first {percent(first)}, accepted {percent([i.writer == w for w, i in found.items()])}")
