"""Decide which samples count: not the unreadable, the repeated, or those under two labels."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from sigtorch.data.samples import Sample, Skipped
from sigtorch.errors import SigtorchError
from sigtorch.extraction.pipeline import Extracted


@dataclass(frozen=True)
class Screened:
    kept: list[int]
    failed: list[Skipped]  # failures to acquire
    conflicts: list[Skipped]
    copies: list[Skipped]  # the extra ones, dropped or not
    duplicates: int


def screen(samples: Sequence[Sample], extracted: Extracted, *, keep_copies: bool = False) -> Screened:
    groups = defaultdict(list)
    for index in sorted(extracted.facts):
        groups[extracted.facts[index].digest].append(index)
    kept, conflicts, copies = [], [], []
    for group in groups.values():
        # Of copies on both sides of a user's own split, the training one stays.
        group.sort(
            key=lambda index: (samples[index].split != "train", not samples[index].split, not samples[index].framed)
        )
        labels = sorted({f"{samples[index].writer} ({samples[index].kind})" for index in group})
        if len(labels) > 1:
            reason = f"the same pixels appear under {' and '.join(labels)}"
            conflicts += [Skipped(samples[index].key, reason) for index in group]
        else:
            kept += group if keep_copies else group[:1]
            copies += [Skipped(samples[index].key, f"a copy of {samples[group[0]].key}") for index in group[1:]]
    failed = [Skipped(samples[index].key, reason) for index, reason in sorted(extracted.failures.items())]
    return Screened(sorted(kept), failed, conflicts, copies, len(extracted.facts) - len(groups))


def require_few_failures(screened: Screened, files: int, share: float = 0.2) -> None:
    if len(screened.failed) > share * files:
        raise SigtorchError(
            f"{len(screened.failed)} of {files} files are unusable, more than {share:.0%} "
            f"(in a sweep, data.max_failed). The first is {screened.failed[0].file}: {screened.failed[0].reason}"
        )
