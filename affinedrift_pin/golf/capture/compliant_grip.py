"""A fitted swing with a bushing in place of the trail hand's weld."""

from dataclasses import replace

import numpy as np

from ..._arrays import Array
from ..._schema import parse
from ...affine.decomposition import decompose_states
from ...description.spec import BushingSpec
from ...measurement.smoothing import sample_rate, smoothed
from ...motion.motion import Motion
from ...motion.recovery import with_recovered_inputs
from ..model.builder import COMPLIANT_GRIP

_CUTOFF = 15.0  # Hz, that of the body's markers


def with_compliant_grip(motion: Motion) -> Motion:
    """Put a bushing in place of the weld, and let the trail hand give way until it carries the same wrench.

    Markers cannot see so small a deflection, so it is taken from the welded model's reaction.
    """
    welded, time = motion.plant, motion.time
    loop = welded.spec.loop[0]
    bushing = (parse(BushingSpec, {"name": loop.name, "frames": loop.frames} | COMPLIANT_GRIP),)
    constraints = welded.constraints
    reaction = (
        decompose_states(welded, motion.states()).multipliers[..., : constraints.count].sum(axis=1) * constraints.scale
    )
    stiffness, damping = (np.repeat(COMPLIANT_GRIP[key], 3) for key in ("stiffness", "damping"))
    at_rest = smoothed(time, -reaction / stiffness, min(_CUTOFF, 0.4 * sample_rate(time)))
    deflection: Array = at_rest(time) - damping / stiffness * at_rest(time, 1)
    trail_arm = np.char.startswith(welded.coordinates, "trail_")
    q = motion.q
    for _ in range(6):
        rows = constraints.rows_at(q)
        q = q + constraints.correction(rows.jacobian * trail_arm, rows.residual - deflection * constraints.scale)
    spline = smoothed(time, q - motion.q, None)
    opened = replace(
        motion,
        q=q,
        v=motion.v + spline(time, 1),
        a=motion.a + spline(time, 2),
        plant=welded.changed(loop=(), bushing=bushing),
    )
    return with_recovered_inputs(opened, opened.plant.is_control, motion.provenance.allocation)
