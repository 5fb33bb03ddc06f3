"""The words round tables and figures: what was measured, on what, and what each row is called."""

import math
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from sigtorch.reporting.presentation import Entry, distinct

UNPRINTABLE = {"Cc", "Cs", "Zl", "Zp"}  # Unicode's controls, line breaks, and the bytes of a name that isn't UTF-8
UNITS = {"writers": " writers"}


def printable(text: str) -> str:
    """A user's name may hold anything, and must not break a line, a table or a terminal."""
    return "".join(ascii(char)[1:-1] if unicodedata.category(char) in UNPRINTABLE else char for char in text)


def listed(words: Iterable[str]) -> str:
    *others, last = list(dict.fromkeys(filter(None, words))) or [""]
    return f"{', '.join(others)} and {last}" if others else last


def some(names: Sequence[str], most: int = 12) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def marks(entries: Sequence[Entry]) -> str:
    """What every table and plot of these rows must admit."""
    seen = max(entry.result.writers_seen for entry in entries)
    admissions = {
        "simulated frames": any(entry.result.frames == "simulated" for entry in entries),
        "duplicates kept": any(entry.data.keeps_copies for entry in entries),
        f"{seen} test writers seen in training": seen > 0,
    }
    return ", ".join(text for text, applies in admissions.items() if applies)


def data_name(entries: Sequence[Entry]) -> str:
    name = listed(entry.data.name for entry in entries) or "outside scores"
    return f"{name} ({marks(entries)})" if marks(entries) else name


def setting(entries: Sequence[Entry]) -> str:
    """One sentence that states the data, writers, references, splits and protocol."""
    summaries = [entry.result.summary for entry in entries]
    pairs = all(summary.pairs for summary in summaries)
    protocols = [protocol for (protocol,) in distinct(entries, "protocol") if protocol]
    references = _span((summary.counts.references for summary in summaries), "reference")
    repeats = _span((summary.repeats for summary in summaries), "split")
    trained_on = listed(entry.result.trained_on for entry in entries)
    facts = [
        _span((summary.counts.writers for summary in summaries), "test writer" if pairs else "writer")
        or _span((summary.counts.genuine_tests for summary in summaries), "genuine trial"),
        references and f"{references} a {'pair' if pairs else 'writer'}",
        repeats if repeats == "1 split" else f"the mean of {repeats}",
        f"protocol{'s' if len(protocols) > 1 else ''} {listed(protocols)}" if protocols else "",
        f"trained on {trained_on}" if trained_on else "",
    ]
    return f"On {data_name(entries)}: {', '.join(filter(None, facts))}."


def _span(values: Iterable[float], noun: str) -> str:
    known = sorted({round(value) for value in values if math.isfinite(value)})
    if len(known) > 1:
        return f"{known[0]:,} to {known[-1]:,} {noun}s"
    return f"{known[0]:,} {noun}{'' if known[0] == 1 else 's'}" if known else ""


def label_columns(entries: Sequence[Entry]) -> list[str]:
    """What a table needs besides the method: the labels that differ, and the source if a method has several."""
    labels = [label for label in entries[0].labels if label not in ("features", "classifier", "source")]
    columns = [label for label in labels if differs(entries, label)]
    if "references" in columns and _fixed_by_protocol(entries):
        columns.remove("references")
    shared = len(distinct(entries, "features", "classifier", "source")) > len(
        distinct(entries, "features", "classifier")
    )
    return [*columns, "source"] if shared else columns


def differs(entries: Sequence[Entry], label: str) -> bool:
    """Among the rows that have it."""
    return len({entry.labels[label] for entry in entries} - {""}) > 1


def _fixed_by_protocol(entries: Sequence[Entry]) -> bool:
    counted = [entry for entry in entries if entry.labels["references"]]
    return len(distinct(counted, "protocol", "references")) == len(distinct(counted, "protocol"))


def short_names(entries: Sequence[Entry]) -> dict[Entry, str]:
    """The features, and only as many other labels as tell the rows apart."""
    labels = ["features"]
    for label in ("classifier", "source", "dataset", "protocol", "condition", "writers"):
        if differs(entries, label) and len(distinct(entries, *labels, label)) > len(distinct(entries, *labels)):
            labels.append(label)
    return {entry: ", ".join(_words(entry, labels)) for entry in entries}


def _words(entry: Entry, labels: Sequence[str]) -> Iterator[str]:
    overrides = entry.result.source.split() if "source" in labels else []  # a job's name may say it already
    for label in labels:
        if (value := entry.labels[label]) and f"{label}={value}" not in overrides:
            yield value + UNITS.get(label, "")
