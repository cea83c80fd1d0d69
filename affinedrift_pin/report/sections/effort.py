"""Which forces and torques act? The inputs, their power, and what they could have done."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...analysis.sampled.accelerations import Power
from ...analysis.sampled.authority import ControlAuthority
from ...analysis.sampled.inputs import AppliedInputs
from ...analysis.what_if.ensemble import Uncertainty
from ...core.arrays import Array
from ..numbers import decimals_for, span_of
from ..presentation import Panel, Plot, Series, Table
from .section import Narration, Section, recoloured

_MOST_BANDS = 12  # in one plot
_DEPENDS = 0.01  # of a peak; a smaller range is lost in the error of any measured torque


def inputs_section(
    found: AppliedInputs,
    told: Narration,
    bands: Mapping[str, Series],
    other_peaks: Sequence[Mapping[str, float]],
) -> Section:
    """Plot the inputs by group and by unit.

    Args:
        found, told: The inputs, and how to speak of them.
        bands: Each input's band in the ensemble, if one was run.
        other_peaks: The inputs' peaks under each other allocation.
    """
    units = {name: unit or "fraction" for name, unit in told.input_units.items()}
    sets = dict(told.groups)
    for unit in dict.fromkeys(units.values()):
        sets[f"All in {unit}"] = tuple(name for name in units if units[name] == unit)
    lines = {line.name: replace(line, level="") for line in told.series(found.lines)}
    plots = []
    for label, members in sets.items():
        series = [lines[name] for name in members]
        if bands and len(members) <= _MOST_BANDS:
            series += [bands[name] for name in members]
        plots.append(
            Plot(label, " or ".join(dict.fromkeys(units[name] for name in members)), series)
        )
    table = None
    if other_peaks:
        by_allocation = [found.peaks, *other_peaks]
        rows = []
        for name, unit in units.items():
            peaks = [own[name] for own in by_allocation]
            if np.ptp(peaks) > _DEPENDS * max(peaks):
                rows.append([name, f"{span_of(peaks, unit, decimals_for(peaks))} {unit}"])
        caption = "The peaks that depend on the allocation"
        table = Table(["Input", "Range of its peak"], rows, caption) if rows else None
    note = f"What each input applies.{told.allocation_caveat}"
    title = "Torques" if set(units.values()) == {"N·m"} else "Inputs"
    return Section(panels=[Panel("inputs", title, note, plots, table=table, question="effort")])


def input_bands(found: Uncertainty, told: Narration, u: Array) -> dict[str, Series]:
    """Return each input (N, nu) over the ensemble's span, with its band."""
    bands = {}
    for column, name in enumerate(told.input_units):
        low, high = found.input_bands[:, column].T
        bands[name] = Series(f"{name}, 95% band", found.time, u[:, column], name, band=(low, high))
    return bands


def power_section(found: Power, told: Narration) -> Section:
    """Plot each source's power and work."""
    plots = [
        Plot("Power", "W", told.series(found.lines, 0)),
        Plot("Work", "J", told.series(found.lines, 1)),
    ]
    note = "Positive power feeds the motion. The total is the change of kinetic energy."
    if found.has_impacts:
        note += " That leaves out the impacts, whose losses are in the energy flow."
    return Section(
        panels=[
            Panel(
                "power", "Power and work", note + told.allocation_caveat, plots, question="effort"
            )
        ]
    )


def authority_section(found: ControlAuthority, told: Narration) -> Section:
    """Plot the drift against what the controls could add, and against what they did."""
    if found.is_moot:
        return Section(
            notes={
                "Authority": "left out, since torques have no bounds. Give them in a plant file."
            }
        )
    lines = recoloured(told.series(found.ratios), "drift", "inputs")
    plot = Plot(
        told.frame, "ratio", [line for line in lines if np.isfinite(line.y).any()], log=True
    )
    note = (
        "Above 1, the drift outweighs the most that the inputs could add (DCR), or what they did "
        "add (realized ratio)."
    )
    return Section(panels=[Panel("authority", "Drift against control", note, [plot])])
