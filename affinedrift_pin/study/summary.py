"""summary.json, and the few figures that head the page."""

from typing import Any

import numpy as np

from .._presentation import Headline
from .._version import __version__
from ..affine.authority import EPSILON
from ..affine.split import Split
from ..counterfactual.origins import CONVENTION
from ..counterfactual.signals import Signal
from ..counterfactual.sweeps import SWEEP_TOLERANCE
from ..report.results import FORMAT
from .same_state import Findings
from .what_if import WhatIf


def _shown_row(what_if: WhatIf) -> dict[str, Any] | None:
    rows = [row for row in (what_if.sweep._rows if what_if.sweep else ()) if row["start"] == what_if.shown]
    return rows[-1] if rows and np.isfinite(rows[-1]["speed"]) else None


def headlines(what_if: WhatIf, findings: Findings) -> list[Headline]:
    topic, frame = what_if.subject.topic, what_if.frame
    lines = topic.headlines[:1] or [Headline(float(findings.speed.max()), "m/s", f"peak speed of the {frame}")]
    if row := _shown_row(what_if):
        event = next(reversed(topic.events), None)
        at_event = event and row["time"] == what_if.moment
        when = (
            f"for the last {1000 * (row['time'] - row['start']):.0f} ms before {event}"
            if at_event
            else f"from {row['start']:.4g} s on, at {row['time']:.4g} s"
        )
        actual = (
            ""
            if at_event
            else f" (actual: {np.interp(row['time'], what_if.subject.motion.time, findings.speed).round(4):.3g} m/s)"
        )
        lines.append(Headline(row["speed"], "m/s", f"its speed with {what_if.description} {when}{actual}"))
    lines += topic.headlines[1:]
    plant = what_if.subject.motion._plant
    if plant.inputs:
        work = sum(findings.summary["work"][name] for name in plant.inputs)
        lines.append(Headline(float(work), "J", "net work done by the inputs"))
    return lines


def summary(what_if: WhatIf, findings: Findings, frames: tuple[str, ...], sources: dict[str, Any]) -> dict[str, Any]:
    subject, options = what_if.subject, what_if.options
    motion, topic = subject.motion, subject.topic
    plant, record = motion._plant, motion.record
    recovered = record.pop("inverse_dynamics", None)
    found: dict[str, Any] = {
        "format": FORMAT,
        "version": __version__,
        "inputs": sources,
        "options": options.model_dump(exclude_defaults=True, exclude={"swing"}) | options.swing,
        "plant": {
            "name": plant.name,
            "coordinates": plant.coordinates,
            "inputs": plant.inputs,
            "sources": plant.sources,
            "input_bounds": dict(zip(plant.inputs, plant.bounds, strict=True)),
            "mass": sum(link.mass for link in plant._robot.links.values()),
        }
        | plant._spec.as_table()
        | ({"friction_velocity": plant._spec.friction_velocity} if "friction" in plant.sources else {}),
        "filter": record.pop("filter", None),
        "allocation": recovered and recovered["allocation"],
        "inverse_dynamics": recovered,
        "motion": {"samples": len(motion.time), "start": motion.time[0], "end": motion.time[-1]} | record,
        "solver": _solver(what_if),
        "conventions": {
            "origins": CONVENTION,
            "dcr_space": f"linear acceleration of {frames[0]}",
            "dcr_epsilon": EPSILON,
        },
        "frames": frames,
        "events": topic.events,
        "results": findings.summary | _speed_results(what_if, findings),
        "headlines": [{"figure": line.figure, "label": line.label} for line in headlines(what_if, findings)],
    }
    if topic.unreliable:
        found["unreliable"] = dict(zip(("start", "end", "reason"), topic.unreliable, strict=True))
    if subject.fit is not None:
        found["fit"] = topic.summary.get("fit", {}) | {
            "rms": subject.fit.rms(),
            "by_marker": subject.fit._rms_by_marker(),
        }
    if bands := what_if.uncertainty:
        found["uncertainty"] = bands._assumptions | {
            "bands": dict(zip(bands.names, bands.bands, strict=True)),
            "unstable_signs": bands.unstable_signs,
            "unstable_rankings": bands.unstable_rankings,
            "failures": bands.failures,
        }
    return topic.summary | found


def _solver(what_if: WhatIf) -> dict[str, Any]:
    branches = [branch for branch in (what_if.sweep.branches if what_if.sweep else ()) if branch]
    return {
        "methods": sorted({branch._record["solver"]["method"] for branch in branches}),
        "tolerance": SWEEP_TOLERANCE,
        "input_interpolation": "cubic spline, cut at steps",
        "intervention": "branched ZTCF" if what_if.is_ztcf else what_if.description,
        "branch_starts": what_if.starts,
        "horizons": what_if.horizons,
    }


def _speed_results(what_if: WhatIf, findings: Findings) -> dict[str, Any]:
    motion = what_if.subject.motion
    results: dict[str, Any] = {
        "peak_speed": findings.speed.max(),
        "peak_inputs": {
            name: np.abs(column).max() for name, column in zip(motion._plant.inputs, motion.u.T, strict=True)
        },
        "outcome_time": what_if.moment,
        "branch": _shown_row(what_if),
    }
    if what_if.origins is not None:
        traced = what_if.origins.speed_shares(what_if.frame)._grouped()
        results["origins_of_speed"] = {
            "from": what_if.start,
            "by_source": {name: share[-1] for name, share in traced.items()},
        }
    window = (motion.time >= what_if.start) & (motion.time <= what_if.moment)
    if window.sum() > 1:
        gained = Signal(motion.time[window], findings.speed_rate[window]).integral(what_if.moment)
        shares = Split._of(motion._plant, ("speed",), gained[None])._grouped()
        results["speed_accounting"] = {
            "from": what_if.start,
            "by_source": {name: value[0] for name, value in shares.items()},
        }
    return results
