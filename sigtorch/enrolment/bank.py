"""A bank of enrolled writers: the public Python interface."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from sigtorch.data.samples import Kind, Skipped
from sigtorch.enrolment.answers import Calibrated, Identity, LeftOutWarning, Verdict
from sigtorch.enrolment.deciding import Decider
from sigtorch.enrolment.files import Model, read_model, write_model
from sigtorch.enrolment.inputs import BoxLike, Location, Picture, Signatures, as_samples, labelled
from sigtorch.enrolment.resemblance import Judge
from sigtorch.enrolment.roster import Roster
from sigtorch.enrolment.scans import Reader
from sigtorch.enrolment.scoring import Scorer
from sigtorch.errors import SigtorchError, require_count, require_number
from sigtorch.kernels.backend import Backend
from sigtorch.methods import Method
from sigtorch.threads import using_threads


class Bank:
    """Made by `enrol` or `load`. It never changes: `adding`, `without` and `calibrated` return a new one.

    `skipped` and `notes` are what the call that made it passed over, and what else it has to say.

    >>> bank = Bank.enrol({"ann": ["ann1.png", "ann2.png", "ann3.png"], "bob": ["bob1.png", "bob2.png"]})
    >>> bank.verify("ann", "ann4.png").accepted, bank.verify("ann", "bob3.png").accepted
    (True, False)
    >>> bank.identify("bob3.png").writer
    'bob'
    >>> bank.without("bob").save("bank.sig")
    >>> Bank.load("bank.sig").adding({"ann": ["ann4.png"]}).writers
    {'ann': 4}
    """

    def __init__(self, model: Model, skipped: Sequence[Skipped] = (), notes: Sequence[str] = ()) -> None:
        self._model, self._roster, self._scorer = model, model.roster, Scorer(model.roster)
        self.skipped, self.notes = list(skipped), list(notes)

    @staticmethod
    def enrol(
        signatures: Signatures,
        *,
        method: Location | Method | None = None,
        writer: str | None = None,
        pattern: str | None = None,
        insist: bool = False,
        device: str = "auto",
        settings: Sequence[str] = (),
        **keys: Any,
    ) -> "Bank":
        """From a folder or manifest, whose forgeries are ignored, or from a mapping of writers to their images.

        `method` is a name or a trained method's file. `keys` are the sweep's, with your own objects as `features` and
        `classifier` if you like; `settings` are the same as KEY=VALUE text. `adding` explains the rest.

        >>> scans = {"ann": ["ann1.png", "ann2.png"], "bob": ["bob1.png", "bob2.png"]}
        >>> Bank.enrol(scans, method="fannas", grnn={"sigma": "loo"}).method.classifier
        Grnn(sigma='loo')
        """
        from sigtorch.enrolment.choosing import choose_method

        reader = Reader(choose_method(method, settings, keys), Backend.choose(device))
        return Bank(Model(Roster(reader), 0.0)).adding(signatures, writer=writer, pattern=pattern, insist=insist)

    @staticmethod
    @using_threads()
    def load(path: Location, *, plugins: Sequence[object] = (), device: str = "auto") -> "Bank":
        """`plugins` are your own parts that it was enrolled with: dotted names, classes, functions or objects."""
        listed = plugins if isinstance(plugins, list | tuple) else [plugins]
        model = read_model(Path(path).expanduser(), Backend.choose(device), listed)
        note = f"The features in {path} differ from today's, so they are recomputed from its ink. Saving keeps them."
        return Bank(model, notes=[note] if model.roster.stale else [])

    @using_threads()
    def save(self, path: Location, *, overwrite: bool = False) -> None:
        if Path(path).expanduser().exists() and not overwrite:
            raise SigtorchError(f"{path} exists. Pass overwrite=True to replace it.")
        write_model(Path(path).expanduser(), self._model)

    @property
    def method(self) -> Method:
        return self._roster.reader.method

    @property
    def writers(self) -> dict[str, int]:
        """Each writer's number of references."""
        return {name: self._roster.writers[name].count for name in sorted(self._roster.writers)}

    @property
    def threshold(self) -> float:
        return self._model.threshold

    @property
    def calibration(self) -> Calibrated | None:
        """How `calibrated` set the threshold, if it did."""
        return self._model.calibration

    @using_threads()
    def adding(
        self, signatures: Signatures, *, writer: str | None = None, pattern: str | None = None, insist: bool = False
    ) -> "Bank":
        """With more writers, or more references of known ones.

        `writer` names a folder of one person's scans, and `pattern` reads labels from file names. Copies count once,
        and a scan that looks like someone else's is left out unless you `insist`.
        """
        from sigtorch.enrolment.vetting import Vetting

        dataset, vetting = labelled(signatures, writer=writer, pattern=pattern), Vetting(self._roster, insist)
        roster = vetting.admit([s for s in dataset.samples if s.kind == Kind.GENUINE and s.split != "test"])
        if vetting.skipped:
            first = vetting.skipped[0]
            summary = (
                f"{len(vetting.skipped)} scan(s) were not enrolled; see bank.skipped. {first.file}: {first.reason}"
            )
            warnings.warn(summary, LeftOutWarning, stacklevel=3)
        return self._edited(roster, [*vetting.skipped, *dataset.left_out], [*dataset.notes, *vetting.notes])

    @using_threads()
    def without(self, writer: str) -> "Bank":
        return self._edited(self._roster.without(self._roster.known(writer)), [], [])

    @using_threads()
    def calibrated(
        self, signatures: Signatures, *, far: float | None = None, frr: float | None = None, pattern: str | None = None
    ) -> "Bank":
        """With the threshold for a wanted FAR or FRR, in per cent, from labelled scans of the enrolled writers.

        >>> bank = Bank.enrol({"ann": ["ann1.png"]}).calibrated({"ann": ["ann2.png", "ann3.png"]}, frr=1)
        >>> bank.calibration.frr_trials, bank.calibration.enough
        (2, False)
        """
        from sigtorch.enrolment.calibrating import TrialMaker, choose_threshold

        if (far is None) == (frr is None):
            raise SigtorchError("Give either far or frr: one threshold cannot fix both")
        target, wanted = ("FAR", _number("far", far)) if frr is None else ("FRR", _number("frr", frr))
        if not 0 < wanted < 100:
            raise SigtorchError(f"{target.lower()} must be in per cent, above 0 and below 100; got {wanted:g}")
        dataset, maker = labelled(signatures, pattern=pattern), TrialMaker(self._roster, self._scorer)
        threshold, calibration = choose_threshold(maker.trials(dataset), target, wanted, self.threshold)
        model = Model(self._roster, threshold, calibration)
        return Bank(model, [*maker.skipped, *dataset.left_out], [*dataset.notes, *maker.notes])

    def verify(
        self,
        writer: str,
        image: Picture,
        *,
        threshold: float | None = None,
        box: BoxLike | None = None,
        page: int | None = None,
        picture: Location | None = None,
    ) -> Verdict:
        """`box` is the signature's x, y, width and height on the `page`. `picture` is a PNG to draw the match in."""
        return _only(self.verify_many(writer, [image], threshold=threshold, box=box, page=page, picture=picture))

    @using_threads()
    def verify_many(
        self,
        writer: str,
        images: Iterable[Picture],
        *,
        threshold: float | None = None,
        box: BoxLike | None = None,
        page: int | None = None,
        picture: Location | None = None,
    ) -> list[Verdict]:
        """An unusable image is reported in its verdict's `error`. Several pictures are numbered from 1."""
        name, decider = self._roster.known(writer), self._decider(threshold)
        samples = as_samples(images, box=box, page=page)
        read = self._roster.reader.read(samples)
        verdicts = dict(zip(read.rows, decider.verdicts(name, read.scans) if read.rows else [], strict=True))
        for index, error in read.extracted.failures.items():
            verdicts[index] = Verdict(samples[index].key, False, None, decider.threshold, error)
        if picture is not None:
            from sigtorch.enrolment.pictures import draw_decisions

            draw_decisions(picture, read, self._scorer.references(name), decider.judge)
        return [verdicts[index] for index in range(len(samples))]

    def identify(
        self,
        image: Picture,
        *,
        top: int = 3,
        threshold: float | None = None,
        box: BoxLike | None = None,
        page: int | None = None,
    ) -> Identity:
        return _only(self.identify_many([image], top=top, threshold=threshold, box=box, page=page))

    @using_threads()
    def identify_many(
        self,
        images: Iterable[Picture],
        *,
        top: int = 3,
        threshold: float | None = None,
        box: BoxLike | None = None,
        page: int | None = None,
    ) -> list[Identity]:
        require_count("top", top)
        decider, samples = self._decider(threshold), as_samples(images, box=box, page=page)
        read = self._roster.reader.read(samples)
        identities = dict(zip(read.rows, decider.identities(read.scans, top), strict=True))
        for index, error in read.extracted.failures.items():
            identities[index] = Identity(samples[index].key, None, [], decider.threshold, error)
        return [identities[index] for index in range(len(samples))]

    def _decider(self, threshold: float | None) -> Decider:
        limit = self.threshold if threshold is None else _number("threshold", threshold)
        return Decider(self._scorer, Judge(self._roster.reader), limit)

    def _edited(self, roster: Roster, skipped: Sequence[Skipped], notes: Sequence[str]) -> "Bank":
        """A calibrated threshold stays: it was the user's choice. Any other follows the references."""
        bank = Bank(replace(self._model, roster=roster), skipped, notes)
        default = bank._scorer.default_threshold()
        if self.calibration is None:
            bank._model = replace(bank._model, threshold=default)
        elif self.method.independent:
            bank.notes.append("The calibrated threshold stays.")
        elif self.method.per_writer:
            bank.notes.append("The calibrated threshold stays. Scores move a little with who else is enrolled.")
        else:
            bank.notes.append("The calibrated threshold stays, but this method's scores have moved: calibrate again.")
        return bank


def _number(key: str, value: Any) -> float:
    value = value.item() if getattr(value, "shape", None) == () else value  # NumPy's and torch's scalars
    require_number(key, value)
    return float(value)


def _only[Answer: (Verdict, Identity)](answers: Sequence[Answer]) -> Answer:
    (answer,) = answers
    if answer.error:
        raise SigtorchError(f"{answer.file}: {answer.error}")
    return answer
