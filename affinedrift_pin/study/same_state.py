"""The tables that hold one state at a time, written a run of samples at a time so that memory stays flat."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._arrays import Array, chunks, norm
from .._errors import collected_warnings, warn
from .._progress import progress
from .._result import by_source, long_columns
from ..affine.authority import frame_authority
from ..affine.decomposition import MOTION_COLUMNS, Decomposition, accumulated, decompose_states
from ..affine.inverse import TORQUE_PARTS, solve_inputs
from ..affine.split import BySource, Split
from ..counterfactual.motion import Motion
from ..counterfactual.origins import Tracer, speed_shares
from ..report.table_files import Tables, file_stems
from .curves import Curves, shown_sources
from .inputs import Subject
from .options import Options

_VALUES_PER_RUN = 600_000
_PLOTTED_SAMPLES = 1200


@dataclass(eq=False)
class Findings:
    """What the pass over the states leaves for the summary and the plots. Whole arrays are per sample."""

    curves: Curves
    speed: Array
    speed_rate: Array  # (N, sources)
    power: Array  # (N, sources)
    summary: dict[str, Any] = field(default_factory=dict)


def _renumbered(message: str, first: int) -> str:
    return re.sub(r"(?<=[Ss]tate )\d+", lambda number: str(first + int(number[0])), message)


class SameState:
    def __init__(self, subject: Subject, frames: tuple[str, ...], options: Options, tables: Tables) -> None:
        self._motion, self._topic, self._frames, self._options, self._tables = (
            subject.motion,
            subject.topic,
            frames,
            options,
            tables,
        )
        self._plant = plant = subject.motion._plant
        count = len(subject.motion.time)
        self._run = max(16, _VALUES_PER_RUN // (len(plant.sources) * len(plant.coordinates)))
        bucket = -(-2 * count // _PLOTTED_SAMPLES)
        self._run = min(self._run, 8192) // bucket * bucket or self._run
        self.findings = Findings(Curves(plant, bucket), np.empty(count), *np.empty((2, count, len(plant.sources))))
        self._stems = {
            "frame": file_stems("frame_", frames),
            "reaction": file_stems("reaction_", [*plant._constraints.spans]),
            "joint": file_stems("joint_", options.joint),
        }
        self._compares = bool(
            subject.motion._record.get("measured", {}).get("inputs")
            or subject.motion._record.get("inverse_dynamics", {}).get("peak_residual")
        )
        self._squared_difference = np.zeros(len(plant.coordinates))

    def write(self) -> Findings:
        motion, said = self._motion, set()
        count = len(motion.time)
        for rows in progress(chunks(count, self._run), "Decomposing", -(-count // self._run)):
            with collected_warnings() as messages:
                self._write_run(motion._part(rows), rows)
            for message in messages:
                # Each run numbers its states from zero and finds its own worst; one of each kind is enough.
                kind = re.sub(r"[-+\d.e]*\d", "", message)
                if kind not in said:
                    said.add(kind)
                    warn(_renumbered(message, rows.start))
        self._write_power()
        if self._compares:
            rms = np.sqrt(self._squared_difference / count)
            self.findings.summary["model_minus_measured_rms"] = dict(zip(self._plant.coordinates, rms, strict=True))
            if norm(rms) > 0.1 * np.sqrt(np.mean(norm(motion.a) ** 2)) + 1e-9:
                warn(
                    f"The model's acceleration under these inputs differs from the measured one, by {rms.max():.3g} "
                    f"RMS at '{self._plant.coordinates[rms.argmax()]}'. The split is of the model's; the comparison "
                    "table has both."
                )
        return self.findings

    def _labelled(self, stem: str, time: Array, rows: dict[str, Array], names: tuple[str, ...]) -> None:
        self._tables.append(
            stem,
            long_columns(("time", time), ("source", list(rows)), np.stack(list(rows.values()), axis=1), names),
        )

    def _write_run(self, motion: Motion, rows: slice) -> None:
        plant, tables, curves, time = self._plant, self._tables, self.findings.curves, motion.time
        states = motion._states()
        parts = decompose_states(plant, states)
        tables.append("motion", list(motion._columns().items()))
        tables.append("inputs", [("time", time), *zip(plant.inputs, motion.u.T, strict=True)])
        tables.append("accelerations", parts._table(time))
        self._labelled(
            "counterfactuals",
            time,
            {"drift": parts.drift, "ztcf": parts.ztcf, "zvcf": parts.zvcf},
            plant.coordinates,
        )
        needed = solve_inputs(
            plant,
            motion._states_with_activation_as_input(),
            motion.a,
            "min-norm",
            np.zeros(len(plant.inputs), bool),
        )
        self._labelled("torques", time, {name: getattr(needed, name) for name in TORQUE_PARTS}, plant.coordinates)
        curves.add("joints", time, shown_sources(parts))
        curves.add("inputs", time, dict(zip(plant.inputs, motion.u.T, strict=True)))
        if self._compares:
            difference = parts.total - motion.a
            self._squared_difference += (difference**2).sum(axis=0)
            self._labelled(
                "comparison",
                time,
                {"model": parts.total, "measured": motion.a, "difference": difference},
                plant.coordinates,
            )
            curves.add("comparison", time, {"model": parts.total, "measured": motion.a})
        self.findings.power[rows] = parts.power()._values
        if sum(link.mass for name, link in plant._robot.links.items() if plant._tree.carrier(name)):
            self._write_point("com", time, parts.at_com(), parts.speed_rate())
        self._write_frames(motion, parts, rows)
        self._write_authority(motion)
        self._write_wrenches(motion, parts)
        for stem, columns in (self._topic.tables(parts, motion) if self._topic.tables else {}).items():
            tables.append(stem, columns)

    def _write_point(self, stem: str, time: Array, acceleration: Split, rate: Split) -> BySource:
        values = np.concatenate([rate._values[..., None], acceleration._values], axis=2)
        self._tables.append(
            stem,
            by_source(time, rate.sources, np.roll(values, -1, axis=2), (*acceleration.columns, "speed_rate")),
        )
        return Split._of(self._plant, ("speed_rate", *acceleration.columns), values)

    def _write_frames(self, motion: Motion, parts: Decomposition, rows: slice) -> None:
        moving = self._plant._tree.kinematics(motion.q, motion.v, self._frames).frames
        paths = [np.column_stack([m.position, m.velocity[:, :3], norm(m.velocity[:, :3])]) for m in moving.values()]
        names = ("x", "y", "z", "vx", "vy", "vz", "speed")
        self._tables.append(
            "paths",
            long_columns(("time", motion.time), ("frame", self._frames), np.stack(paths, axis=1), names),
        )
        self.findings.speed[rows] = paths[0][:, -1]
        for frame, stem in self._stems["frame"].items():
            split = self._write_point(stem, motion.time, parts.at(frame), parts.speed_rate(frame))
            self.findings.curves.add(f"frame {frame}", motion.time, shown_sources(split))
            if frame == self._frames[0]:
                self.findings.speed_rate[rows] = split._values[..., 0]

    def _write_authority(self, motion: Motion) -> None:
        plant, time = self._plant, motion.time
        linear, angular = frame_authority(plant, motion._states(), self._frames[0], self._options.reference)
        self._tables.append(
            "authority", [("time", time), ("dcr", linear.dcr), ("realized_ratio", linear.realized_ratio)]
        )
        ranges = {
            f"{end}_{kind[:-1]}": np.concatenate(
                [getattr(space, kind)[..., side] for space in (linear, angular)], axis=1
            )
            for kind in ("increments", "totals")
            for side, end in enumerate(("least", "greatest"))
        }
        self._labelled("attainable", time, ranges, MOTION_COLUMNS)
        self.findings.summary["zero_input_feasible"] = linear.zero_feasible
        if not plant.inputs:
            return
        coupling = np.concatenate([linear.coupling, angular.coupling], axis=1).mT
        self._tables.append(
            "coupling", long_columns(("time", time), ("source", plant.inputs), coupling, MOTION_COLUMNS)
        )
        # A ratio whose denominator is nothing but ε would flatten the rest of the plot.
        ratios = {"DCR": linear.dcr, "realized ratio": linear.realized_ratio}
        self.findings.curves.add(
            "authority", time, {name: np.where((x > 0) & (x < 1e6), x, np.nan) for name, x in ratios.items()}
        )
        if self._options.increment is not None:
            choice = linear.inputs_for(self._options.increment)
            columns = [
                *zip(plant.inputs, choice.u.T, strict=True),
                *zip(("x_residual", "y_residual", "z_residual"), choice.residual.T, strict=True),
            ]
            self._tables.append(
                "increment", [("time", time), *columns, ("nullity", (norm(choice.kernel.mT) > 0).sum(axis=1))]
            )

    def _write_wrenches(self, motion: Motion, parts: Decomposition) -> None:
        plant, time = self._plant, motion.time
        for name, stem in self._stems["reaction"].items():
            self._tables.append(stem, parts.reaction(name)._table(time))
        if plant.prescribed:
            self._tables.append(
                "driving_forces",
                by_source(time, parts.sources, parts._driving_forces(slice(None)), plant.prescribed),
            )
        for name, stem in self._stems["joint"].items():
            wrench, power = parts.joint_wrench(name), parts.joint_power(name)
            values = np.concatenate([wrench._values, power._values], axis=2)
            self._tables.append(
                stem,
                by_source(time, parts.sources, values, (*wrench.columns, "power_by_force", "power_by_moment")),
            )
        if self._topic.joints:
            flows = np.stack([parts.joint_power(name).total for name in self._topic.joints], axis=1)
            self._tables.append(
                "joint_power",
                long_columns(("time", time), ("joint", self._topic.joints), flows, ("by_force", "by_moment")),
            )
        if plant._constraints.count or plant.prescribed:
            status = vars(parts.constraints)
            contacts = [
                (f"{c.loop.name}_{case}", parts.contact(c.loop.name, case))
                for c in plant._contacts
                for case in ("total", "ztcf")
            ]
            self._tables.append("constraints", [("time", time), *status.items(), *contacts])
            worst = self.findings.summary.setdefault("constraints", {})
            for name, values in status.items():
                pick = max if name.endswith("residual") or name == "mobility" else min
                worst[name] = pick([*values.tolist(), *([worst[name]] if name in worst else [])])

    def _write_power(self) -> None:
        time, power = self._motion.time, self.findings.power
        work = np.column_stack([accumulated(column, time) for column in power.T])
        for rows in chunks(len(time), self._run):
            split = Split._of(self._plant, ("power", "work"), np.stack([power[rows], work[rows]], axis=2))
            self._tables.append("power", split._table(time[rows]))
            self.findings.curves.add(
                "power",
                time[rows],
                {name: x for name, x in shown_sources(split).items() if name != "velocity"},
            )
        self.findings.summary["work"] = dict(zip(self._plant.sources, work[-1], strict=True))

    def write_origins(self) -> None:
        """Trace the velocity from the first sample on."""
        motion, plant = self._motion, self._plant
        tracer = Tracer(motion)
        for rows, values in progress(tracer.chunks(self._run), "Origins", -(-len(motion.time) // self._run)):
            part = motion._part(rows)
            self._tables.append(
                "origins",
                long_columns(("time", part.time), ("source", tracer.sources), values, plant.coordinates),
            )
            shares = np.stack([speed_shares(part, values, frame) for frame in self._frames], axis=2)
            self._tables.append(
                "origins_speed",
                long_columns(("time", part.time), ("source", tracer.sources), shares, self._frames),
            )
            split = BySource(self._frames, tracer.sources, plant, shares, False)
            self.findings.curves.add("origins", part.time, shown_sources(split))
        self.findings.summary["origins_closure"] = tracer.closure
