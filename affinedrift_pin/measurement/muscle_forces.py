"""Read a table's muscle forces, such as OpenSim's tools write, as activations."""

import numpy as np

from ..core.arrays import Array
from ..core.errors import AffineDriftError
from ..plant.plant import Plant

# OpenSim heads activations and forces alike, so their size tells them apart. Between these two it
# could as well be a percentage.
_MOST_ACTIVATION = 2.0
_LEAST_PEAK_FORCE = 150.0  # N


def as_activations(plant: Plant, q: Array, v: Array, u: Array, is_given: Array) -> Array:
    """Return u (N, nu), with any tendon forces (N) replaced by the activations that give them.

    `is_given` (nu,) marks the inputs that had a column.
    """
    muscles = plant.fitted_muscles
    if muscles is None:
        return u
    columns = np.array(plant.input_indices(muscles.names))
    given = is_given[columns]
    peak = u[:, columns[given]].max(initial=0.0)
    if peak <= _MOST_ACTIVATION:
        return u
    if peak < _LEAST_PEAK_FORCE:
        raise AffineDriftError(
            f"the muscles' columns reach {peak:.3g}, which suits neither activations from 0 to 1 "
            "nor forces in newtons. Scale them to activations."
        )
    tensions = muscles.tensions(*muscles.geometry(q), v)
    active = u[:, columns] - tensions.elastic - tensions.damping
    u = u.copy()
    u[:, columns[given]] = (active / np.maximum(tensions.at_full_activation, 1.0))[:, given]
    return u
