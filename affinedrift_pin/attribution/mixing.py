"""Tracing kinetic energy to who generated it.

Each segment is a well-mixed tank, whose energy is tagged by its generator. Whatever leaves has the tank's mix. That is
a convention: energy carries no tags.
"""

from collections.abc import Sequence

import numpy as np

from .._arrays import Array
from .exchanges import Powers
from .segments import GROUND_SEGMENT

CONVENTION = "each segment is a well-mixed tank of kinetic energy, tagged by who generated it"
_TRACE = 1e-12  # J that an empty tank is taken to hold, so that its mix is defined


def flows(powers: Powers, sources: Sequence[str]) -> tuple[Array, Array]:
    """W into each segment: from each other (N, segments, segments), and newly generated (N, segments, sources)."""
    count, tanks = powers.energies.shape
    transferred, generated = np.zeros((count, tanks, tanks)), np.zeros((count, tanks, len(sources)))
    for exchange in powers.exchanges:
        ports = np.array([segment for segment in exchange.into if segment != GROUND_SEGMENT], dtype=int)
        if not ports.size:
            continue
        into = np.column_stack([exchange.into[segment] for segment in ports.tolist()])
        gains, losses = np.maximum(into, 0), np.maximum(-into, 0)
        transfer = np.minimum(gains.sum(axis=1), losses.sum(axis=1))[:, None, None]
        transferred[:, ports[:, None], ports] += transfer * _shares(gains)[:, :, None] * _shares(losses)[:, None]
        if exchange.sources:
            giving = _shares(np.maximum(np.column_stack(list(exchange.sources.values())), 0))
            fresh = gains - transfer[:, 0] * _shares(gains)
            tags = [sources.index(name) for name in exchange.sources]
            generated[:, ports[:, None], tags] += np.maximum(fresh, 0)[:, :, None] * giving[:, None]
    return transferred, generated


def _shares(amounts: Array) -> Array:
    return np.asarray(amounts / np.maximum(amounts.sum(axis=1, keepdims=True), 1e-300))


def mixed(mix: Array, time: Array, energies: Array, transferred: Array, generated: Array) -> Array:
    """Each tank's mix (segments, sources) at the last of N samples, from that at the first.

    The step is implicit, which keeps a nearly empty tank stable. Each new mix is a weighted mean of the tank's own and
    of all that flows in, so its shares stay positive and add up to one.
    """
    spans = np.diff(time)[:, None, None]
    passed, fresh = (spans * (flow[1:] + flow[:-1]) / 2 for flow in (transferred, generated))
    held = energies[:-1] + _TRACE
    weights = held + passed.sum(axis=2) + fresh.sum(axis=2)
    inverses = np.linalg.inv(np.eye(len(mix)) - passed / weights[..., None]) / weights[:, None]
    for inverse, own, new in zip(inverses, held, fresh, strict=True):
        mix = inverse @ (own[:, None] * mix + new)
    return mix
