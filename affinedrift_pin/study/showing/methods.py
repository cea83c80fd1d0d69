"""The paragraph that says how an analysis was done, to be pasted into a paper."""

from collections.abc import Sequence

import pinocchio as pin

from ...core.version import __version__
from ...measurement.smoothing import sample_rate
from ...motion.provenance import Filter
from ..stage import Case, Stage

_ALLOCATIONS = {
    "min-norm": "the least sum of squares",
    "strength": "the least sum of squares relative to their bounds",
}


def methods_paragraph(case: Case, stages: Sequence[Stage]) -> str:
    plant = case.plant
    motion = case.motion
    record = case.motion.provenance
    kind = "A simulated motion" if record.simulated else "A motion"
    rate = f" at {sample_rate(motion.time):.4g} Hz" if len(motion.time) > 1 else ""
    sentences = [
        f"{kind} of {len(motion.time)} samples{rate} was analysed with affinedrift_pin "
        f"{__version__} and Pinocchio {pin.__version__}, using a rigid-body model of "
        f"{plant.robot.mass:.3g} kg with {len(plant.coordinates)} coordinates and "
        f"{len(plant.inputs)} inputs.",
        case.framing.methods,
        _smoothing(record.filter) if record.filter else "",
        f"The model was fitted to {len(case.fit.markers)} markers by least squares, with an RMS "
        f"error of {1000 * case.fit.rms():.1f} mm."
        if case.fit
        else "",
        _inputs(case),
        "At each sample the acceleration was split into the drift (gravity, velocity terms, "
        "passive forces and prescribed motion) and the increment of each input, with all "
        "constraints enforced.",
        *(stage.methods() for stage in stages),
        case.framing.unreliable.reason if case.framing.unreliable else "",
    ]
    return " ".join(filter(None, sentences))


def _smoothing(smoothing: Filter) -> str:
    method = smoothing.method.removeprefix("markers: ")
    cutoffs = " and ".join(f"{x:.3g}" for x in smoothing.cutoffs)
    if not cutoffs:
        return f"The data were differentiated without smoothing ({method})."
    return (
        f"The {'markers' if smoothing.groups else 'data'} were low-pass filtered at {cutoffs} Hz "
        f"({method})."
    )


def _inputs(case: Case) -> str:
    recovery = case.motion.provenance.inverse_dynamics
    if recovery is None:
        return "The inputs were those given with the motion." if case.plant.inputs else ""
    if not recovery.nullity:
        return "The inputs were found by inverse dynamics."
    rule = _ALLOCATIONS.get(str(recovery.allocation), "the least weighted sum of squares")
    return (
        f"The inputs were found by inverse dynamics; where the motion does not fix them, by {rule}."
    )
