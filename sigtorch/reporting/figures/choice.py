"""Which plots a report has, the main one first."""

from collections.abc import Sequence

from sigtorch.reporting.figures.breakdowns import by_references, by_strength, histograms, worst_writers
from sigtorch.reporting.figures.curves import cmc, det, roc
from sigtorch.reporting.figures.plot import Plot
from sigtorch.reporting.presentation import Entry, featured, grouped, kind_of
from sigtorch.reporting.score_files import safe_name


def study_plots(entries: Sequence[Entry], lead: str) -> list[Plot]:
    """For one data set of one run. Of several numbers of writers, the largest is drawn."""
    top, kind = featured(entries, lead), kind_of(lead)
    protocols = {rows[0].result.protocol: _with_most_writers(rows) for rows in grouped(entries, "protocol")}
    main = protocols[top.result.protocol]
    plots = [
        *(
            roc(f"roc_{safe_name(name)}", protocols[name], kind)
            for name in dict.fromkeys([top.result.protocol, *protocols])
        ),
        *by_strength(entries),
        det("det", main, "skilled" if all("skilled" in entry.result.summary.curves for entry in main) else kind),
        histograms(top),
        by_references(entries[0]),
        cmc(main),
        worst_writers(top),
    ]
    return [plot for plot in plots if plot]


def joint_plots(entries: Sequence[Entry], lead: str) -> list[Plot]:
    """Rows of any runs and files on the same axes."""
    plots = []
    for kind in dict.fromkeys([kind_of(lead), "skilled", "random"]):
        plots += [roc(f"roc_{kind}", entries, kind, pooled=True), det(f"det_{kind}", entries, kind)]
    plots += [histograms(featured(entries, lead)), *by_strength(entries)]
    return [plot for plot in plots if plot]


def _with_most_writers(entries: Sequence[Entry]) -> list[Entry]:
    most = max(entry.result.writers for entry in entries)
    return [entry for entry in entries if entry.result.writers == most]
