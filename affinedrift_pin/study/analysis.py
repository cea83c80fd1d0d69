"""One motion to one results folder."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from .._arrays import norm
from .._errors import collected_warnings, listed, warn
from .._parallel import Workers
from .._version import __version__
from ..affine.wrenches import child_link
from ..counterfactual.motion import Motion
from ..counterfactual.recovery import warn_of_bounds
from ..report import view as views
from ..report.folder import Folder, plain
from ..report.page import page_html
from ..report.results import REPORT, SUMMARY, VIEW, Results
from ..report.scene import Scene
from ..report.table_files import Tables, checked_format
from .inputs import (
    Measurement,
    Model,
    Subject,
    checked_options,
    described,
    input_files,
    loaded_plant,
    read_subject,
)
from .options import Options
from .panels import panels
from .same_state import Findings, SameState
from .summary import summary
from .what_if import WhatIf

FITTED = "fitted"
_ALWAYS_WRITTEN = ("motion", "inputs", "accelerations", "authority", "origins")
_MOST_GHOSTS = 40


def analyze(
    model: Model,
    motion: Measurement,
    out: str | os.PathLike[str],
    *,
    executor: Workers = None,
    **options: Any,
) -> Results:
    """Write the tables, summary.json and report.html of one motion into the folder `out`.

    `motion` is a table, a C3D or TRC capture, a motion or a marker fit. `options` are the flags of
    `affinedrift analyze`, with underscores: `lowpass=6`, `ztcf_from=0.2`, `body_mass=80`. Warnings go into
    the summary and onto the page, and are issued at the end.
    """
    results = write_results(model, motion, Path(out), checked_options(options), executor)
    for message in results.summary["warnings"]:
        warn(message)
    return results


def fingerprint(sources: dict[str, dict[str, str]], options: Options) -> str:
    """The same for two runs that would give the same results."""
    choices = options.model_dump()
    choices["swing"] = {key: value for key, value in options.swing.items() if key not in sources}
    hashes = {role: source["sha256"] for role, source in sources.items()}
    return hashlib.sha256(json.dumps(plain([__version__, hashes, choices]), sort_keys=True).encode()).hexdigest()


def write_results(model: Model, measurement: Measurement, out: Path, options: Options, executor: Workers) -> Results:
    folder = Folder(out, SUMMARY)
    folder.check([REPORT, VIEW, *(f"{stem}.{checked_format(options.table_format)}" for stem in _ALWAYS_WRITTEN)])
    with collected_warnings() as warnings:
        plant = loaded_plant(model, options)
        for message in plant._provenance.findings.warnings:
            warn(message)
        files = input_files(plant, measurement, options)
        sources = described(files)
        subject = read_subject(plant, measurement, options)
        frames = _frames(subject, options)
        what_if = WhatIf(subject, frames[0], options)
        warn_of_bounds(subject.motion)
        with folder.draft() as draft:
            with Tables(draft, options.table_format) as tables:
                same_state = SameState(subject, frames, options, tables)
                findings = same_state.write()
                same_state.write_origins()
                what_if.run(tables, executor)
                if subject.fit is not None:
                    tables.append(
                        "marker_errors",
                        [
                            ("time", subject.motion.time),
                            *zip(subject.fit.markers, subject.fit.errors.T, strict=True),
                        ],
                    )
            if bands := what_if.uncertainty:
                if bands.unstable_signs:
                    warn(f"The sign of these results does not survive the ensemble: {listed(bands.unstable_signs)}.")
                if bands.unstable_rankings:
                    warn(
                        f"{len(bands.unstable_rankings)} pairs of results swap ranks in the ensemble. The "
                        "uncertainty table names them."
                    )
            for name, text in (subject.motion._plant._file_texts(FITTED) if subject.built else {}).items():
                (draft / name).write_text(text, encoding="utf-8")
            record = summary(what_if, findings, frames, sources) | {"fingerprint": fingerprint(sources, options)}
            view = _view(what_if, findings, frames, record)
            # Folders above the inputs may be private, and results get passed on.
            record["warnings"] = view["warnings"] = [_without_folders(message, files) for message in warnings]
            view = plain(view)
            (draft / VIEW).write_text(json.dumps(view, separators=(",", ":")), encoding="utf-8")
            (draft / REPORT).write_text(page_html(view), encoding="utf-8", errors="backslashreplace")
            folder.commit(draft, record, keep=files.values())
    return Results(out)


def _without_folders(message: str, files: dict[str, Path]) -> str:
    for path in files.values():
        for spelling in (str(path.resolve()), str(path)):
            message = message.replace(spelling, path.name)
    return message


def _frames(subject: Subject, options: Options) -> tuple[str, ...]:
    """The frames asked for, or else the topic's, or else the end of the mechanism that moves fastest."""
    motion: Motion = subject.motion
    tree = motion._plant._tree
    for name in options.frame:
        tree.frame_id(name)
    for name in options.joint:
        child_link(motion._plant, name)
    if options.frame or subject.topic.frame:
        return tuple(dict.fromkeys(options.frame)) or (str(subject.topic.frame),)
    parents = {joint.parent for joint in tree.robot.joints.values()}
    ends = [joint.child for joint in tree.robot.walk() if joint.child not in parents and tree.carrier(joint.child)]
    rows = np.unique(np.linspace(0, len(motion.time) - 1, 50).astype(int))
    frames = tree.kinematics(motion.q[rows], motion.v[rows], ends[::-1] or [tree.robot.root]).frames
    fastest = max(frames, key=lambda name: round(float(norm(frames[name].velocity[:, :3]).max()), 9))
    if not tree.carrier(fastest) or np.abs(frames[fastest].jacobian[:, :3]).max() < 1e-12:
        warn(
            f"The frame '{fastest}' lies on its joint's axis and cannot move. Add a frame at the point of "
            "interest, and give --frame."
        )
    return (fastest,)


