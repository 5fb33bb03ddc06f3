"""Two signatures compared with no model: the first is a bank's only reference."""

from collections.abc import Sequence
from typing import Any

from sigtorch.enrolment.answers import Verdict
from sigtorch.enrolment.bank import Bank
from sigtorch.enrolment.choosing import choose_method
from sigtorch.enrolment.files import Model
from sigtorch.enrolment.inputs import BoxLike, Location, Picture, as_samples
from sigtorch.enrolment.roster import Roster, Writer
from sigtorch.enrolment.scans import Reader
from sigtorch.errors import SigtorchError
from sigtorch.kernels.backend import Backend
from sigtorch.methods import Method
from sigtorch.threads import using_threads

WRITER = "the reference"


def compare(
    reference: Picture,
    probe: Picture,
    *,
    method: Location | Method | None = None,
    threshold: float | None = None,
    box: BoxLike | None = None,
    page: int | None = None,
    reference_box: BoxLike | None = None,
    reference_page: int | None = None,
    picture: Location | None = None,
    device: str = "auto",
    settings: Sequence[str] = (),
    **keys: Any,
) -> Verdict:
    """Whether `probe` is by the writer of `reference`. The options are those of `Bank.enrol` and `Bank.verify`.

    >>> compare("ann1.png", "ann2.png").accepted, compare("ann1.png", "bob1.png").accepted
    (True, False)
    """
    chosen = choose_method(method, settings, keys)
    bank = bank_of_one(reference, chosen, threshold, reference_box, reference_page, device)
    return bank.verify(WRITER, probe, threshold=threshold, box=box, page=page, picture=picture)


@using_threads()
def bank_of_one(
    reference: Picture, method: Method, threshold: float | None, box: BoxLike | None, page: int | None, device: str
) -> Bank:
    if not method.per_writer:
        raise SigtorchError(
            f"{method.label} tells enrolled writers apart, so it cannot compare two signatures alone. "
            "Use the default method, or enrol several writers."
        )
    if (threshold := getattr(method.classifier, "threshold", None) if threshold is None else threshold) is None:
        raise SigtorchError(f"{method.label} has no threshold of its own: give one with --threshold, or threshold=")
    (sample,) = as_samples([reference], WRITER, box=box, page=page)
    reader = Reader(method, Backend.choose(device))
    read = reader.read([sample])
    if read.extracted.failures:
        raise SigtorchError(f"{sample.key}: {read.extracted.failures[0]}")
    return Bank(Model(Roster(reader, {WRITER: Writer.pack(read.scans, person=0)}), threshold))
