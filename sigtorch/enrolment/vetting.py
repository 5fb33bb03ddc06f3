"""Which new scans become references: not the unreadable, the repeated, or those that look like someone else's."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from sigtorch.data.names import find_writer
from sigtorch.data.samples import Sample, Skipped
from sigtorch.enrolment.people import Crowd
from sigtorch.enrolment.resemblance import Judge
from sigtorch.enrolment.roster import Roster, Writer
from sigtorch.enrolment.scans import Read, Scans
from sigtorch.enrolment.strangers import Grouped, group_by_hand
from sigtorch.errors import SigtorchError

INSIST = "To enrol it anyway: --insist, or insist=True"


@dataclass
class Vetting:
    """One enrolment's checks. With `insist`, what looks like someone else's is named and enrolled all the same."""

    roster: Roster
    insist: bool = False
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    _signing: dict[bytes, int] = field(default_factory=dict)  # a number that a new scan shares with its copies

    def admit(self, samples: Sequence[Sample]) -> Roster:
        names = {name: find_writer(name, self.roster.writers) for name in dict.fromkeys(s.writer for s in samples)}
        read = self.roster.reader.read([replace(sample, writer=names[sample.writer]) for sample in samples])
        self.skipped += read.failed()
        self._require_unclaimed(read)
        hands = {name: self._grouped(name, read, signings) for name, signings in self._signings(read).items()}
        admitted = self._admitted(hands) if hands else {}
        if not admitted:
            first = f" {self.skipped[0].file}: {self.skipped[0].reason}" if self.skipped else ""
            raise SigtorchError(f"There is no usable genuine signature to enrol.{first}")
        roster = self.roster.updated(admitted)
        missing = [name for name in names.values() if name not in roster.writers]
        self.notes += [f"Writer {name} has no usable reference, and is not enrolled." for name in missing]
        return roster

    def _require_unclaimed(self, read: Read) -> None:
        owners = defaultdict(list)
        for name, writer in self.roster.writers.items():
            for digest in writer.digests():
                owners[digest].append(name)
        for index, ink in read.extracted.inks.items():
            sample = read.samples[index]
            if ink.digest in owners and sample.writer not in owners[ink.digest] and not self.insist:
                raise SigtorchError(
                    f"{sample.key}, given for writer {sample.writer}, is already enrolled for writer "
                    f"{owners[ink.digest][0]}. {INSIST}"
                )

    def _signings(self, read: Read) -> dict[str, list[list[int]]]:
        """Each writer's signings, as lists of the samples that show them."""
        signings: dict[str, list[list[int]]] = {read.samples[index].writer: [] for index in read.rows}
        for number, signing in enumerate(read.signings()):
            self._signing |= {read.extracted.inks[index].digest: number for index in signing}
            for name in {read.samples[index].writer for index in signing}:
                signings[name].append([index for index in signing if read.samples[index].writer == name])
        return signings

    def _grouped(self, name: str, read: Read, signings: list[list[int]]) -> Grouped:
        """The writer's enrolled references and then each new signing once, in groups that resemble one another."""
        enrolled = self.roster.references(name) if name in self.roster.writers else None
        distinct = []
        for copies in signings:
            best = read.original(copies)
            original = enrolled.original_of(read.extracted.inks[best]) if enrolled else None
            if original is None:
                distinct.append(best)
                original, copies = read.samples[best].key, [index for index in copies if index != best]
            self.skipped += [Skipped(read.samples[i].key, f"a copy of {original}, which counts once") for i in copies]
        scans = Scans.joined([enrolled, read.select(distinct)]) if enrolled else read.select(distinct)
        return group_by_hand(scans, len(scans) - len(distinct), Judge(self.roster.reader))

    def _admitted(self, hands: dict[str, Grouped]) -> dict[str, Writer]:
        crowd = self._crowd({name: hand.scans.select(hand.main) for name, hand in hands.items()})
        own = {name: scans for name, hand in hands.items() if (scans := self._own(name, hand, crowd))}
        people = self._people(own) if own else {}
        return {name: Writer.pack(scans, people[name]) for name, scans in self._undisputed(own, people).items()}

    def _crowd(self, changed: dict[str, Scans]) -> Crowd:
        def references(name: str) -> Scans:
            return changed[name] if name in changed else self.roster.references(name)

        gists = self.roster.gists | {name: scans.gists for name, scans in changed.items()}
        return Crowd(gists, references, Judge(self.roster.reader))

    def _own(self, name: str, hand: Grouped, crowd: Crowd) -> Scans:
        """A lone odd scan is taken for a stranger's. Several alike are a second style, unless they are another's."""
        rows, scans = list(hand.main), hand.scans
        owners = [crowd.owner_of(scans.select(group), besides=name) for group in hand.apart]
        for group, owner in zip(hand.apart, owners, strict=True):
            if owner is not None:
                rows += self._insisted(
                    scans, group, f"it looks like writer {owner}'s signature, not like writer {name}'s"
                )
            elif len(group) > 1:
                files = ", ".join(scans.names[row] for row in group)
                self.notes.append(f"Writer {name} is taken to sign in a second style too: {files}.")
                rows += group
            elif hand.main:
                rows += self._insisted(
                    scans, group, f"it looks like someone else's signature, not like writer {name}'s"
                )
            elif owners.count(None) == 1:  # each of the others is a known writer's
                rows += group
            else:
                rows += self._insisted(
                    scans, group, f"no two of writer {name}'s scans are alike: any may be someone else's"
                )
        return scans.select(rows)

    def _people(self, own: dict[str, Scans]) -> dict[str, int]:
        people = {name: writer.person for name, writer in self.roster.writers.items()}
        unused = 1 + max(people.values(), default=-1)
        for name, owner in self._crowd(own).earlier_selves(start=len(people)):
            if owner is not None:
                people[name] = people[owner]
                self.notes.append(
                    f"Writers {owner} and {name} look like the same person. Each is verified by their own references."
                )
            else:
                people[name], unused = unused, unused + 1
        return people

    def _undisputed(self, own: dict[str, Scans], people: dict[str, int]) -> dict[str, Scans]:
        """Without the new signings that are still under two people's names."""
        claimants: dict[int | None, dict[int, str]] = defaultdict(dict)
        for name, scans in own.items():
            for digest in self._signing.keys() & scans.digests:
                claimants[self._signing[digest]][people[name]] = name
        kept = {}
        for name, scans in own.items():
            rows = []
            for row, digest in enumerate(scans.digests):
                names = claimants[self._signing.get(digest)].values()
                doubt = f"the same signing appears under {' and '.join(names)}"
                rows += self._insisted(scans, [row], doubt) if len(names) > 1 else [row]
            if rows:
                kept[name] = scans.select(rows)
        return kept

    def _insisted(self, scans: Scans, rows: list[int], doubt: str) -> list[int]:
        """The doubtful rows if the user insists, and otherwise none. Either way the user hears of them."""
        if self.insist:
            self.notes += [f"{scans.names[row]} is enrolled as you insist, though {doubt}." for row in rows]
            return rows
        self.skipped += [Skipped(scans.names[row], f"{doubt}. {INSIST}") for row in rows]
        return []
