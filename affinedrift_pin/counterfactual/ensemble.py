"""How far to trust the figures: a seeded ensemble over what was assumed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from .._arrays import Array, scalar
from .._errors import AffineDriftError, collected_warnings, unknown_name, warn
from .._parallel import Failure, Workers, run_all
from .._result import Result, data_frame
from ..affine.allocation import Allocation, checked_allocation
from ..affine.decomposition import accumulated, decompose_states
from ..plant.description import Link
from ..plant.plant import Plant
from .branches import CONTROLS, Intervention
from .motion import Motion, checked_motion
from .origins import origins
from .outcomes import frame_speed
from .recovery import with_recovered_inputs

if TYPE_CHECKING:
    import pandas as pd

Headlines = Callable[[Plant, Motion], Mapping[str, float]]
_TAIL = 0.025
_FILTER_LEVELS = 5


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
    _assumptions: dict[str, object]

    def to_dataframe(self) -> "pd.DataFrame":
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


@dataclass(frozen=True, eq=False)
class _Plan:
    motions: tuple[Motion, ...]  # one per filter level
    frame: str
    ztcf_from: float
    scatter: dict[str, float]
    allocations: tuple[Allocation, ...]
    headlines: Headlines | None
    seed: int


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
    ztcf_from: float | None = None,
    headlines: Headlines | None = None,
    executor: Workers = None,
) -> Uncertainty:
    """Redo inverse dynamics and the headline results from `start` to `end` for each of `members` plants.

    `scatter` is the relative standard deviation of each link's mass and of its size along each principal
    axis; the centre of mass moves by that fraction of the size. `link_scatter` overrides it by link. Where
    the motion was filtered here, the cut-off varies by up to ± `filter_scatter`. Each member takes one of
    `allocations`. `headlines(plant, motion)` adds results; names with a common "family:" are ranked.
    """
    motion = checked_motion(plant, motion)
    window = motion._between(start, end)
    plant._tree.frame_id(frame)
    if not isinstance(members, int | np.integer) or members < 2 or not isinstance(seed, int | np.integer) or seed < 0:
        raise AffineDriftError("An ensemble needs a whole number of members, at least 2, and a seed of 0 or more.")
    for name in set(link_scatter or ()) - set(plant._robot.links):
        raise unknown_name("link", name, plant._robot.links)
    spreads = dict.fromkeys(plant._robot.links, scatter) | dict(link_scatter or {})
    if not all(0 <= scalar(value, "A scatter") < 1 for value in (*spreads.values(), filter_scatter)):
        raise AffineDriftError("Each scatter is a fraction, from 0 up to 1.")
    usual = checked_allocation(plant, motion._record.get("inverse_dynamics", {}).get("allocation"))
    if allocations is None:
        weighable = usual != "bounded" and np.isfinite(plant.bounds[plant._is_control]).all()
        allocations = ("min-norm", "strength") if weighable else (usual,)
    span = window.time[[0, -1]]
    levels = [window]
    if motion._refiltered and filter_scatter:
        with collected_warnings():
            factors = 1 + filter_scatter * np.linspace(-1, 1, _FILTER_LEVELS)
            levels = [
                window if f == 1 else checked_motion(plant, motion._refiltered(float(f)))._between(*span)
                for f in factors
            ]
    branch_at = window._instant(ztcf_from, "ztcf_from", len(window.time) // 2)
    motions = tuple(replace(level, _refiltered=None) for level in levels)
    chosen = tuple(checked_allocation(plant, name) for name in allocations or [usual])
    plan = _Plan(motions, frame, branch_at, spreads, chosen, headlines, int(seed))
    with collected_warnings():
        nominal, recovered = _results(plan, window, usual)
    if np.abs(recovered - window.u).max(initial=0.0) > 0.02 * np.abs(window.u).max(initial=0.0) + 1e-9:
        warn("The ensemble takes its inputs from inverse dynamics, and they differ from this motion's own.")
    done = run_all(partial(_member, plan), range(members), executor, "Ensemble")
    failures = tuple((index, item.cause) for index, item in enumerate(done) if isinstance(item, Failure))
    good = [item for item in done if not isinstance(item, Failure)]
    if len(good) < 2:
        raise AffineDriftError(f"The ensemble's members failed. The first: {failures[0][1]}")
    if failures:
        warn(f"{len(failures)} of {members} ensemble members failed and are left out. The first: {failures[0][1]}")
    names, centre = tuple(nominal), np.array(list(nominal.values()))
    samples = np.array([[results.get(name, np.nan) for name in names] for results, _ in good])
    bands = np.nanquantile(samples, [_TAIL, 1 - _TAIL], axis=0).T
    noise = 1e-9 * np.abs(samples[np.isfinite(samples)]).max()
    signs = tuple(name for name, (low, high) in zip(names, bands, strict=True) if low < -noise and high > noise)
    inputs = np.moveaxis(np.quantile([u for _, u in good], [_TAIL, 1 - _TAIL], axis=0), 0, -1)
    assumptions = {
        "members": members,
        "seed": seed,
        "scatter": scatter,
        "link_scatter": dict(link_scatter or {}),
        "filter_scatter": filter_scatter if len(levels) > 1 else 0.0,
        "allocations": chosen,
        "start": float(span[0]),
        "end": float(span[1]),
        "ztcf_from": branch_at,
    }
    swaps = _swaps(names, centre, samples, noise)
    return Uncertainty(names, centre, samples, bands, signs, swaps, failures, window.time, inputs, assumptions)


def scattered_link(link: Link, scatter: float, generator: np.random.Generator) -> Link:
    """A body of another density, stretched along its principal axes, which keeps its inertia physical."""
    density, *stretch = np.exp(scatter * generator.normal(size=4))
    shift = scatter * generator.normal(size=3)
    spread, axes = np.linalg.eigh(np.trace(link.inertia) / 2 * np.eye(3) - link.inertia)
    second_moment = density * axes * (spread * np.square(stretch)) @ axes.T
    com = link.com + axes @ (shift * np.sqrt(np.maximum(spread, 0) / (link.mass or np.inf)))
    inertia = np.trace(second_moment) * np.eye(3) - second_moment
    return replace(link, mass=link.mass * density, com=com, inertia=inertia)


def _member(plan: _Plan, index: int) -> tuple[dict[str, float], Array]:
    generator = np.random.default_rng([plan.seed, index])
    motion = plan.motions[generator.integers(len(plan.motions))]
    robot = motion._plant._robot
    links = [scattered_link(link, plan.scatter[name], generator) for name, link in robot.links.items() if link.mass]
    plant = motion._plant._changed(robot.updated(links))
    with collected_warnings():
        return _results(plan, replace(motion, _plant=plant), plan.allocations[index % len(plan.allocations)])


def _results(plan: _Plan, motion: Motion, allocation: Allocation) -> tuple[dict[str, float], Array]:
    plant, frame = motion._plant, plan.frame
    motion = with_recovered_inputs(motion, plant._is_control, allocation)
    results = {"speed": float(frame_speed(plant, motion.q[-1:], motion.v[-1:], frame)[0])}
    branch = Intervention.of(plant, CONTROLS).branch(motion, plan.ztcf_from, motion.time[-1:], tolerance=1e-6)
    if branch.ended == "completed":
        results["ztcf_speed"] = float(frame_speed(plant, branch.q, branch.v, frame)[0])
    for name, rate in decompose_states(plant, motion._states()).speed_rate(frame)._grouped().items():
        results[f"accounting:{name}"] = float(accumulated(rate, motion.time)[-1])
    for name, share in origins(plant, motion).speed_shares(frame)._grouped().items():
        results[f"origin:{name}"] = float(share[-1])
    for name in plant._input_families():
        results[f"peak_input:{name}"] = float(np.abs(motion.u[:, plant._input_indices(name)]).max())
    return results | dict(plan.headlines(plant, motion) if plan.headlines else {}), motion.u


def _swaps(names: tuple[str, ...], nominal: Array, samples: Array, noise: float) -> tuple[tuple[str, str], ...]:
    swaps = []
    for family in dict.fromkeys(name.split(":")[0] for name in names if ":" in name):
        ranked = [k for k in np.argsort(-nominal) if names[k].startswith(f"{family}:")]
        for upper, lower in pairwise(ranked):
            if np.mean(samples[:, upper] < samples[:, lower] - noise) > _TAIL:
                swaps.append((names[upper], names[lower]))
    return tuple(swaps)
