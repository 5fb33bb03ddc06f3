"""Decide which samples count: not the unreadable, the repeated, or those under two labels."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass

from sigtorch.data.samples import Sample, Skipped
from sigtorch.errors import SigtorchError
from sigtorch.extraction.copies import group_copies, sharpness
from sigtorch.extraction.work import Extracted

LOSSY_FORMATS = ("JPEG", "MPO", "WEBP", "HEIF", "AVIF", "PDF", "GIF")  # as `Facts.stored_as` begins


@dataclass(frozen=True)
class Screened:
    kept: list[int]
    failed: list[Skipped]  # failures to acquire
    conflicts: list[Skipped]
    copies: list[Skipped]  # the extra ones, dropped or not
    duplicates: int  # how many samples repeat another, exactly or nearly
    near_copies: int = 0  # those of them whose pixels differ


def screen(samples: Sequence[Sample], extracted: Extracted, *, keep_copies: bool = False) -> Screened:
    facts, groups = extracted.facts, signings(samples, extracted)
    kept, conflicts, copies = [], [], []
    for group in groups:
        labels = sorted({f"{samples[index].writer} ({samples[index].kind})" for index in group})
        if len(labels) > 1:
            exact = len({facts[index].digest for index in group}) == 1
            reason = f"{'the same pixels' if exact else 'copies of one signature'} appear under {' and '.join(labels)}"
            conflicts += [Skipped(samples[index].key, reason) for index in group]
            continue
        original = original_of(group, samples, extracted)
        kept += group if keep_copies else [original]
        for index in group:
            if index != original:
                how = "" if facts[index].digest == facts[original].digest else ", re-saved, resized or rescanned"
                copies.append(Skipped(samples[index].key, f"a copy of {samples[original].key}{how}"))
    failed = [Skipped(samples[index].key, reason) for index, reason in sorted(extracted.failures.items())]
    distinct = len({scan.digest for scan in facts.values()})
    return Screened(sorted(kept), failed, conflicts, copies, len(facts) - len(groups), distinct - len(groups))


def require_few_failures(screened: Screened, files: int, share: float = 0.2) -> None:
    if len(screened.failed) > share * files:
        raise SigtorchError(
            f"{len(screened.failed)} of {files} files are unusable, more than {share:.0%} "
            f"(in a sweep, data.max_failed). The first is {screened.failed[0].file}: {screened.failed[0].reason}"
        )


def signings(samples: Sequence[Sample], extracted: Extracted) -> list[list[int]]:
    """The usable samples, with all that show one signing in one list."""
    identical = defaultdict(list)
    for index in sorted(extracted.facts):
        identical[extracted.facts[index].digest].append(index)
    if not extracted.inks:  # embeddings
        return list(identical.values())
    groups = [identical[digest] for digest in sorted(identical)]  # in an order that no file name can change
    with extracted.options.open_store() if extracted.options else nullcontext() as store:
        numbers = group_copies(
            [extracted.inks[group[0]] for group in groups],
            [extracted.facts[group[0]].sketch for group in groups],
            [min(samples[index].writer for index in group) for group in groups],
            store,
        )
    joined: dict[int, list[int]] = defaultdict(list)
    for number, group in zip(numbers, groups, strict=True):
        joined[number] += group
    return sorted(sorted(group) for group in joined.values())


def original_of(group: list[int], samples: Sequence[Sample], extracted: Extracted) -> int:
    """Of copies on both sides of a user's own split, the training one. Then a lossless one, and then the sharpest."""

    def rank(index: int) -> tuple[bool, ...]:
        sample, lossy = samples[index], extracted.facts[index].stored_as.startswith(LOSSY_FORMATS)
        return sample.split != "train", not sample.split, not sample.framed, lossy

    best = min(map(rank, group))
    tied = {extracted.facts[index].digest: index for index in reversed(group) if rank(index) == best}
    if len(tied) == 1:
        return tied.popitem()[1]
    return tied[max(sorted(tied), key=lambda digest: sharpness(extracted.inks[tied[digest]]))]
