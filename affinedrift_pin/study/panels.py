"""The plots that any motion's report has."""

from dataclasses import replace

import numpy as np

from .._arrays import Array, norm
from .._presentation import Panel, Plot, Series
from ..counterfactual.ensemble import Uncertainty
from ..counterfactual.sensitivity import Sensitivity
from ..counterfactual.sweeps import Sweep
from ..measurement.recording import MarkerFit
from ..plant.plant import Plant
from .curves import level, shown_sources
from .same_state import Findings
from .what_if import WhatIf

_FRAME_AXES = [
    ("rate of change of speed", "m/s²"),
    *((a, "m/s²") for a in "xyz"),
    *((f"about {a}", "rad/s²") for a in "xyz"),
]
_OUTCOME_UNITS = {"speed": "m/s", "x": "m", "y": "m", "z": "m"}
_MOST_LINES = 12


def panels(what_if: WhatIf, findings: Findings, frames: tuple[str, ...]) -> list[Panel]:
    subject, curves = what_if.subject, findings.curves
    plant, frame = subject.motion._plant, frames[0]
    units = ["m/s²" if length else "rad/s²" for length in plant._tree.coordinates.is_length]
    by_joint = list(enumerate(zip(plant.coordinates, units, strict=True)))
    accelerations = [
        Plot(f"{name}: {axis}", unit, curves.series(f"frame {name}", k))
        for name in frames
        for k, (axis, unit) in enumerate(_FRAME_AXES)
    ]
    accelerations += [
        Plot(f"joint {name}", unit, curves.series("joints", k))
        for k, (name, unit) in by_joint
        if name not in plant.prescribed
    ]
    authority = [
        replace(s, colour=c)
        for s, c in zip(curves.series("authority"), ("drift", "inputs"), strict=False)
        if np.isfinite(s.y).any()
    ]
    return [
        Panel(
            "speed",
            "Speed",
            f"The dashed line is what the {frame} would have done with {what_if.description} from the branch on.",
            [Plot(frame, "m/s", [Series("actual", subject.motion.time, findings.speed, "total")])],
        ),
        Panel(
            "acceleration",
            "Acceleration by source",
            "At each instant the sources add up to the total. They do not say what removing one would lead to.",
            accelerations,
        ),
        Panel(
            "origins",
            "Origins of speed",
            "Accounting along the actual motion: each line is the speed built so far by one source, with the "
            "velocity terms traced back to their causes.",
            [
                *_recent_origins(what_if),
                *(Plot(f"{name}, from the start", "m/s", curves.series("origins", k)) for k, name in enumerate(frames)),
            ],
        ),
        *_sweep_panel(what_if.sweep, what_if.description),
        *subject.topic.panels,
        _input_panel(plant, findings, what_if),
        Panel(
            "power",
            "Power and work",
            "Positive power feeds the motion. The total is the change of kinetic energy.",
            [Plot("Power", "W", curves.series("power", 0)), Plot("Work", "J", curves.series("power", 1))],
        ),
        Panel(
            "authority",
            "Drift against control",
            "Above 1, the drift outweighs the most that the inputs could add (DCR), or what they did add "
            "(realized ratio).",
            [Plot(frame, "ratio", authority, log=True)],
        ),
        *_sensitivity_panel(plant, what_if.sensitivity, _OUTCOME_UNITS | subject.topic.units),
        *_uncertainty_panel(what_if.uncertainty),
        Panel(
            "comparison",
            "Model against measurement",
            "Where the lines part, the model and its inputs do not explain the measured acceleration.",
            [
                Plot(
                    name,
                    unit,
                    [
                        replace(s, colour=c)
                        for s, c in zip(curves.series("comparison", k), ("inputs", "total"), strict=False)
                    ],
                )
                for k, (name, unit) in by_joint
            ],
        ),
        *_fit_panel(subject.fit),
    ]


def _recent_origins(what_if: WhatIf) -> list[Plot]:
    found, plant = what_if.origins, what_if.subject.motion._plant
    if found is None or what_if.start == what_if.subject.motion.time[0]:
        return []
    shares = shown_sources(found.speed_shares(what_if.frame))
    series = [Series(name, found.time, values, name, level(plant, name)) for name, values in shares.items()]
    return [Plot(f"{what_if.frame}, from {what_if.start:.4g} s", "m/s", series)]


def _input_panel(plant: Plant, findings: Findings, what_if: WhatIf) -> Panel:
    lines = {series.name: replace(series, level="") for series in findings.curves.series("inputs")}
    unit_of = {channel.name: channel.unit or "fraction" for channel in plant._channels}
    sets = {
        f"All in {unit}": [name for name in plant.inputs if unit_of[name] == unit]
        for unit in dict.fromkeys(unit_of.values())
    }
    sets = {name: list(members) for name, members in plant.groups.items()} | sets
    bands = what_if.uncertainty

    def plot(label: str, members: list[str]) -> Plot:
        series = [lines[name] for name in members]
        if bands is not None and len(members) <= _MOST_LINES:
            window = what_if.subject.motion._between(*bands.time[[0, -1]])
            for name, k in ((name, plant.inputs.index(name)) for name in members):
                series.append(
                    Series(
                        f"{name}, 95% band",
                        bands.time,
                        window.u[:, k],
                        name,
                        band=(bands.input_bands[:, k, 0], bands.input_bands[:, k, 1]),
                    )
                )
        return Plot(label, " or ".join(dict.fromkeys(unit_of[name] for name in members)), series)

    shared = what_if.subject.motion._record.get("inverse_dynamics", {}).get("nullity")
    note = "What each input applies." + (
        " The motion does not fix how they share the load; this is the stated allocation." if shared else ""
    )
    title = "Torques" if set(unit_of.values()) == {"N·m"} else "Inputs"
    return Panel("inputs", title, note, [plot(label, members) for label, members in sets.items()])


