"""The origins of velocity and speed."""

from dataclasses import replace

import numpy as np

from ..._progress import progress
from ..._result import long_columns
from ..._schema import Stored
from ...affine.parts import Parts
from ...attribution.origins import CONVENTION, Tracer, Travel, traced
from ...report.presentation import Panel, Plot
from ..curves import series_by_source, shown_sources
from ..stage import Stage
from .accelerations import SpeedSplit


class OriginResults(Stored):
    origins_closure: float
    origins_of_speed: SpeedSplit | None = None


class OriginConventions(Stored):
    origins: str


class OriginsOfSpeed(Stage):
    name = "origins"

    _closure = 0.0
    #: The shares of the leading frame's speed over the case's window.
    _recent: Parts | None = None
    _quoted_row = -1

    def finish(self) -> None:
        case, motion = self.case, self.case.motion
        tracer, travels = Tracer(motion), [Travel.of(motion, frame) for frame in case.frames]
        count = -(-len(motion.time) // case.run_length)
        for rows, velocities in progress(tracer.chunks(case.run_length), "Origins", count):
            part = motion.part(rows)
            shares = np.stack([travel.shares(velocities, rows).values for travel in travels], axis=2)
            speeds = replace(velocities, columns=case.frames, values=shares)
            for table, split in (("origins", velocities), ("origins_speed", speeds)):
                columns = long_columns(("time", part.time), ("source", split.sources), split.values, split.columns)
                case.tables.append(table, columns)
            case.curves.add("origins", part.time, shown_sources(speeds))
        self._closure = tracer.closure
        if case.timing.start < case.timing.moment:
            travel = Travel.of(case.window, case.frame)
            self._recent, self._quoted_row = travel.shares(traced(case.window)[0]), travel.quoted_row

    def results(self) -> OriginResults:
        results = OriginResults(origins_closure=self._closure)
        if self._recent is None:
            return results
        shares = {name: share[self._quoted_row] for name, share in self._recent.grouped().items()}
        end = self.case.window.time[self._quoted_row]
        return results.but(origins_of_speed=SpeedSplit(start=self.case.timing.start, to=end, by_source=shares))

    def sections(self) -> dict[str, Stored]:
        return {"conventions": OriginConventions(origins=CONVENTION)}

    def panels(self) -> list[Panel]:
        case, start = self.case, self.case.timing.start
        plots = [
            Plot(f"{frame}, from the start", "m/s", case.curves.series("origins", column))
            for column, frame in enumerate(case.frames)
        ]
        if self._recent is not None and start != case.motion.time[0]:
            plots.insert(
                0, Plot(f"{case.frame}, from {start:.4g} s", "m/s", series_by_source(case.window.time, self._recent))
            )
        note = (
            "Accounting along the actual motion: each line is the speed built so far by one source, with the "
            "velocity terms traced back to their causes."
        )
        return [Panel("origins", "Origins of speed", note, plots)]
