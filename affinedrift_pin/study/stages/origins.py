"""The origins of velocity and speed."""

from collections.abc import Mapping
from dataclasses import replace
from types import MappingProxyType

import numpy as np

from ...affine.split import BySource
from ...analysis.origins import CONVENTION, Tracer, Travel
from ...analysis.what_if.choices import each_group, origins_by_choice
from ...core.parallel import progress
from ...core.result import long_columns
from ...core.schema import Stored
from ...report.presentation import Panel, Plot
from ..showing.curves import series_by_source, shown_sources
from ..stage import Stage
from .accelerations import SpeedSplit

_MOST_CHOICES = 4  # each takes as long as the origins themselves


class OriginResults(Stored):
    origins_closure: float
    origins_of_speed: SpeedSplit | None = None
    #: The same shares under other modelling choices, by choice.
    origins_by_choice: dict[str, dict[str, float]] | None = None


class OriginConventions(Stored):
    origins: str


class OriginsOfSpeed(Stage):
    name = "origins"

    _closure = 0.0
    #: The shares of the leading frame's speed over the case's window.
    _recent: BySource | None = None
    #: Each source's share (m/s) at the moment that is quoted.
    _quoted: SpeedSplit | None = None
    _by_choice: Mapping[str, dict[str, float]] = MappingProxyType({})

    def finish(self) -> None:
        case = self.case
        motion = self.case.motion
        tracer = Tracer(motion)
        travels = [Travel.of(motion, frame) for frame in case.frames]
        count = -(-len(motion.time) // case.run_length)
        is_whole = case.is_window_whole
        leading = []
        for rows, velocities in progress(tracer.chunks(case.run_length), "Origins", count):
            part = motion.part(rows)
            shares = np.stack(
                [travel.shares(velocities, rows).values for travel in travels], axis=2
            )
            speeds = replace(velocities, columns=case.frames, values=shares)
            for table, split in (("origins", velocities), ("origins_speed", speeds)):
                columns = long_columns(
                    ("time", part.time), ("source", split.sources), split.values, split.columns
                )
                case.tables.append(table, columns)
            case.curves.add("origins", part.time, shown_sources(speeds))
            leading += [shares[..., 0]] if is_whole else []
        self._closure = tracer.closure
        if case.timing.start < case.timing.moment:
            if is_whole:
                travel = travels[0]
                self._recent = replace(speeds, columns=("speed",), values=np.concatenate(leading))
            else:
                travel = Travel.of(case.window, case.frame)
                self._recent = travel.traced_shares(case.window)
            end = case.window.time[travel.quoted_row]
            self._quoted = SpeedSplit(
                start=case.timing.start, to=end, by_source=travel.quoted(self._recent)
            )
            choices = case.framing.prescribable or each_group(case.plant)[:_MOST_CHOICES]
            self._by_choice = origins_by_choice(case.window, case.frame, choices)

    def _how_far_they_move(self) -> str:
        sentences = [
            "They depend on which joints are prescribed and on the allocation, which the work "
            "does not."
        ]
        own = self._quoted.by_source if self._quoted else {}
        for choice, shares in self._by_choice.items():
            moves = {name: shares[name] - own[name] for name in self.case.plant.input_families()}
            ends = dict.fromkeys(
                (min(moves, key=moves.__getitem__), max(moves, key=moves.__getitem__))
            )
            changes = [
                f"{self.case.called(name)} goes from {own[name]:.1f} m/s to {shares[name]:.1f} m/s"
                for name in ends
            ]
            sentences.append(f"With {choice}, {' and '.join(changes)}.")
        return " ".join(sentences)

    def results(self) -> OriginResults:
        results = OriginResults(origins_closure=self._closure)
        if self._quoted is None:
            return results
        return results.updated(
            origins_of_speed=self._quoted, origins_by_choice=dict(self._by_choice)
        )

    def sections(self) -> dict[str, Stored]:
        return {"conventions": OriginConventions(origins=CONVENTION)}

    def methods(self) -> str:
        return (
            "Speed was traced to its origins along the actual motion, with the velocity terms in "
            "Christoffel form."
        )

    def panels(self) -> list[Panel]:
        case = self.case
        start = self.case.timing.start
        plots = [
            Plot(f"{frame}, from the start", "m/s", case.curves.series("origins", column))
            for column, frame in enumerate(case.frames)
        ]
        if self._recent is not None and start != case.motion.time[0]:
            plots.insert(
                0,
                Plot(
                    f"{case.frame}, from {start:.4g} s",
                    "m/s",
                    series_by_source(case.window.time, self._recent),
                ),
            )
        note = (
            "Accounting along the actual motion: each line is the speed built so far by one "
            "source, with the velocity terms traced back to their causes. "
            f"{self._how_far_they_move()}"
        )
        return [Panel("origins", "Origins of speed", note, plots)]
