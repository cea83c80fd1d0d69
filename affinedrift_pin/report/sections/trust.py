"""How far can this be trusted? The ensemble, the model's errors and the marker fit."""

from typing import TYPE_CHECKING

import numpy as np

from ...analysis.sampled.inputs import ModelErrors
from ...analysis.what_if.ensemble import Uncertainty
from ...measurement.markers.fit import MarkerFit
from ..presentation import Panel, Plot, Series
from .section import Narration, Section, recoloured

if TYPE_CHECKING:
    from ...motion.provenance import Consistency

# The label and the unit of each family of the ensemble's results, by the prefix of their names.
_FAMILIES = {
    "energy_share": ("Shares of the final energy", "fraction"),
    "work": ("Work", "J"),
    "origin": ("Origins of speed", "m/s"),
    "accounting": ("Speed accounting", "m/s"),
    "peak_input": ("Peak inputs", "each input's unit"),
}


def uncertainty_section(found: Uncertainty) -> Section:
    """Plot each family of results with its bands, the largest first."""
    plots = []
    ranked = np.argsort(-found.nominal)
    for family, (label, unit) in _FAMILIES.items():
        rows = np.array([row for row in ranked if found.names[row].startswith(f"{family}:")])
        if rows.size:
            low, high = found.bands[rows].T
            plots.append(
                Plot(
                    label,
                    unit,
                    [Series("nominal", rows, found.nominal[rows], "drift", band=(low, high))],
                )
            )
    names = []
    for name in found.names:
        remark = " (sign unsure)" if name in found.unstable_signs else ""
        names.append(name.split(":", 1)[-1] + remark)
    count = len(found.samples)
    note = (
        f"Bars hold 95% of {count} reruns with other masses, filters, allocations and prescribed "
        "groups. Do not rank what overlaps."
    )
    return Section(
        methods=(
            f"Intervals hold 95% of {count} reruns with other inertias, filters, allocations and "
            "prescribed groups."
        ),
        panels=[
            Panel(
                "uncertainty", "Uncertainty", note, plots, x="names", names=names, question="trust"
            )
        ],
    )


def comparison_section(found: ModelErrors, told: Narration) -> Section:
    """Plot the model's acceleration beside the measured one."""
    plots = [
        Plot(name, f"{unit}/s²", recoloured(told.series(found.lines, column), "inputs", "total"))
        for column, (name, unit) in enumerate(told.coordinate_units.items())
    ]
    note = (
        "Where the lines part, the model and its inputs do not explain the measured acceleration."
    )
    return Section(
        panels=[Panel("comparison", "Model against measurement", note, plots, question="trust")]
    )


def fit_section(fit: MarkerFit) -> Section:
    """Plot how far the markers lie from the model."""
    time = fit.motion.time
    errors = 1000 * fit.errors
    seen = np.isfinite(errors).sum(axis=1)
    rms = np.sqrt(np.nansum(errors**2, axis=1) / np.where(seen, seen, np.nan))
    worst = np.fmax.reduce(errors, axis=1)
    plots = [
        Plot(
            "All markers",
            "mm",
            [Series("RMS", time, rms, "total"), Series("worst marker", time, worst, "inputs")],
        )
    ]
    for name, own in zip(fit.markers, errors.T, strict=True):
        plots.append(Plot(name, "mm", [Series(name, time, own, "total")]))
    note = "How far the measured markers lie from the model's. Distrust moments where this jumps."
    groups = {**fit.groups, "all": fit.markers}
    by_group = [f"{name} {1000 * fit.rms(*markers):.1f} mm" for name, markers in groups.items()]
    moved = _consistency(fit.motion.provenance.consistent_fit)
    return Section(
        notes={"Marker RMS": ", ".join(by_group), "Consistent fit": moved},
        methods=moved,
        panels=[Panel("fit", "Fit quality", f"{note} {moved}".strip(), plots, question="trust")],
    )


def _consistency(found: "Consistency | None") -> str:
    """Say how far the consistent fit moved the motion, and what it left."""
    if found is None:
        return ""
    force_before, force = found.unmet_force
    moment_before, moment = found.unmet_moment
    return (
        "To make the motion one that the ground could produce, its markers were moved by "
        f"{1000 * found.marker_shift:.1f} mm RMS ({1000 * found.largest_marker_shift:.1f} mm at "
        f"most) and its angles by up to {np.degrees(found.largest_angle_change):.1f}°. That took "
        f"the wrench that the ground did not give from {force_before:.0f} N and "
        f"{moment_before:.0f} N·m to {force:.0f} N and {moment:.0f} N·m RMS."
    )
