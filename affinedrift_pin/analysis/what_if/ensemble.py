"""How far to trust the figures: a seeded ensemble over what was assumed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from pydantic import Field

from ...affine.decomposition import decompose_states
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
from .outcomes import frame_speed
from .sweep_rows import PATIENT

if TYPE_CHECKING:
    import pandas as pd

_TAIL = 0.025
_FILTER_LEVELS = 5
_MEMBERS_A_TASK = 4  # sending the ensemble to a worker takes half as long as one member
_MORE = 1.05  # times every control, for the what-if that the impedance bears on
# a member's scatter is thousands of times this
_ROUGH = SolverSettings(tolerance=1e-6, most_evaluations=PATIENT.fixed)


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
    """One set of choices. `held` is the motion's plant with the `prescribed` groups' joints
    prescribed.
    """

    motion: Motion
    allocation: Allocation | None
    stops: bool
    impedance: float
    prescribed: tuple[str, ...] = ()
    held: Plant | None = None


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
        plant = window.plant

        plant.tree.frame_id(frame)
        for name in set(varied.link_scatter) - set(plant.robot.links):
            raise unknown_name("link", name, plant.robot.links)
        levels = _filter_levels(window, varied.filter_scatter)
        settled = varied.updated(
            scatter=varied.scatter,
            link_scatter=varied.link_scatter,
            filter_scatter=varied.filter_scatter if len(levels) > 1 else 0.0,
            allocations=varied.allocations or usual_allocations(window),
            prescribed=each_group(plant) if varied.prescribed is None else varied.prescribed,
            stops=varied.stops,
            impedances=varied.impedances if can_react(plant).any() else (),
        )
        held = tuple(
            plant.following(plant.joints_of(groups)) for groups in settled.prescribed or ()
        )
        return cls(
            levels,
            frame,
            window.instant(ztcf_from, "ztcf_from", len(window.time) // 2),
            settled,
            held,
        )

    def members(self, indices: range) -> list[tuple[dict[str, float], Array] | Failure]:
        return [guarded(self.member, index) for index in indices]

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
            options[generator.integers(len(options))]
            for options in (varied.stops, varied.impedances or (0,))
        )
        # The choices count like the digits of a number, so that every allocation meets every other
        # choice.
        turn, own = divmod(index, len(varied.allocations))
        # A branch with an impedance costs as much as all the rest of a member, so one member in
        # three runs it.
        member = Member(
            scattered, varied.allocations[own], bool(stops), impedance if turn % 3 == 0 else 0.0
        )
        # Half of the members keep the model's own choice, and the others take each alternative in
        # turn.
        if varied.prescribed and turn % 2:
            choice = turn // 2 % len(varied.prescribed)
            member = replace(
                member,
                prescribed=varied.prescribed[choice],
                held=self.held[choice].with_inertias(links),
            )
        return self.results(member)

    def results(self, member: Member) -> tuple[dict[str, float], Array]:
        """The named results, and the inputs (N, nu) that gave them."""
        plant = member.motion.plant
        with collected_warnings():
            motion = finished(member.motion, plant.controls, member.allocation)
            results = {
                "speed": float(frame_speed(plant, motion.q[-1:], motion.v[-1:], self.frame)[0])
            }
            results |= self._what_ifs(motion, member)
            results |= self._attributions(motion, member)
            trusted = motion.u[motion.time <= max(self.trusted_until, motion.time[0])]
            for name in plant.input_families():
                results[f"peak_input:{name}"] = float(
                    np.abs(trusted[:, plant.input_indices(name)]).max()
                )
            more = dict(self.more_results(motion) if self.more_results else {})
        if taken := [name for name in more if name in results]:
            raise AffineDriftError(
                f"The ensemble has results of its own named {listed(taken)}. Rename yours."
            )
        return results | more, motion.u

    def _what_ifs(self, motion: Motion, member: Member) -> dict[str, float]:
        plant = motion.plant
        changes = {
            "ztcf_speed": Intervention.of(plant, CONTROLS).held_by(
                Restraints(stops=member.stops, follow=self.follow), motion
            )
        }
        if member.impedance:
            more = Intervention.of(plant, scale={CONTROLS: _MORE})
            changes["speed_with_more_input"] = more.held_by(
                Restraints(impedance=member.impedance), motion
            )
        branches = {
            name: x.branch(motion, self.ztcf_from, motion.time[-1:], _ROUGH)
            for name, x in changes.items()
        }
        return {
            name: float(frame_speed(plant, branch.q, branch.v, self.frame)[0])
            for name, branch in branches.items()
            if branch.ended == "completed"
        }

    def _attributions(self, motion: Motion, member: Member) -> dict[str, float]:
        if member.held:
            motion = with_prescribed(motion, member.prescribed, member.held, member.allocation)
        rates = decompose_states(motion.plant, motion.states()).speed_rate(self.frame).grouped()
        results = {
            f"accounting:{name}": float(accumulated(rate, motion.time)[-1])
            for name, rate in rates.items()
        }
        results |= {
            f"origin:{name}": share for name, share in quoted_shares(motion, self.frame).items()
        }
        if not motion.plant.tree.carrier(self.frame):
            return results
        # Prescribing a group only files its work under another name, so those two names then say
        # nothing.
        renamed = (*member.prescribed, "prescribed") if member.held else ()
        energy = flows_along(motion, self.body or (self.frame,)).by_source
        kept = {name: row for name, row in energy.items() if name not in renamed}
        results |= {f"work:{name}": row.work for name, row in kept.items() if name != "initial"}
        return results | {f"energy_share:{name}": row.share for name, row in kept.items()}

    def run(self, executor: Workers) -> Uncertainty:
        window = self.motions[len(self.motions) // 2]
        impedance = float(np.median(self.varied.impedances or (0,)))
        nominal, recovered = self.results(
            Member(window, window.provenance.allocation, self.varied.stops[0], impedance)
        )
        if (
            np.abs(recovered - window.u).max(initial=0.0)
            > 0.02 * np.abs(window.u).max(initial=0.0) + 1e-9
        ):
            message = (
                "The ensemble takes its inputs from inverse dynamics, and they differ from this "
                "motion's own."
            )
            warn("ensemble_inputs_differ", message)
        batches = [
            range(self.varied.members)[part]
            for part in chunks(self.varied.members, _MEMBERS_A_TASK)
        ]
        done: list[tuple[dict[str, float], Array] | Failure] = []
        for batch, found in zip(
            batches, run_all(self.members, batches, executor, "Ensemble"), strict=True
        ):
            done += [found] * len(batch) if isinstance(found, Failure) else found
        failures = tuple(
            (index, item.cause) for index, item in enumerate(done) if isinstance(item, Failure)
        )
        good = [item for item in done if not isinstance(item, Failure)]
        if len(good) < 2:
            raise AffineDriftError(f"The ensemble's members failed. The first: {failures[0][1]}")
        if failures:
            message = f"{len(failures)} of {len(done)} ensemble members failed and are left out."
            warn("members_failed", f"{message} The first: {failures[0][1]}", members=len(failures))

        names = tuple(nominal)
        centre = np.array(list(nominal.values()))
        samples = np.array([[results.get(name, np.nan) for name in names] for results, _ in good])
        if "ztcf_speed" in names and (
            early := int(np.isnan(samples[:, names.index("ztcf_speed")]).sum())
        ):
            message = (
                f"In {early} of {len(good)} ensemble members the ZTCF ended early. Its band is of "
                "the others."
            )
            warn("members_ended_early", message, members=early)
        bands = np.nanquantile(samples, [_TAIL, 1 - _TAIL], axis=0).T
        noise = 1e-9 * np.abs(samples[np.isfinite(samples)]).max()
        signs = tuple(
            name
            for name, (low, high) in zip(names, bands, strict=True)
            if low < -noise and high > noise
        )
        inputs = np.moveaxis(np.quantile([u for _, u in good], [_TAIL, 1 - _TAIL], axis=0), 0, -1)
        swaps = _swaps(names, centre, samples, noise)
        return Uncertainty(
            names, centre, samples, bands, signs, swaps, failures, window.time, inputs
        )


def _filter_levels(window: Motion, spread: float) -> tuple[Motion, ...]:
    levels = [window]
    if window.refiltered and spread:
        with collected_warnings():
            levels = [
                window
                if factor == 1
                else on_plant(window.plant, window.refiltered(factor)).between(
                    *window.time[[0, -1]]
                )
                for factor in (1 + spread * np.linspace(-1, 1, _FILTER_LEVELS)).tolist()
            ]
    return tuple(replace(level, refiltered=None) for level in levels)


def _swaps(
    names: tuple[str, ...], nominal: Array, samples: Array, noise: float
) -> tuple[tuple[str, str], ...]:
    swaps = []
    for family in dict.fromkeys(name.split(":")[0] for name in names if ":" in name):
        ranked = [k for k in np.argsort(-nominal) if names[k].startswith(f"{family}:")]
        for upper, lower in pairwise(ranked):
            if np.mean(samples[:, upper] < samples[:, lower] - noise) > _TAIL:
                swaps.append((names[upper], names[lower]))
    return tuple(swaps)


def scattered_link(link: Link, scatter: float, generator: np.random.Generator) -> Link:
    """A body of another density, stretched along its principal axes, which keeps its inertia
    physical.
    """
    density, *stretch = np.exp(scatter * generator.normal(size=4))
    shift = scatter * generator.normal(size=3)
    spread, axes = np.linalg.eigh(np.trace(link.inertia) / 2 * np.eye(3) - link.inertia)
    second_moment = density * axes * (spread * np.square(stretch)) @ axes.T
    com = link.com + axes @ (shift * np.sqrt(np.maximum(spread, 0) / (link.mass or np.inf)))
    inertia = np.trace(second_moment) * np.eye(3) - second_moment
    return replace(link, mass=link.mass * density, com=com, inertia=inertia)
