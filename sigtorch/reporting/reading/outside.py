"""Score files from anywhere, each as a study of one row."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from sigtorch.errors import SigtorchError
from sigtorch.evaluation.measures import measure
from sigtorch.evaluation.results import CellResult, Data, Study, Summary
from sigtorch.evaluation.summary import summarise
from sigtorch.reporting.reading.formats import FORMATS_HELP, IMPOSTOR, Trial, read_list, read_trials
from sigtorch.reporting.reading.trials import Meaning, gather

# The word in a list's name that says what it holds. pyeer's own examples end in true and false.
LIST_KINDS = {
    "genuine": "genuines?|gen|true|positives?",
    IMPOSTOR: "impost[oe]rs?|imp|false|negatives?",
    "random": "random",
    "skilled": "skilled|forged|forgery|forgeries",
    "simple": "simple",
}
_LIST_WORD = re.compile(
    "|".join(f"(?<![a-z])(?P<{kind}>{words})(?![a-z])" for kind, words in LIST_KINDS.items()), re.IGNORECASE
)
REVERSED_AUC = (
    0.3  # no method is this much worse than a coin against every kind of impostor, unless it is read backwards
)


@dataclass(frozen=True)
class ScoreSet:
    """One row's files: a file of labelled trials under the empty kind, or a list for each kind."""

    name: str
    files: Mapping[str, Path]

    @property
    def path(self) -> Path:
        return self.files.get("") or self.files["genuine"]

    def trials(self) -> Iterable[Trial]:
        if "" in self.files:
            return read_trials(self.path)
        return chain.from_iterable(_listed(path, kind) for kind, path in self.files.items())


def _listed(path: Path, kind: str) -> Iterator[Trial]:
    return (Trial(score, kind) for score in read_list(path))


def score_sets(paths: Sequence[Path]) -> list[ScoreSet]:
    """Lists go together if their names differ only in the word for their kind."""
    sets, lists = [], dict[tuple[Path, str], dict[str, Path]]()
    for path in paths:
        if _is_labelled(path):
            sets.append(ScoreSet(_stem(path), {"": path}))
            continue
        *_, word = None, *_LIST_WORD.finditer(_stem(path))
        if not word:
            raise SigtorchError(
                f"{path} holds no trials labelled both genuine and impostor. If it is one list of two, name them "
                f"NAME_genuine and NAME_impostor, or give them as --lists GENUINE IMPOSTOR. {FORMATS_HELP}"
            )
        name = (word.string[: word.start()] + word.string[word.end() :]).strip(" _-.")
        if (other := lists.setdefault((path.parent, name), {}).setdefault(str(word.lastgroup), path)) != path:
            raise SigtorchError(f"{path} and {other} are lists of the same kind: use --lists GENUINE IMPOSTOR")
    for (folder, name), files in lists.items():
        if "genuine" not in files or len(files) < 2:
            lacking = "impostor" if "genuine" in files else "genuine"
            raise SigtorchError(
                f"{next(iter(files.values()))} has no list of {lacking} scores to go with it. "
                "Give one whose name differs only in that word, or use --lists GENUINE IMPOSTOR"
            )
        sets.append(ScoreSet(name or folder.resolve().name, files))
    return sets


def stated_lists(genuine: Path, impostors: Path) -> ScoreSet:
    return ScoreSet(_stem(genuine), {"genuine": genuine, IMPOSTOR: impostors})


def _stem(path: Path) -> str:
    return re.sub(r"(\.(csv|tsv|txt))?(\.gz)?$", "", path.name, flags=re.IGNORECASE) or path.name


def _is_labelled(path: Path) -> bool:
    """A list may have several columns too, but then they don't tell two classes."""
    classes = set()
    for trial in read_trials(path):
        if not trial.kind:
            return False
        classes.add(trial.kind == "genuine")
        if len(classes) == 2:
            return True
    return False


def read_scores(scores: ScoreSet, meaning: Meaning) -> tuple[Summary, list[str]]:
    """And the notes that its reader needs."""
    gathered = gather(scores.trials(), str(scores.path), meaning)
    outcomes = [measure(repeat) for repeat in gathered.repeats]
    summary, notes = summarise(outcomes), []
    auc = max(result.auc for outcome in outcomes for result in outcome.against.values())
    advice = "don't read it with --distances" if meaning.distances else "if they are distances, add --distances"
    if auc < REVERSED_AUC:
        raise SigtorchError(f"In {scores.path} impostors score better than genuine trials (AUC {auc:.2f}): {advice}")
    if auc < 0.5:
        notes.append(f"Warning: impostors score better than genuine trials: {advice}.")
    if meaning.distances:
        notes.append("Distances were negated, so scores and thresholds are shown with a minus sign.")
    if gathered.unscored:
        notes.append(f"{gathered.unscored} trials without a score were left out.")
    if len(summary.names) < 2:
        notes.append("No writers are named, so there are no intervals and no measures by writer.")
    return _with_references(summary, scores.path.with_name(f"{scores.name}_splits.csv")), notes


def _with_references(summary: Summary, splits: Path) -> Summary:
    """Our own score files have their splits beside them."""
    if not splits.is_file():
        return summary
    with splits.open(encoding="utf-8", errors="replace", newline="") as file:
        trained = sum(row.get("split") == "train" for row in csv.DictReader(file))
    return replace(
        summary, counts=replace(summary.counts, references=trained / summary.repeats / summary.counts.writers)
    )


def outside_study(scores: ScoreSet, meaning: Meaning, source: str) -> Study:
    summary, notes = read_scores(scores, meaning)
    result = CellResult(features=scores.name, classifier="", protocol="", summary=summary, source=source)
    return Study(data=Data(name=""), results=[replace(result, scores_file=str(scores.path))], notes=notes)
