"""How far to trust the figures: a seeded ensemble over what was assumed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from .._arrays import Array, checked_function, numbers, scalar
from .._errors import AffineDriftError, unknown_name
from .._notices import collected_warnings, warn
from .._parallel import Failure, Workers, run_all
from .._result import Result, data_frame
from .._schema import Stored
from ..affine.allocation import checked_allocation
from ..affine.choices import Allocation
from ..affine.parts import accumulated
from ..affine.solution import decompose_states
from ..attribution.energy import flows_along
from ..description.robot import Link
from ..motion.motion import Motion, as_motion, trajectory_of
from ..motion.recovery import with_recovered_inputs
from ..motion.trajectory import Trajectory, on_plant
from ..plant.plant import Plant
from ..plant.system import System
from ..simulation.integration import Stepping
from .branches import CONTROLS, Body, Intervention, refuse_held_feet
from .choices import each_group, quoted_shares, usual_allocations, with_prescribed
from .impedance import can_react
from .outcomes import frame_speed
from .trials import PATIENT

if TYPE_CHECKING:
    import pandas as pd

Headlines = Callable[[Plant, Motion], Mapping[str, float]]
_TAIL = 0.025
_FILTER_LEVELS = 5
_MORE = 1.05  # times every control, for the what-if that the impedance bears on
_ROUGH = Stepping(tolerance=1e-6, most_evaluations=PATIENT.fixed)  # a member's scatter is thousands of times this


@dataclass(frozen=True, eq=False, repr=False)
class Uncertainty(Result):
    """Bands hold the middle 95% of the members. They show the stated scatter, not every error."""

    names: tuple[str, ...]
    nominal: Array
    #: (members that succeeded, names).
    samples: Array
    #: (names, 2).
    bands: Array
    #: The results whose band holds both signs.
    unstable_signs: tuple[str, ...]
    #: Neighbours in a family's ranking that swap places in more than 2.5% of the members.
    unstable_rankings: tuple[tuple[str, str], ...]
    #: The number of each member that failed, with the cause.
    failures: tuple[tuple[int, str], ...]
    time: Array
    #: (N, nu, 2): the band of each input over time.
    input_bands: Array

    def to_dataframe(self) -> "pd.DataFrame":
        """One row per result: its nominal value, its band, and whether its sign and its rank hold."""
        swapping = {name for pair in self.unstable_rankings for name in pair}
        return data_frame(
            {
                "result": self.names,
                "nominal": self.nominal,
                "low": self.bands[:, 0],
                "high": self.bands[:, 1],
                "sign_holds": [name not in self.unstable_signs for name in self.names],
                "rank_holds": [name not in swapping for name in self.names],
            }
        )


class Scatter(Stored):
    """What an ensemble varies. `uncertainty` explains the fields."""

    members: int
    seed: int
    scatter: float = 0.1
    link_scatter: dict[str, float] = Field(default_factory=dict)
    filter_scatter: float = 0.2
    allocations: tuple[Allocation, ...] = ()
    prescribed: tuple[tuple[str, ...], ...] | None = None
    stops: tuple[bool, ...] = (False, True)
    impedances: tuple[float, ...] = (0.5, 1.0, 2.0)


@dataclass(frozen=True, eq=False)
class Member:
    """One set of choices. `held` is the motion's plant with the `prescribed` groups' joints prescribed."""

    motion: Trajectory
    allocation: Allocation | None
    stops: bool
    impedance: float
    prescribed: tuple[str, ...] = ()
    held: System | None = None


@dataclass(frozen=True, eq=False)
class Ensemble:
    """The members' common ground. `motions` has the span at each level of the filter."""

    motions: tuple[Trajectory, ...]
    frame: str
    ztcf_from: float
    varied: Scatter
    #: The plant under each of the choices of prescribed groups.
    held: tuple[System, ...]
    more_results: Callable[[Trajectory], Mapping[str, float]] | None = None
    #: Inputs after this time (s) do not count towards their peaks.
    trusted_until: float = np.inf
    #: The frames of the body whose energy is traced, if it is not just the frame's.
    body: tuple[str, ...] = ()

    @classmethod
    def of(cls, window: Trajectory, frame: str, ztcf_from: float | None, varied: Scatter) -> "Ensemble":
        plant = window.plant
        refuse_held_feet(window)
        plant.tree.frame_id(frame)
        for name in set(varied.link_scatter) - set(plant.robot.links):
            raise unknown_name("link", name, plant.robot.links)
        levels = _filter_levels(window, varied.filter_scatter)
        settled = varied.but(
            scatter=varied.scatter,
            link_scatter=varied.link_scatter,
            filter_scatter=varied.filter_scatter if len(levels) > 1 else 0.0,
            allocations=varied.allocations or usual_allocations(window),
            prescribed=each_group(plant) if varied.prescribed is None else varied.prescribed,
            stops=varied.stops,
            impedances=varied.impedances if can_react(plant).any() else (),
        )
        held = tuple(plant.following(plant.joints_of(groups)) for groups in settled.prescribed or ())
        return cls(levels, frame, window.instant(ztcf_from, "ztcf_from", len(window.time) // 2), settled, held)

    def member(self, index: int) -> tuple[dict[str, float], Array]:
        varied = self.varied
        generator = np.random.default_rng([varied.seed, index])
        motion = self.motions[generator.integers(len(self.motions))]
        links = [
            scattered_link(link, varied.link_scatter.get(name, varied.scatter), generator)
            for name, link in motion.plant.robot.links.items()
            if link.mass
        ]
        scattered = replace(motion, plant=motion.plant.with_inertias(links))
        stops, impedance = (
            options[generator.integers(len(options))] for options in (varied.stops, varied.impedances or (0,))
        )
        member = Member(scattered, varied.allocations[index % len(varied.allocations)], bool(stops), impedance)
        # Half of the members keep the model's own choice, and the others take each alternative in turn.
        if varied.prescribed and index // 2 % 2:
            choice = (index // 4 * 2 + index % 2) % len(varied.prescribed)
            member = replace(member, prescribed=varied.prescribed[choice], held=self.held[choice].with_inertias(links))
        return self.results(member)

    def results(self, member: Member) -> tuple[dict[str, float], Array]:
        """The named results, and the inputs (N, nu) that gave them."""
        plant = member.motion.plant
        with collected_warnings():
            motion = with_recovered_inputs(member.motion, plant.is_control, member.allocation)
            results = {"speed": float(frame_speed(plant, motion.q[-1:], motion.v[-1:], self.frame)[0])}
            results |= self._what_ifs(motion, member)
            results |= self._attributions(motion, member)
            trusted = motion.u[motion.time <= max(self.trusted_until, motion.time[0])]
            for name in plant.input_families():
                results[f"peak_input:{name}"] = float(np.abs(trusted[:, plant.input_indices(name)]).max())
            return results | dict(self.more_results(motion) if self.more_results else {}), motion.u

    def _what_ifs(self, motion: Trajectory, member: Member) -> dict[str, float]:
        plant = motion.plant
        changes = {"ztcf_speed": Intervention.of(plant, CONTROLS).held_by(Body(stops=member.stops), motion)}
        if member.impedance:
            more = Intervention.of(plant, scale={CONTROLS: _MORE})
            changes["speed_with_more_input"] = more.held_by(Body(impedance=member.impedance), motion)
        branches = {name: x.branch(motion, self.ztcf_from, motion.time[-1:], _ROUGH) for name, x in changes.items()}
        return {
            name: float(frame_speed(plant, branch.q, branch.v, self.frame)[0])
            for name, branch in branches.items()
            if branch.ended == "completed"
        }

    def _attributions(self, motion: Trajectory, member: Member) -> dict[str, float]:
        if member.held:
            motion = with_prescribed(motion, member.prescribed, member.held, member.allocation)
        rates = decompose_states(motion.plant, motion.states()).speed_rate(self.frame).grouped()
        results = {f"accounting:{name}": float(accumulated(rate, motion.time)[-1]) for name, rate in rates.items()}
        results |= {f"origin:{name}": share for name, share in quoted_shares(motion, self.frame).items()}
        if not motion.plant.tree.carrier(self.frame):
            return results
        # Prescribing a group only files its work under another name, so those two names then say nothing.
        renamed = (*member.prescribed, "prescribed") if member.held else ()
        energy = flows_along(motion, self.body or (self.frame,)).sources
        kept = {name: row for name, row in energy.items() if name not in renamed}
        results |= {f"work:{name}": row.work for name, row in kept.items() if name != "initial"}
        return results | {f"energy_share:{name}": row.share for name, row in kept.items()}

    def run(self, executor: Workers) -> Uncertainty:
        window = self.motions[len(self.motions) // 2]
        impedance = float(np.median(self.varied.impedances or (0,)))
        nominal, recovered = self.results(Member(window, window.record.allocation, self.varied.stops[0], impedance))
        if np.abs(recovered - window.u).max(initial=0.0) > 0.02 * np.abs(window.u).max(initial=0.0) + 1e-9:
            message = "The ensemble takes its inputs from inverse dynamics, and they differ from this motion's own."
            warn("ensemble_inputs_differ", message)
        done = run_all(self.member, range(self.varied.members), executor, "Ensemble")
        failures = tuple((index, item.cause) for index, item in enumerate(done) if isinstance(item, Failure))
        good = [item for item in done if not isinstance(item, Failure)]
        if len(good) < 2:
            raise AffineDriftError(f"The ensemble's members failed. The first: {failures[0][1]}")
        if failures:
            message = f"{len(failures)} of {len(done)} ensemble members failed and are left out."
            warn("members_failed", f"{message} The first: {failures[0][1]}", members=len(failures))

        names, centre = tuple(nominal), np.array(list(nominal.values()))
        samples = np.array([[results.get(name, np.nan) for name in names] for results, _ in good])
        bands = np.nanquantile(samples, [_TAIL, 1 - _TAIL], axis=0).T
        noise = 1e-9 * np.abs(samples[np.isfinite(samples)]).max()
        signs = tuple(name for name, (low, high) in zip(names, bands, strict=True) if low < -noise and high > noise)
        inputs = np.moveaxis(np.quantile([u for _, u in good], [_TAIL, 1 - _TAIL], axis=0), 0, -1)
        swaps = _swaps(names, centre, samples, noise)
        return Uncertainty(names, centre, samples, bands, signs, swaps, failures, window.time, inputs)


def _filter_levels(window: Trajectory, spread: float) -> tuple[Trajectory, ...]:
    levels = [window]
    if window.refiltered and spread:
        with collected_warnings():
            levels = [
                window
                if factor == 1
                else on_plant(window.plant, window.refiltered(factor)).between(*window.time[[0, -1]])
                for factor in (1 + spread * np.linspace(-1, 1, _FILTER_LEVELS)).tolist()
            ]
    return tuple(replace(level, refiltered=None) for level in levels)


def uncertainty(
    plant: Plant,
    motion: Motion,
    frame: str,
    start: float | None = None,
    end: float | None = None,
    *,
    members: int = 200,
    seed: int = 0,
    scatter: float = 0.1,
    link_scatter: Mapping[str, float] | None = None,
    filter_scatter: float = 0.2,
    allocations: Sequence[Allocation] | None = None,
    prescribed: Sequence[str | Sequence[str]] | None = None,
    stops: Sequence[bool] = (False, True),
    impedances: Sequence[float] = (0.5, 1.0, 2.0),
    ztcf_from: float | None = None,
    headlines: Headlines | None = None,
    executor: Workers = None,
) -> Uncertainty:
    """Redo inverse dynamics and the headline results for plants drawn around this one.

    Each link's mass = nominal × exp(scatter × z).

    Args:
        plant, motion, frame, executor: As in `sweep`.
        start, end: The span (s). By default it is the whole motion.
        members, seed: How many plants to draw, and from what seed.
        scatter: The relative standard deviation of each link's mass, and of its size along each principal axis.
            The centre of mass moves by that fraction of the size.
        link_scatter: The same, for named links.
        filter_scatter: Where the motion was filtered here, the cut-off varies by up to this fraction.
        allocations: Each member takes one of these in turn.
        prescribed: Half of the members take one of these in turn, each a group or several, as prescribed. By default
            they are the plant's groups, one at a time.
        stops: Each member's ZTCF takes one of these. The nominal one takes the first.
        impedances: Each member takes one of these as K, for a branch with 5% more of every control.
        ztcf_from: When (s) each member's branches start. By default it is half-way.
        headlines: `headlines(plant, motion)` gives more results by name. Those with a common "family:" are ranked.

    Returns:
        Each result's nominal value and 95% band, and which signs and rankings do not survive.
    """
    window = trajectory_of(motion, plant).between(start, end)
    if not isinstance(members, int | np.integer) or members < 2 or not isinstance(seed, int | np.integer) or seed < 0:
        raise AffineDriftError("An ensemble needs a whole number of members, at least 2, and a seed of 0 or more.")
    by_link = dict(link_scatter or {})
    if not all(0 <= scalar(value, "A scatter") < 1 for value in (scatter, *by_link.values(), filter_scatter)):
        raise AffineDriftError("Each scatter is a fraction, from 0 up to 1.")
    varied = Scatter(
        members=int(members),
        seed=int(seed),
        scatter=scatter,
        link_scatter=by_link,
        filter_scatter=filter_scatter,
        allocations=tuple(checked_allocation(window.plant, name) for name in allocations or ()),
        prescribed=None if prescribed is None else tuple((x,) if isinstance(x, str) else tuple(x) for x in prescribed),
        stops=tuple(map(bool, np.atleast_1d(stops))) or (False,),
        impedances=tuple(Body(impedance=value).impedance for value in numbers(impedances, "impedances").ravel()),
    )
    if headlines is not None:
        checked_function(headlines, "headlines", "plant", "motion")
    more = partial(_with_faces, headlines) if headlines else None
    return replace(Ensemble.of(window, frame, ztcf_from, varied), more_results=more).run(executor)


def _with_faces(headlines: Headlines, motion: Trajectory) -> Mapping[str, float]:
    return headlines(Plant(motion.plant), as_motion(motion))


def scattered_link(link: Link, scatter: float, generator: np.random.Generator) -> Link:
    """A body of another density, stretched along its principal axes, which keeps its inertia physical."""
    density, *stretch = np.exp(scatter * generator.normal(size=4))
    shift = scatter * generator.normal(size=3)
    spread, axes = np.linalg.eigh(np.trace(link.inertia) / 2 * np.eye(3) - link.inertia)
    second_moment = density * axes * (spread * np.square(stretch)) @ axes.T
    com = link.com + axes @ (shift * np.sqrt(np.maximum(spread, 0) / (link.mass or np.inf)))
    inertia = np.trace(second_moment) * np.eye(3) - second_moment
    return replace(link, mass=link.mass * density, com=com, inertia=inertia)


def _swaps(names: tuple[str, ...], nominal: Array, samples: Array, noise: float) -> tuple[tuple[str, str], ...]:
    swaps = []
    for family in dict.fromkeys(name.split(":")[0] for name in names if ":" in name):
        ranked = [k for k in np.argsort(-nominal) if names[k].startswith(f"{family}:")]
        for upper, lower in pairwise(ranked):
            if np.mean(samples[:, upper] < samples[:, lower] - noise) > _TAIL:
                swaps.append((names[upper], names[lower]))
    return tuple(swaps)
