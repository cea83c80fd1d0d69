"""A user's own input law, accepted only where it is affine in its inputs."""

from collections.abc import Iterator

import numpy as np

from ..._arrays import Array, numbers
from ..._errors import AffineDriftError, listed
from ...description.spec import InputLawSpec
from ..frames import Kinematics
from .load import Load

_TOLERANCE = 1e-8


class InputLaw:
    """Writes law(q, v, u) as α(q, v) + B(q, v) u.

    α belongs to the drift: its value at rest is `elastic`, and the remainder `damping`.
    """

    frames: tuple[str, ...] = ()
    sources: tuple[str, ...] = ("elastic", "damping")

    def __init__(self, spec: InputLawSpec, bounds: Array) -> None:
        self.spec = spec
        # The law need only be defined within its bounds, so it is probed there.
        width = np.where(np.isfinite(np.diff(bounds)[:, 0]), np.diff(bounds)[:, 0], 2.0)
        self._width = np.where(width > 0, width, 1.0)
        self._low = np.where(np.isfinite(bounds[:, 0]), bounds[:, 0], np.minimum(bounds[:, 1] - 2, -1.0))
        fractions = np.random.default_rng(0).uniform(size=(4, len(bounds)))
        self._probes = self._low + self._width * np.vstack([fractions, np.ones(len(bounds))])

    def _call(self, q: Array, v: Array, u: Array) -> Array:
        name = f"The input law of {listed(self.spec.inputs)}"
        load = np.atleast_1d(numbers(self.spec.function(q.copy(), v.copy(), u.copy()), f"{name}: its result"))
        if load.shape != v.shape:
            raise AffineDriftError(f"{name} returned shape {load.shape}; expected {v.shape}.")
        return load

    def affine_form(self, q: Array, v: Array, applied: Array | None = None) -> tuple[Array, Array]:
        """α (nv,) and B' (inputs, nv) at one state, tested across the bounds and at the applied input."""
        base = self._call(q, v, self._low)
        corners = np.array([self._call(q, v, self._low + step) for step in np.diag(self._width)])
        columns = (corners - base) / self._width[:, None]
        offset = base - self._low @ columns
        for u in self._probes if applied is None else [applied]:
            departure = np.abs(self._call(q, v, u) - offset - u @ columns).max()
            size = np.abs(offset).max() + (np.maximum(np.abs(u), self._width) @ np.abs(columns)).max()
            if departure > _TOLERANCE * size:
                raise AffineDriftError(
                    f"The input law of {listed(self.spec.inputs)} is not affine in its inputs: at q = "
                    f"{np.round(q, 4).tolist()} and u = {np.round(u, 4).tolist()} it departs from a straight "
                    f"line by {departure:.3g}. Increments add only for a load of the form α(q, v) + B(q, v) u. "
                    "Take the load itself as the input, and apply the nonlinear map before it."
                )
        return offset, columns

    def loads(self, state: Kinematics) -> Iterator[Load]:
        forms = [self.affine_form(q, v) for q, v in zip(state.q, state.v, strict=True)]
        at_rest = np.array([self.affine_form(q, np.zeros(state.v.shape[1]))[0] for q in state.q])
        yield Load("elastic", at_rest)
        yield Load("damping", np.array([offset for offset, _ in forms]) - at_rest)
        for index, name in enumerate(self.spec.inputs):
            yield Load(name, np.array([columns[index] for _, columns in forms]))
