"""The inputs as they were used, and how far they and the model are from explaining the motion."""

from dataclasses import dataclass, replace

import numpy as np

from ...affine.decomposition import Decomposition
from ...affine.inputs.inverse import TORQUE_PARTS, solve_inputs
from ...core.arrays import Array, norm
from ...core.notices import warn
from ...core.result import named_columns
from ...core.thinning import Lines, Thinner
from ...motion.motion import Motion
from ...motion.recovery import warn_of_bounds
from .chunks import Chunk, Chunks, TableWriter, labelled_rows

_TOLERATED = 0.1  # of the RMS of the torque that the motion needs


@dataclass(frozen=True, eq=False)
class ModelErrors:
    """The model's acceleration under the inputs, beside the measured one."""

    #: "model" and "measured", with a column for each coordinate.
    lines: Lines
    #: RMS by coordinate: of their difference, and of the torque (N·m or N) that the motion needs
    #: and the inputs do not give.
    acceleration_rms: dict[str, float]
    torque_rms: dict[str, float]


@dataclass(frozen=True, eq=False)
class AppliedInputs:
    """What `applied_inputs` finds."""

    lines: Lines
    #: By input: its largest size outside any unreliable span, and when (s) that comes.
    peaks: dict[str, float]
    peak_times: dict[str, float]
    #: None where the inputs were found from the motion and explain all of it.
    errors: ModelErrors | None


def applied_inputs(samples: Chunks, write: TableWriter, is_trusted: Array) -> AppliedInputs:
    """Write the tables motion, inputs, torques and comparison.

    Args:
        samples, write: The motion, and where its tables go.
        is_trusted: (N,): the samples that count towards the peaks.
    """
    motion = samples.motion
    plant = motion.plant
    record = motion.provenance
    has_residual = record.inverse_dynamics and record.inverse_dynamics.peak_residual
    can_differ = has_residual or (record.measured and record.measured.inputs)
    applied = Thinner(samples.bucket)
    compared = Thinner(samples.bucket)
    # By coordinate, the sums of the squares of: the model's acceleration less the measured one, the
    # torque that is needed, and the torque that is missing.
    squares = np.zeros((3, len(plant.coordinates)))
    for chunk in samples.each("Inputs"):
        inputs = named_columns(chunk.motion.u, plant.inputs)
        write("motion", list(chunk.motion.columns(motion).items()))
        write("inputs", [("time", chunk.time), *inputs.items()])
        applied.add(chunk.time, inputs)
        torques = _torque_parts(chunk)
        write("torques", labelled_rows(chunk.time, torques, plant.coordinates))
        if can_differ:
            both = {"model": _model_acceleration(chunk.parts), "measured": chunk.motion.a}
            difference = both["model"] - both["measured"]
            write(
                "comparison",
                labelled_rows(chunk.time, both | {"difference": difference}, plant.coordinates),
            )
            compared.add(chunk.time, both)
            missing = torques.pop("residual")
            needed = np.sum(list(torques.values()), axis=0)
            squares += np.square([difference, needed, missing]).sum(axis=1)
    warn_of_bounds(motion)

    errors = None
    if can_differ:
        difference_rms, needed_rms, missing_rms = np.sqrt(squares / len(motion.time))
        _warn_if_the_model_misses(motion, needed_rms, missing_rms)
        errors = ModelErrors(
            compared.lines(),
            _by_name(plant.coordinates, difference_rms),
            _by_name(plant.coordinates, missing_rms),
        )
    sizes = np.abs(motion.u) * is_trusted[:, None]
    return AppliedInputs(
        lines=applied.lines(),
        peaks=_by_name(plant.inputs, sizes.max(axis=0)),
        peak_times=_by_name(plant.inputs, motion.time[sizes.argmax(axis=0)]),
        errors=errors,
    )


def _by_name(names: tuple[str, ...], values: Array) -> dict[str, float]:
    return dict(zip(names, values.tolist(), strict=True))


def _torque_parts(chunk: Chunk) -> dict[str, Array]:
    """Return the parts (N, nv) of the torque that the motion needs, and what its inputs leave."""
    plant = chunk.motion.plant
    states = replace(chunk.motion.states_for_inverse_dynamics(), first=chunk.rows.start)
    none_unknown = np.zeros(len(plant.inputs), dtype=bool)
    found = solve_inputs(plant, states, chunk.motion.a, "min-norm", none_unknown)
    return {name: getattr(found, name) for name in TORQUE_PARTS}


def _model_acceleration(parts: Decomposition) -> Array:
    """Return the total (N, nv) without the residual, which would close the gap by definition."""
    if "residual" in parts.plant.drift_sources:
        return np.asarray(parts.total - parts["residual"])
    return parts.total


def _warn_if_the_model_misses(motion: Motion, needed: Array, missing: Array) -> None:
    """Judge measured torques, by the RMS (nv,) of what the motion needs and of what they leave."""
    plant = motion.plant
    measured = motion.provenance.measured
    if measured is None or not set(plant.controls) & set(measured.inputs):
        return
    weights = plant.tree.free_step
    if norm(missing * weights) <= _TOLERATED * norm(needed * weights) + 1e-9:
        return
    worst = int(np.argmax(missing * weights))
    joint = plant.coordinates[worst]
    unit = "N" if plant.tree.coordinates.is_length[worst] else "N·m"
    warn(
        "model_misses",
        f"The model's torque differs from the measured one, by {missing[worst]:.3g} {unit} RMS at "
        f"'{joint}', where the model needs {needed[worst]:.3g}. The split is of the model's "
        "acceleration under the measured torques. To find the cause and mend the model, run "
        "'affinedrift identify'.",
        joint=joint,
        rms=float(missing[worst]),
    )
