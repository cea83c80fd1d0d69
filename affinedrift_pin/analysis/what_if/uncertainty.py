"""`uncertainty`: the public way to run an ensemble."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ...affine.inputs.allocation import checked_allocation
from ...core.arrays import checked_function, numbers, scalar
from ...core.choices import Allocation
from ...core.errors import AffineDriftError
from ...core.parallel import Workers
from ...motion.motion import Motion, checked_motion
from ...plant.plant import Plant
from .branches import Restraints
from .ensemble import Ensemble, Scatter, Uncertainty

Headlines = Callable[[Plant, Motion], Mapping[str, float]]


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
        scatter: The relative standard deviation of each link's mass, and of its size along each
            principal axis. The centre of mass moves by that fraction of the size.
        link_scatter: The same, for named links.
        filter_scatter: Where the motion was filtered here, the cut-off varies by up to this
            fraction.
        allocations: Each member takes one of these in turn.
        prescribed: Half of the members take one of these in turn, each a group or several, as
            prescribed. By default they are the plant's groups, one at a time.
        stops: Each member's ZTCF takes one of these. The nominal one takes the first.
        impedances: Every third member takes one of these as K, for a branch with 5% more of every
            control.
        ztcf_from: When (s) each member's branches start. By default it is half-way.
        headlines: `headlines(plant, motion)` gives more results by name. Those with a common
            "family:" are ranked.

    Returns:
        Each result's nominal value and 95% band, and which signs and rankings do not survive.
    """
    window = checked_motion(motion, plant).between(start, end)
    are_whole = isinstance(members, int | np.integer) and isinstance(seed, int | np.integer)
    if not are_whole or members < 2 or seed < 0:
        raise AffineDriftError(
            "An ensemble needs a whole number of members, at least 2, and a seed of 0 or more."
        )
    by_link = dict(link_scatter or {})
    for value in (scatter, *by_link.values(), filter_scatter):
        if not 0 <= scalar(value, "A scatter") < 1:
            raise AffineDriftError("Each scatter is a fraction, from 0 up to 1.")
    choices = None
    if prescribed is not None:
        choices = tuple((each,) if isinstance(each, str) else tuple(each) for each in prescribed)
    varied = Scatter(
        members=int(members),
        seed=int(seed),
        scatter=scatter,
        link_scatter=by_link,
        filter_scatter=filter_scatter,
        allocations=tuple(checked_allocation(window.plant, name) for name in allocations or ()),
        prescribed=choices,
        stops=tuple(map(bool, np.atleast_1d(stops))) or (False,),
        impedances=tuple(
            Restraints(impedance=value).impedance  # refuses a negative one
            for value in numbers(impedances, "impedances").ravel()
        ),
    )
    more = None
    if headlines is not None:
        checked_function(headlines, "headlines", "plant", "motion")
        more = partial(_with_its_plant, headlines)
    return replace(Ensemble.of(window, frame, ztcf_from, varied), more_results=more).run(executor)


def _with_its_plant(headlines: Headlines, motion: Motion) -> Mapping[str, float]:
    return headlines(motion.plant, motion)
