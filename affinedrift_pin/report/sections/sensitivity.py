"""What would a little more of each input do? The sensitivity and the responses."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ...analysis.what_if.responses import MORE, STIFFNESSES, LateSensitivity, Responses
from ...analysis.what_if.sensitivity import Sensitivity
from ...core.arrays import Array, norm
from ..numbers import SPEED_UNIT, span_of
from ..presentation import Panel, Plot, Series, Table
from .section import Narration, Section

_OUTCOME_UNITS = {"speed": "m/s", "x": "m", "y": "m", "z": "m"}
# Lines that a plot of sizes, and one with signs, can hold and still be read.
_MOST_LINES = 12
_MOST_SIGNED_LINES = 8


def sensitivity_section(
    by_allocation: Sequence[LateSensitivity], told: Narration, more_units: Mapping[str, str]
) -> Section:
    """Plot how each outcome responds to each input.

    Args:
        by_allocation: The motion's own sensitivity, and then those of any other allocations.
        told: How to speak of it.
        more_units: The units of the domain's further outcomes.
    """
    found = by_allocation[0]
    first = found.sensitivity.time[0]
    note = (
        "What a tiny extra push at each time does to the outcome. A steep rise to the left means "
        "that fixed inputs are unstable; large pushes do not scale from it."
    )
    span = told.span
    extent = ""
    if first > told.start:
        span = f"from {first:.4g} s on"
        extent = f"starts at {first:.4g} s."
        if found.stops_at_a_change:
            extent = f"stops at the last change of contact, so it {extent}"
        note += f" It {extent}"
    plots: list[Plot] = []
    for outcome, unit in {**_OUTCOME_UNITS, **more_units}.items():
        plots += _sensitivity_plots(found.sensitivity, outcome, unit, told)
    responses = [own.responses for own in by_allocation if own.responses]
    panels = [_responses_panel(responses, span)] if responses else []
    panels.append(Panel("sensitivity", "Sensitivity", note, plots, question="what-if"))
    return Section(notes={"Sensitivity": extent}, panels=panels)


def _sensitivity_plots(
    found: Sensitivity, outcome: str, unit: str, told: Narration
) -> Iterator[Plot]:
    gradient = found[outcome]
    if np.abs(gradient).max() < 1e-12:
        return
    name = outcome.replace("_", " ")
    by_input = dict(zip(found.inputs, gradient.T, strict=True))
    strongest = _largest(
        {source: float(norm(values)) for source, values in by_input.items()}, _MOST_SIGNED_LINES
    )
    input_units = dict.fromkeys(told.input_units[source] or "unit" for source in strongest)
    gradient_unit = f"{unit} per {' or '.join(input_units)}·s"

    sizes = {}
    for family in told.families:
        members = told.groups.get(family, (family,))
        sizes[family] = norm(np.column_stack([by_input[member] for member in members]))
    largest = _largest({family: size.max() for family, size in sizes.items()}, _MOST_LINES)
    lines = [_on_log_axis(family, found.time, sizes[family], family) for family in largest]
    yield Plot(f"Final {name}: size", gradient_unit, lines, log=True)

    lines = [Series(source, found.time, by_input[source], source) for source in strongest]
    yield Plot(f"Final {name}: with sign", gradient_unit, lines)

    down, up = np.abs(found.correction[:, found.outcomes.index(outcome)]).T
    if np.isfinite([down, up]).all():
        lines = [
            _on_log_axis("down", found.time, down, "drift"),
            _on_log_axis("up", found.time, up, "inputs"),
        ]
        yield Plot(f"Room left to correct {name}", unit, lines, log=True)


def _largest(sizes: Mapping[str, float], count: int) -> list[str]:
    """Return the names of the largest, in their own order."""
    chosen = sorted(sizes, key=lambda name: -sizes[name])[:count]
    return [name for name in sizes if name in chosen]


def _on_log_axis(name: str, time: Array, size: Array, colour: str) -> Series:
    """Leave out what is only rounding, which would stretch the axis by many decades."""
    return Series(name, time, np.where(size > 1e-9 * size.max(), size, np.nan), colour)


def _responses_panel(by_allocation: Sequence[Responses], span: str) -> Panel:
    found = by_allocation[0]

    def cells(outcome: str, unit: str, factor: float, decimals: int) -> list[str]:
        texts = []
        for changes in factor * np.hstack([own.signed[outcome] for own in by_allocation]):
            text = span_of(changes, unit, decimals, signed=True)
            texts.append(f"{text} ⚠" if changes.min() * changes.max() < 0 else text)
        return texts

    speed, *angles = found.signed
    distances = 1000 * np.hstack([own.distances for own in by_allocation])
    columns = {
        f"Speed ({SPEED_UNIT})": cells(speed, "m/s", 1.0, 2),
        "Position (mm)": [span_of(row, "mm", 0) for row in distances],
    }
    for name in angles:
        heading = f"{name.replace('_', ' ').capitalize()} (°)"
        columns[heading] = cells(name, "°", np.degrees(1.0), 1)
    varied = f"K from {min(STIFFNESSES):g} to {max(STIFFNESSES):g}"
    if len(by_allocation) > 1:
        varied += " and the allocations"
    note = (
        f"The first-order effect of {MORE:.0%} more torque {span}, while every control pulls "
        f"towards the measured motion with an impedance K. Each range covers {varied}, and ⚠ "
        "marks one that holds both signs."
    )
    table = Table(["Group", *columns], list(zip(found.groups, *columns.values(), strict=True)))
    return Panel(
        "responses",
        f"What if a group gave {MORE:.0%} more?",
        note,
        [],
        table=table,
        question="what-if",
    )
