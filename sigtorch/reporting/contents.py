"""What a report holds, chosen once for the terminal, the files and TensorBoard."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from sigtorch.evaluation.results import Study
from sigtorch.reporting import notes
from sigtorch.reporting.captions import some
from sigtorch.reporting.figures.choice import joint_plots, study_plots
from sigtorch.reporting.figures.plot import Plot
from sigtorch.reporting.presentation import Entry, Presentation, entries_of, featured, headline
from sigtorch.reporting.tables import details
from sigtorch.reporting.tables.answers import answers
from sigtorch.reporting.tables.case_studies import case_studies
from sigtorch.reporting.tables.table import Table


@dataclass(frozen=True)
class Figure:
    name: str
    caption: str
    png: bytes


@dataclass(frozen=True)
class Contents:
    studies: Sequence[Study]
    presentation: Presentation

    @cached_property
    def entries(self) -> list[Entry]:
        return entries_of(self.studies)

    @cached_property
    def measures(self) -> list[str]:
        return headline(self.entries, self.presentation)

    @property
    def lead(self) -> str:
        return self.measures[0]

    @property
    def joint(self) -> bool:
        """Whether the rows were read from runs and files, and not evaluated together."""
        return any(entry.result.source for entry in self.entries)

    @property
    def by_study(self) -> list[list[Entry]]:
        return [[entry for entry in self.entries if entry.study is study] for study in self.studies]

    @property
    def featured(self) -> list[Entry]:
        return [featured(entries, self.lead) for entries in self.by_study]

    @cached_property
    def answers(self) -> list[Table]:
        """The tables that lead."""
        groups = [self.entries] if self.joint else self.by_study
        paired = [table for entries in groups for table in details.differences(entries, self.measures)]
        return [*answers(self.entries, self.measures), *paired]

    @cached_property
    def case_studies(self) -> list[Table]:
        return case_studies(self.studies) if self.presentation.case_studies and not self.joint else []

    @cached_property
    def details(self) -> list[Table]:
        confusions = [table for entry in self.featured for table in details.confusions(entry)]
        return [*details.all_measures(self.entries), *([] if self.joint else confusions)]

    @cached_property
    def caveats(self) -> list[str]:
        """Each once. Where there are several studies, one that isn't true of all names its own."""
        owners = defaultdict(list)
        for study in self.studies:
            for note in notes.caveats(study):
                owners[note].append(study.results[0].source or study.data.name)
        return [
            note if len(names) == len(self.studies) else f"{note} ({some(names)})" for note, names in owners.items()
        ]

    @cached_property
    def plots(self) -> list[Plot]:
        if self.joint:
            return joint_plots(self.entries, self.lead)
        return [
            replace(plot, name=prefix(number) + plot.name)
            for number, entries in enumerate(self.by_study)
            for plot in study_plots(entries, self.lead)
        ]


def prefix(study: int) -> str:
    """Of the files of a run's second data set."""
    return "compared_" if study else ""
