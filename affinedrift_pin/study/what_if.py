"""The analyses over time that an `analyze` run makes: the sweep, the sensitivity and the ensemble."""

from dataclasses import dataclass

import numpy as np

from .._arrays import Array, norm
from .._errors import AffineDriftError, warn
from .._parallel import Workers
from .._result import named_columns
from ..counterfactual.branches import Intervention
from ..counterfactual.ensemble import Uncertainty, uncertainty
from ..counterfactual.origins import Origins, origins
from ..counterfactual.recovery import unexplained_acceleration
from ..counterfactual.sensitivity import Sensitivity, sensitivity
from ..counterfactual.sweeps import Sweep, sweep
from ..report.table_files import Tables
from .inputs import Subject
from .options import Options

_BRANCHES = 10
_CLOSE_REPLAY = 0.01  # of the model's typical length
# In a motion longer than this (s), branches stop after one second: by then little of the start is left in them.
_LONGEST_WHOLE, _HORIZON = 3.0, 1.0
_WINDOW_SAMPLES, _WINDOW_COORDINATES = 400, 60


@dataclass(eq=False)
class WhatIf:
    """Outcomes are read at `moment` (s). The accounting, sensitivity and ensemble begin at `start`."""

    subject: Subject
    frame: str
    options: Options
    sweep: Sweep | None = None
    origins: Origins | None = None
    sensitivity: Sensitivity | None = None
    uncertainty: Uncertainty | None = None

    def __post_init__(self) -> None:
        motion, topic, options = self.subject.motion, self.subject.topic, self.options
        time = motion.time
        self.moment = float([time[-1], *topic.events.values()][-1])
        last = int(np.searchsorted(time, self.moment))
        recent = max(int(np.searchsorted(time, self.moment - _LONGEST_WHOLE)), last - _WINDOW_SAMPLES)
        self.start = float(time[max(0, min(recent, last - 1))]) if topic.start is None else topic.start
        Intervention.of(motion._plant, options.off or (), options.scale, options.delay)  # refuse a wrong name early
        asked = [motion._instant(start, "--ztcf-from") for start in options.ztcf_from]
        first = time[0] if topic.start is None else topic.start
        self.horizons = options.horizon or (
            (_HORIZON,) if self.moment - first > _LONGEST_WHOLE and not options.arrival else ()
        )
        count = _BRANCHES if options.branches is None else options.branches
        latest = self.moment - max(self.horizons, default=0.0)
        grid = [
            *np.linspace(first, max(first, latest), count, endpoint=bool(self.horizons)),
            *[topic.branch] * bool(topic.branch and count),
        ]
        rows = np.unique(np.minimum(np.searchsorted(time, np.array(grid, float) - 1e-9), len(time) - 1))
        self.starts = sorted({*asked, *(float(t) for t in time[rows] if t < self.moment)}) if len(time) > 1 else []
        wanted = asked[0] if asked else topic.branch or first + 0.5 * (latest - first)
        #: The branch that the page and the headline show.
        self.shown = min(self.starts, key=lambda start: abs(start - wanted), default=None)

    @property
    def is_ztcf(self) -> bool:
        return self.options.off is None and not self.options.scale and not self.options.delay

    @property
    def description(self) -> str:
        options = self.options
        changes = [f"{name} off" for name in options.off or ()]
        changes += [f"{name} × {factor:g}" for name, factor in options.scale.items()]
        changes += [f"{name} delayed {lag:g} s" for name, lag in options.delay.items()]
        return "no torque" if self.is_ztcf else ", ".join(changes) or "nothing changed"

    def run(self, tables: Tables, executor: Workers) -> None:
        motion, topic, options = self.subject.motion, self.subject.topic, self.options
        plant = motion._plant
        if self.starts:
            at = None if self.horizons else max(self.moment, *self.starts)
            self.sweep = sweep(
                plant,
                motion,
                self.starts,
                self.frame,
                at=at,
                horizons=self._horizons(),
                event="arrival" if options.arrival else None,
                off=options.off,
                scale=options.scale,
                delay=options.delay,
                measures=topic.measures,
                executor=executor,
            )
            self._write_sweep(self.sweep, tables)
        if self.start < self.moment:
            self.origins = origins(plant, motion, self.start, self.moment)
        if self.start < self.moment and plant.inputs and len(plant.coordinates) <= _WINDOW_COORDINATES:
            self._write_sensitivity(tables)
        if options.members:
            branch = self.shown if self.shown is not None and self.start <= self.shown < self.moment else None
            self.uncertainty = bands = uncertainty(
                plant,
                motion,
                self.frame,
                self.start,
                self.moment,
                members=options.members,
                seed=options.seed,
                link_scatter=topic.link_scatter,
                ztcf_from=branch,
                headlines=topic.results,
                executor=executor,
            )
            tables.append("uncertainty", [(name, column.to_numpy()) for name, column in bands.to_dataframe().items()])

    def _write_sensitivity(self, tables: Tables) -> None:
        motion, start = self.subject.motion, self.start
        plant = motion._plant
        if (
            self.sweep
            and not self.horizons
            and unexplained_acceleration(motion._between(start, self.moment)) is not None
        ):
            # It will be the replay's, so it begins only where one still resembles the motion, or at the last branch.
            close = (self.sweep["replay_position_error"] < _CLOSE_REPLAY * plant._tree.length) & (
                self.sweep["start"] >= start
            )
            start = float(self.sweep["start"][close].min(initial=self.sweep["start"].max()))
        try:
            found = sensitivity(plant, motion, self.frame, start, self.moment, measures=self.subject.topic.measures)
        except AffineDriftError:
            warn("There is no sensitivity table, because the inputs cannot be replayed.")
            return
        self.sensitivity = found
        tables.append("sensitivity", found._table())

    def _horizons(self) -> Array | None:
        return np.array(self.horizons) if self.horizons else None

    def _write_sweep(self, found: Sweep, tables: Tables) -> None:
        plant = self.subject.motion._plant
        tables.append("sweep", [(name, found[name]) for name in found._columns])
        for start, branch in zip(self.starts, found.branches, strict=True):
            if branch is not None:
                frame = plant._tree.frame_motion(branch.q, branch.v, self.frame)
                path = named_columns(frame.position, ("frame_x", "frame_y", "frame_z")) | {
                    "frame_speed": norm(frame.velocity[:, :3])
                }
                (_, time), *state = branch._columns().items()
                state = [column for column in state if column[0] != "in_degrees"]
                tables.append("branches", [("time", time), ("start", np.full(len(time), start)), *state, *path.items()])
        errors = np.nan_to_num(found["replay_position_error"])
        if errors.max() > _CLOSE_REPLAY * plant._tree.length:
            warn(
                f"Replaying the inputs from {found['start'][errors.argmax()]:.4g} s misses the measured "
                f"'{self.frame}' by {1000 * errors.max():.3g} mm: the plant is unstable under fixed inputs, or they "
                "do not reproduce the motion. The sweep's changes are from the replay; its table gives each "
                "replay's error."
            )
