"""What was wrong with the model, or was nothing? The figures and panels of an identification."""

from typing import TYPE_CHECKING, Any

from ..core.result import Columns
from ..results.summary import Figure
from .numbers import decimals_for, fixed, rounded
from .presentation import Panel, Plot, Series, Table

if TYPE_CHECKING:
    from ..identification.result import Identification


def rows_of(table: Columns) -> list[dict[str, Any]]:
    """Return each row of a table as a dict by heading."""
    columns = dict(table)
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def identification_figures(found: "Identification") -> list[Figure]:
    """Give the error before and after the fit, and how much of the model the logs determine."""
    before, after = found.error_shares
    determined = dict(found.parameters)["determined"]
    figures = [
        (rounded(100 * before, "%"), "of the torques is missed by the given model (RMS)", "cause"),
        (rounded(100 * after, "%"), "is missed by the model that is saved", "cause"),
        (f"{determined.sum()} of {len(determined)}", "parameters are determined", "parameters"),
    ]
    return [Figure(figure=text, label=label, panel=panel) for text, label, panel in figures]


def cause_panel(found: "Identification") -> Panel:
    """Show each joint's measured torque beside those of the given and the fitted model."""
    in_first_log = found.before.log == 0
    time = found.before.time[in_first_log]
    plots = []
    cells = []
    for column, row in zip(found.coordinates, rows_of(found.error_table()), strict=True):
        measured = found.before.measured[in_first_log, column]
        before = measured + found.before.error[in_first_log, column]
        after = measured + found.after.error[in_first_log, column]
        series = [
            Series("measured", time, measured, colour="total"),
            Series("before", time, before, colour="inputs"),
            Series("after", time, after, colour="drift"),
        ]
        plots.append(Plot(row["joint"], row["unit"], series))
        sizes = [rounded(row[heading]) for heading in ("measured", "before", "after")]
        cells.append([f"{row['joint']} ({row['unit']})", *sizes])
    headings = ["Joint", "Torque", "Error before", "Error after"]
    return Panel(
        "cause",
        "What was wrong with the model?",
        "The plot is of the first held-out log.",
        plots,
        answer=found.cause_in_words(),
        glance=Table(headings, cells, "RMS on data that the fit did not see"),
    )


def parameter_panel(found: "Identification") -> Panel:
    """Tabulate the parameters that the motion determines."""
    cells = []
    for row in rows_of(found.parameters):
        if row["determined"]:
            values = [row[heading] for heading in ("given", "fitted", "standard_error")]
            decimals = decimals_for(values) + 1  # a standard error is often far under its value
            cells.append([row["parameter"], *(fixed(value, decimals) for value in values)])
    return Panel(
        "parameters",
        "What do the logs determine?",
        "In SI units. parameters.csv has the others too.",
        [],
        table=Table(["Parameter", "Given", "Fitted", "Standard error"], cells),
    )
