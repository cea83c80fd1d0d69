"""How far to trust the figures: a seeded ensemble over what was assumed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress, pairwise
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np
from pydantic import Field

from ...affine.split import accumulated
from ...core.arrays import Array, chunks
from ...core.choices import Allocation
from ...core.errors import AffineDriftError, listed, unknown_name
from ...core.notices import collected_warnings, warn
from ...core.parallel import Failure, Workers, guarded, run_all
from ...core.result import Result, data_frame
from ...core.schema import Stored
from ...description.robot import Link
from ...motion.finishing import finished
from ...motion.motion import Motion, on_plant
from ...plant.plant import Plant
from ...simulation.integration import SolverSettings
from ..energy.flow import flows_along
from .branches import CONTROLS, Intervention, Restraints
from .choices import each_group, quoted_shares, usual_allocations, with_prescribed
from .impedance import can_react
from .outcomes import final_speed
from .sweep_rows import PATIENT

if TYPE_CHECKING:
    import pandas as pd

_TAIL = 0.025  # of the members lie beyond each end of a band
_FILTER_LEVELS = 5  # odd, so that the middle one is the motion's own
_MEMBERS_A_TASK = 4  # sending the ensemble to a worker takes half as long as one member
_MORE = 1.05  # times every control, for the what-if that the impedance bears on
# A member's scatter is thousands of times this tolerance.
_ROUGH = SolverSettings(tolerance=1e-6, most_evaluations=PATIENT.fixed)

Figures = dict[str, float]
Option = TypeVar("Option")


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
        """One row per result: its nominal value, its band, and whether its sign and rank hold."""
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
    """One set of choices."""

    motion: Motion
    allocation: Allocation | None
    stops: bool
    impedance: float
    prescribed: tuple[str, ...] = ()
    #: The motion's plant, with the joints of the `prescribed` groups prescribed.
    held: Plant | None = None


class MemberResult(NamedTuple):
    figures: Figures
    #: (N, nu): the recovered inputs that gave them.
    u: Array


@dataclass(frozen=True, eq=False)
class Ensemble:
    """The members' common ground. `motions` has the span at each level of the filter."""

    motions: tuple[Motion, ...]
    frame: str
    ztcf_from: float
    varied: Scatter
    #: The plant under each of the choices of prescribed groups.
    held: tuple[Plant, ...]
    more_results: Callable[[Motion], Mapping[str, float]] | None = None
    #: Inputs after this time (s) do not count towards their peaks.
    trusted_until: float = np.inf
    #: The frames of the body whose energy is traced, if it is not just the frame's.
    body: tuple[str, ...] = ()
    #: What each member's ZTCF keeps on its measured path.
    follow: tuple[str, ...] = ()

    @classmethod
    def of(cls, window: Motion, frame: str, ztcf_from: float | None, varied: Scatter) -> "Ensemble":
        """Check the choices, and settle those that were left to their defaults."""
        plant = window.plant
        plant.tree.frame_id(frame)  # refuses an unknown name
        for name in set(varied.link_scatter) - set(plant.robot.links):
            raise unknown_name("link", name, plant.robot.links)
        levels = _filter_levels(window, varied.filter_scatter)
        prescribed = each_group(plant) if varied.prescribed is None else varied.prescribed
        # Every field is set, since a record stores only those that are.
        settled = varied.updated(**dict(varied)).updated(
            filter_scatter=varied.filter_scatter if len(levels) > 1 else 0.0,
            allocations=varied.allocations or usual_allocations(window),
            prescribed=prescribed,
            impedances=varied.impedances if can_react(plant).any() else (),
        )
        held = tuple(plant.following(plant.joints_of(groups)) for groups in prescribed)
        start = window.instant(ztcf_from, "ztcf_from", len(window.time) // 2)
        return cls(levels, frame, start, settled, held)

    def run(self, executor: Workers) -> Uncertainty:
        """Run the nominal choices and every member, and find the bands."""
        window = self.motions[len(self.motions) // 2]
        nominal = self._nominal_figures(window)
        good = []
        failures = []
        for index, result in enumerate(self._run_members(executor)):
            if isinstance(result, Failure):
                failures.append((index, result.cause))
            else:
                good.append(result)
        if len(good) < 2:
            raise AffineDriftError(f"The ensemble's members failed. The first: {failures[0][1]}")
        if failures:
            warn(
                "members_failed",
                f"{len(failures)} of {self.varied.members} ensemble members failed and are left "
                f"out. The first: {failures[0][1]}",
                members=len(failures),
            )

        names = tuple(nominal)
        centre = np.array(list(nominal.values()))
        samples = np.array([[each.figures.get(name, np.nan) for name in names] for each in good])
        if "ztcf_speed" in names:
            _warn_of_early_ends(samples[:, names.index("ztcf_speed")])
        ends = [_TAIL, 1 - _TAIL]
        bands = np.nanquantile(samples, ends, axis=0)
        low, high = bands
        # Rounding must not count as a change of sign or of rank.
        noise = 1e-9 * abs(samples[np.isfinite(samples)]).max()
        input_bands = np.quantile([each.u for each in good], ends, axis=0)
        return Uncertainty(
            names=names,
            nominal=centre,
            samples=samples,
            bands=bands.T,
            unstable_signs=tuple(compress(names, (low < -noise) & (high > noise))),
            unstable_rankings=_swaps(names, centre, samples, noise),
            failures=tuple(failures),
            time=window.time,
            input_bands=np.moveaxis(input_bands, 0, -1),
        )

    def _nominal_figures(self, window: Motion) -> Figures:
        """Run the motion's own choices, and warn if their inputs are not the motion's."""
        impedance = float(np.median(self.varied.impedances or (0,)))
        member = Member(window, window.provenance.allocation, self.varied.stops[0], impedance)
        figures, recovered = self._result(member)
        largest = abs(window.u).max(initial=0.0)
        if abs(recovered - window.u).max(initial=0.0) > 0.02 * largest + 1e-9:
            warn(
                "ensemble_inputs_differ",
                "The ensemble takes its inputs from inverse dynamics, and they differ from this "
                "motion's own.",
            )
        return figures

    def _run_members(self, executor: Workers) -> Iterator[MemberResult | Failure]:
        """Yield every member's result in order. A task that is lost fails all its members."""
        batches = list(chunks(self.varied.members, _MEMBERS_A_TASK))
        done = run_all(self._run_batch, batches, executor, "Ensemble")
        for batch, found in zip(batches, done, strict=True):
            yield from [found] * (batch.stop - batch.start) if isinstance(found, Failure) else found

    def _run_batch(self, batch: slice) -> list[MemberResult | Failure]:
        return [guarded(self._run_member, index) for index in range(batch.start, batch.stop)]

    def _run_member(self, index: int) -> MemberResult:
        """Draw one member from its own seed, so that no other member bears on it, and run it."""
        varied = self.varied
        generator = np.random.default_rng([varied.seed, index])
        motion = _drawn(self.motions, generator)
        links = [
            scattered_link(link, varied.link_scatter.get(name, varied.scatter), generator)
            for name, link in motion.plant.robot.links.items()
            if link.mass
        ]
        scattered = replace(motion, plant=motion.plant.with_inertias(links))
        stops = _drawn(varied.stops, generator)
        # The choices count like the digits of a number, so that every allocation meets every other
        # choice.
        turn, own = divmod(index, len(varied.allocations))
        # A branch with an impedance costs as much as all the rest of a member, so one member in
        # three runs it.
        impedance = 0.0
        if varied.impedances and turn % 3 == 0:
            impedance = _drawn(varied.impedances, generator)
        member = Member(scattered, varied.allocations[own], stops, impedance)
        # Half of the members keep the model's own choice, and the others take each alternative in
        # turn.
        if varied.prescribed and turn % 2:
            choice = turn // 2 % len(varied.prescribed)
            held = self.held[choice].with_inertias(links)
            member = replace(member, prescribed=varied.prescribed[choice], held=held)
        return self._result(member)

    def _result(self, member: Member) -> MemberResult:
        """Redo inverse dynamics under one set of choices, and find every figure."""
        plant = member.motion.plant
        with collected_warnings():
            motion = finished(member.motion, plant.controls, member.allocation)
            figures = {"speed": final_speed(plant, motion, self.frame)}
            figures |= self._what_ifs(motion, member)
            figures |= self._attributions(motion, member)
            trusted = abs(motion.u[motion.time <= max(self.trusted_until, motion.time[0])])
            for name in plant.input_families():
                figures[f"peak_input:{name}"] = trusted[:, plant.input_indices(name)].max()
            more = dict(self.more_results(motion)) if self.more_results else {}
        if taken := [name for name in more if name in figures]:
            raise AffineDriftError(
                f"The ensemble has results of its own named {listed(taken)}. Rename yours."
            )
        return MemberResult(figures | more, motion.u)

    def _what_ifs(self, motion: Motion, member: Member) -> Figures:
        """Return the frame's final speed in each branch that reaches the end."""
        plant = motion.plant
        restraints = Restraints(stops=member.stops, follow=self.follow)
        changes = {"ztcf_speed": Intervention.of(plant, CONTROLS).held_by(restraints, motion)}
        if member.impedance:
            more = Intervention.of(plant, scale={CONTROLS: _MORE})
            restraints = Restraints(impedance=member.impedance)
            changes["speed_with_more_input"] = more.held_by(restraints, motion)
        speeds = {}
        for name, change in changes.items():
            branch = change.branch(motion, self.ztcf_from, motion.time[-1:], _ROUGH)
            if branch.ended == "completed":
                speeds[name] = final_speed(plant, branch, self.frame)
        return speeds

    def _attributions(self, motion: Motion, member: Member) -> Figures:
        """Return each source's part of the frame's speed and of its body's energy."""
        if member.held:
            motion = with_prescribed(motion, member.prescribed, member.held, member.allocation)
        figures = {}
        for name, rate in motion.decompose().speed_rate(self.frame).grouped().items():
            figures[f"accounting:{name}"] = accumulated(rate, motion.time)[-1]
        for name, share in quoted_shares(motion, self.frame).items():
            figures[f"origin:{name}"] = share
        if not motion.plant.tree.carrier(self.frame):
            return figures  # the world has no energy
        # Prescribing a group only files its work under another name, so those two names then say
        # nothing.
        renamed = (*member.prescribed, "prescribed") if member.held else ()
        flows = flows_along(motion, self.body or (self.frame,))
        for family, values in (("work", flows.work), ("energy_share", flows.shares)):
            for name, value in values.items():
                if name not in renamed:
                    figures[f"{family}:{name}"] = value
        return figures


def _drawn(options: Sequence[Option], generator: np.random.Generator) -> Option:
    return options[int(generator.integers(len(options)))]


def _warn_of_early_ends(ztcf_speeds: Array) -> None:
    if early := int(np.isnan(ztcf_speeds).sum()):
        warn(
            "members_ended_early",
            f"In {early} of {len(ztcf_speeds)} ensemble members the ZTCF ended early. Its band is "
            "of the others.",
            members=early,
        )


def _filter_levels(window: Motion, spread: float) -> tuple[Motion, ...]:
    """Filter the span again, with cut-offs up to the fraction `spread` below and above its own."""
    levels = [window]
    if window.refiltered and spread:
        levels = []
        with collected_warnings():
            for factor in (1 + spread * np.linspace(-1, 1, _FILTER_LEVELS)).tolist():
                if factor == 1:
                    levels.append(window)
                else:
                    whole = on_plant(window.plant, window.refiltered(factor))
                    levels.append(whole.between(window.time[0], window.time[-1]))
    return tuple(replace(level, refiltered=None) for level in levels)


def _swaps(
    names: tuple[str, ...], nominal: Array, samples: Array, noise: float
) -> tuple[tuple[str, str], ...]:
    """Find the neighbours in each family's ranking that swap places in more than `_TAIL`."""
    swaps = []
    for family in dict.fromkeys(name.split(":")[0] for name in names if ":" in name):
        ranked = [k for k in np.argsort(-nominal) if names[k].startswith(f"{family}:")]
        for upper, lower in pairwise(ranked):
            if np.mean(samples[:, upper] < samples[:, lower] - noise) > _TAIL:
                swaps.append((names[upper], names[lower]))
    return tuple(swaps)


def scattered_link(link: Link, scatter: float, generator: np.random.Generator) -> Link:
    """Draw a link of another density, size and centre of mass.

    It is stretched along its principal axes, which keeps its inertia physical.
    """
    density, *stretch = np.exp(scatter * generator.normal(size=4))
    shift = scatter * generator.normal(size=3)
    spread, axes = np.linalg.eigh(np.trace(link.inertia) / 2 * np.eye(3) - link.inertia)
    second_moment = density * axes * (spread * np.square(stretch)) @ axes.T
    com = link.com + axes @ (shift * np.sqrt(np.maximum(spread, 0) / (link.mass or np.inf)))
    inertia = np.trace(second_moment) * np.eye(3) - second_moment
    return replace(link, mass=link.mass * density, com=com, inertia=inertia)