def _view(what_if: WhatIf, findings: Findings, frames: tuple[str, ...], record: dict[str, Any]) -> dict[str, Any]:
    subject = what_if.subject
    motion, topic, plant = subject.motion, subject.topic, subject.motion._plant
    scene, style = Scene(motion, frames[0], topic), views.styles(plant)
    with collected_warnings():  # the tables' pass over the same states has given these already
        scene_data = scene.data(None if subject.fit is None else subject.fit.measured)
    pairs = (
        [(start, branch) for start, branch in zip(what_if.starts, what_if.sweep.branches, strict=True) if branch]
        if what_if.sweep
        else []
    )
    every = -(-len(pairs) // _MOST_GHOSTS)
    pairs = [pair for index, pair in enumerate(pairs) if index % every == 0 or pair[0] == what_if.shown]
    branches = [
        scene.track(branch, 1 / len(pairs))
        | {
            "start": start,
            "leftRangeAt": branch.left_range_at,
            "leftRangeJoint": branch.left_range_joint,
            "stopped": "" if branch.ended in ("completed", "event") else branch.message,
        }
        for start, branch in pairs
    ]
    panel_data, axes = views.panel_data(panels(what_if, findings, frames), style)
    simulated = motion._record.get("simulated", False)
    name = record["inputs"].get("motion", {}).get("name", "Simulated motion" if simulated else "Motion")
    origin = "Simulated, not measured. " if simulated else ""
    return {
        "format": views.FORMAT,
        "title": f"{name} · {plant.name}",
        "subtitle": f"{origin}How much of the motion is the mechanism's own drift, and how much each input adds.",
        "headlines": record["headlines"],
        "assumptions": {
            key: record[key]
            for key in (
                "version",
                "inputs",
                "options",
                "filter",
                "inverse_dynamics",
                "solver",
                "conventions",
                "motion",
                "plant",
            )
        },
        "events": topic.events,
        "unreliable": topic.unreliable,
        "focus": None if topic.start is None else [topic.start - 0.2 * (what_if.moment - topic.start), motion.time[-1]],
        "scene": scene_data,
        "other": None,
        "branches": branches,
        "firstBranch": next((k for k, branch in enumerate(branches) if branch["start"] == what_if.shown), 0),
        "ghostLabel": "ZTCF" if what_if.is_ztcf else what_if.description,
        "ghostNote": what_if.description,
        "colours": {key: colour for key, (colour, _) in style.items()},
        "hasChannels": bool(plant.groups),
        "panels": panel_data,
        "axes": axes,
    }