def _sweep_panel(found: Sweep | None, description: str) -> list[Panel]:
    if found is None:
        return []
    per_start = len(found._rows) // len(found.branches)
    start, column = (
        found["start"][::per_start],
        {name: found[name][per_start - 1 :: per_start] for name in found._columns},
    )
    speed = [
        Series("simulated change", start, column["speed_change"], "ghost"),
        Series("stitched accounting", start, column["accounting_speed_change"], "damping", dashed=True),
    ]
    plots = [
        Plot("Change in final speed", "m/s", speed),
        Plot("Change in final position", "m", [Series("distance", start, column["distance"], "ghost")]),
        Plot(
            "Error of the replay",
            "mm",
            [Series("distance", start, 1000 * column["replay_position_error"], "total")],
        ),
    ]
    note = (
        f"Each point is one simulation with {description} from that time on. Adding up same-state terms (dashed) "
        "gives another answer. Click a point to show its branch."
    )
    return [Panel("sweep", "What if, from each moment", note, plots, x="start")]


def _on_log_axis(name: str, time: Array, size: Array, colour: str) -> Series:
    return Series(name, time, np.where(size > 1e-9 * size.max(), size, np.nan), colour)


def _sensitivity_panel(plant: Plant, found: Sensitivity | None, units: dict[str, str]) -> list[Panel]:
    if found is None:
        return []
    plots = []
    for outcome, unit in units.items():
        gradient = found[outcome]
        if np.abs(gradient).max() < 1e-12:
            continue
        strongest = sorted(np.argsort(-norm(gradient.T))[:8])
        per = " or ".join(dict.fromkeys(plant._channels[k].unit or "unit" for k in strongest))
        name, scale = outcome.replace("_", " "), f"{unit} per {per}·s"
        families = {family: norm(gradient[:, plant._input_indices(family)]) for family in plant._input_families()}
        largest = sorted(families, key=lambda family: -families[family].max())[:_MOST_LINES]
        sizes = [_on_log_axis(family, found.time, families[family], family) for family in families if family in largest]
        lines = [Series(plant.inputs[k], found.time, gradient[:, k], plant.inputs[k]) for k in strongest]
        plots += [
            Plot(f"Final {name}: size", scale, sizes, log=True),
            Plot(f"Final {name}: with sign", scale, lines),
        ]
        room = found.correction[:, found.outcomes.index(outcome)]
        if np.isfinite(room).all():
            sides = [
                _on_log_axis(side, found.time, np.abs(room[:, k]), ("drift", "inputs")[k])
                for k, side in enumerate(("down", "up"))
            ]
            plots.append(Plot(f"Room left to correct {name}", unit, sides, log=True))
    note = (
        "What a tiny extra push at each time does to the outcome. A steep rise to the left means that fixed inputs "
        "are unstable; large pushes do not scale from it."
    )
    return [Panel("sensitivity", "Sensitivity", note, plots)]


def _uncertainty_panel(found: Uncertainty | None) -> list[Panel]:
    if found is None:
        return []
    families = {
        "origin": ("Origins of speed", "m/s"),
        "accounting": ("Speed accounting", "m/s"),
        "peak_input": ("Peak inputs", "each input's unit"),
    }
    plots = []
    for family, (label, unit) in families.items():
        rows = np.array([k for k in np.argsort(-found.nominal) if found.names[k].startswith(f"{family}:")], dtype=int)
        series = Series(
            "nominal", rows, found.nominal[rows], "drift", band=(found.bands[rows, 0], found.bands[rows, 1])
        )
        plots.append(Plot(label, unit, [series] if rows.size else []))
    names = [name.split(":", 1)[-1] + " (sign unsure)" * (name in found.unstable_signs) for name in found.names]
    note = (
        f"Bars hold 95% of {len(found.samples)} reruns with other masses, filters and allocations. Do not rank what "
        "overlaps."
    )
    return [Panel("uncertainty", "Uncertainty", note, plots, x="names", names=names)]


def _fit_panel(fit: MarkerFit | None) -> list[Panel]:
    if fit is None:
        return []
    time, errors = fit.motion.time, 1000 * fit.errors
    seen = np.isfinite(errors).sum(axis=1)
    rms = np.sqrt(np.nansum(errors**2, axis=1) / np.where(seen, seen, np.nan))
    overall = [
        Series("RMS", time, rms, "total"),
        Series("worst marker", time, np.fmax.reduce(errors, axis=1), "inputs"),
    ]
    plots = [
        Plot("All markers", "mm", overall),
        *(Plot(name, "mm", [Series(name, time, errors[:, k], "total")]) for k, name in enumerate(fit.markers)),
    ]
    return [
        Panel(
            "fit",
            "Fit quality",
            "How far the measured markers lie from the model's. Distrust moments where this jumps.",
            plots,
        )
    ]
