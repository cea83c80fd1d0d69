"""The inputs as they were used, where their torque goes, and what they leave unexplained."""

from dataclasses import dataclass

import numpy as np

from ...affine.states import States
from ...core.arrays import Array, apply, norm
from ...core.errors import listed
from ...core.notices import warn
from ...core.result import named_columns
from ...core.thinning import Lines, Thinner
from ...description.readers.osim_muscles import RESERVES
from ...motion.motion import Motion
from ...motion.recovery import warn_of_bounds
from .chunks import Chunk, Chunks, TableWriter, labelled_rows

#: Of the RMS torque. A model that misses less than this is sound.
TOLERATED_MISS = 0.1
# The parts of a torque that overcome drift, and the sources of each.
_OVERCOME = {
    "velocity": ("velocity",),
    "gravity": ("gravity",),
    "friction": ("damping", "friction"),
    "elastic": ("elastic",),
}

_LARGE_RESERVE = 25.0  # N·m, beyond which OpenSim's guide no longer calls a reserve good


@dataclass(frozen=True, eq=False)
class ModelErrors:
    """The model's acceleration under the inputs, beside the measured one."""

    #: "model" and "measured", with a column for each coordinate.
    lines: Lines
    #: RMS by coordinate: of their difference, and of the residual (N·m or N).
    acceleration_rms: dict[str, float]
    torque_rms: dict[str, float]


@dataclass(frozen=True, eq=False)
class TorqueUses:
    """Where the inputs' load on each coordinate goes. The parts add up to "total", that load.

    So the part "residual" is the opposite of the motion's residual, which acts beside the inputs.
    """

    #: By part, with a column for each coordinate.
    lines: Lines
    #: By part, (nv,) in N·m or N.
    rms: dict[str, Array]
    #: The RMS of the residual over that of the inputs' load, over all the free coordinates.
    residual_share: float
    #: By joint or motor, the share of the samples in which its friction holds it.
    held: dict[str, float]


@dataclass(frozen=True, eq=False)
class AppliedInputs:
    """What `applied_inputs` finds."""

    lines: Lines
    #: By input: its largest size outside any unreliable span, and when (s) that comes.
    peaks: dict[str, float]
    peak_times: dict[str, float]
    uses: TorqueUses
    #: None where the inputs were found from the motion and explain all of it.
    errors: ModelErrors | None


def applied_inputs(
    samples: Chunks, write: TableWriter, is_trusted: Array, published: Array
) -> AppliedInputs:
    """Write the tables motion, inputs, torques, friction and comparison.

    Args:
        samples, write: The motion, and where its tables go.
        is_trusted: (N,): the samples that count towards the peaks.
        published: (N, nu): the inputs with any blanks. The motion that is to be read back has none.
    """
    motion = samples.motion
    plant = motion.plant
    measured = motion.provenance.measured
    can_differ = motion.has_residual or (measured and measured.inputs)
    applied = Thinner(samples.bucket)
    compared = Thinner(samples.bucket)
    used = Thinner(samples.bucket)
    squares: dict[str, Array] = {}
    held: dict[str, float] = {}
    for chunk in samples.each("Inputs"):
        inputs = named_columns(published[chunk.rows], plant.inputs)
        write("motion", list(chunk.motion.columns(motion).items()))
        write("inputs", [("time", chunk.time), *inputs.items()])
        applied.add(chunk.time, inputs)
        uses = torque_parts(chunk.motion, chunk.parts.states)
        _write_torques(chunk, uses, write)
        used.add(chunk.time, uses)
        difference = -chunk.parts["residual"]
        if can_differ:
            both = {"model": chunk.motion.a + difference, "measured": chunk.motion.a}
            rows = both | {"difference": difference}
            write("comparison", labelled_rows(chunk.time, rows, plant.coordinates))
            compared.add(chunk.time, both)
        needed = uses["total"] - uses.get("residual", 0) - uses.get("constraints", 0)
        for name, values in (uses | {"needed": needed, "difference": difference}).items():
            squares[name] = squares.get(name, 0.0) + np.square(values).sum(axis=0)
        for name, is_held in chunk.parts.held_by_friction.items():
            held[name] = held.get(name, 0.0) + is_held.sum() / len(motion.time)
    warn_of_bounds(motion)
    _warn_of_large_reserves(motion)

    rms = {name: np.sqrt(values / len(motion.time)) for name, values in squares.items()}
    needed_rms = rms.pop("needed")
    difference_rms = rms.pop("difference")
    residual_rms = rms.get("residual", 0 * needed_rms)
    errors = None
    if can_differ:
        _warn_if_the_model_misses(motion, needed_rms, residual_rms)
        errors = ModelErrors(
            compared.lines(),
            _by_name(plant.coordinates, difference_rms),
            _by_name(plant.coordinates, residual_rms),
        )
    weights = plant.tree.free_step
    inputs_size = float(norm(rms["total"] * weights))
    share = float(norm(residual_rms * weights)) / inputs_size if inputs_size else np.nan
    sizes = trusted_sizes(published, is_trusted)
    return AppliedInputs(
        lines=applied.lines(),
        peaks=_by_name(plant.inputs, sizes.max(axis=0)),
        peak_times=_by_name(plant.inputs, motion.time[sizes.argmax(axis=0)]),
        uses=TorqueUses(used.lines(), rms, share, held),
        errors=errors,
    )


def trusted_sizes(inputs: Array, is_trusted: Array) -> Array:
    """Return the sizes of inputs (N, nu), with zeros for blanks and for untrusted samples (N,)."""
    return np.asarray(np.nan_to_num(np.abs(inputs)) * is_trusted[:, None])


def _by_name(names: tuple[str, ...], values: Array) -> dict[str, float]:
    return dict(zip(names, values.tolist(), strict=True))


def torque_parts(motion: Motion, states: States) -> dict[str, Array]:
    """Return the parts (N, nv) of `TorqueUses` that a motion has. `states` are its own."""
    plant = motion.plant
    terms = states.terms(plant)
    needed = {"inertial": apply(plant.tree.mass_matrices(motion.q), motion.a)}
    for name, sources in _OVERCOME.items():
        present = [plant.source_index[one] for one in sources if one in plant.drift_sources]
        if present:
            needed[name] = -terms.drift_loads[:, present].sum(axis=1)
    if motion.has_residual and states.residual is not None:
        needed["residual"] = -states.residual
    total = apply(terms.unit_loads.mT, states.with_activation_as_input(plant).u)
    if plant.constraints.count or plant.prescribed or motion.ground:
        needed["constraints"] = total - sum(needed.values())
    return needed | {"total": total}


def _write_torques(chunk: Chunk, parts: dict[str, Array], write: TableWriter) -> None:
    """Write the tables torques and friction."""
    coordinates = chunk.motion.plant.coordinates
    residual = chunk.parts.states.residual
    none = np.zeros_like(parts["total"])
    rows = {name: parts.get(name, none) for name in ("inertial", "velocity", "gravity")}
    rows["passive"] = parts.get("elastic", none) + parts.get("friction", none)
    rows["residual"] = none if residual is None else residual
    write("torques", labelled_rows(chunk.time, rows, coordinates))
    if "friction" in parts:
        columns = named_columns(parts["friction"], coordinates)
        write("friction", [("time", chunk.time), *columns.items()])


def _warn_if_the_model_misses(motion: Motion, needed: Array, missing: Array) -> None:
    """Judge measured torques, by the RMS (nv,) of what the motion needs and of what they leave."""
    plant = motion.plant
    weights = plant.tree.free_step
    is_close = norm(missing * weights) <= TOLERATED_MISS * norm(needed * weights) + 1e-9
    if is_close or not motion.has_measured_controls:
        return
    worst = int(np.argmax(missing * weights))
    joint = plant.coordinates[worst]
    unit = "N" if plant.tree.coordinates.is_length[worst] else "N·m"
    warn(
        "model_misses",
        f"The model's torque differs from the measured one, by {missing[worst]:.3g} {unit} RMS at "
        f"'{joint}', where the model needs {needed[worst]:.3g}. That is the source 'residual'. The "
        "log cannot tell a push from an error of the model, which 'affinedrift identify' mends.",
        joint=joint,
        rms=float(missing[worst]),
    )


def _warn_of_large_reserves(motion: Motion) -> None:
    """Name the joints at which the muscles fall well short of what the motion needs."""
    plant = motion.plant
    reserves = plant.groups.get(RESERVES, ()) if plant.fitted_muscles else ()
    peaks = np.abs(motion.u[:, plant.input_indices(reserves)]).max(axis=0)
    if large := [name for name, peak in zip(reserves, peaks, strict=True) if peak > _LARGE_RESERVE]:
        message = (
            f"The muscles cannot give the moments at {listed(large)}, where reserves supply up to "
            f"{peaks.max():.0f} N·m. Check that the model is scaled to this person, and the loads."
        )
        warn("large_reserves", message, joints=large, reserve=float(peaks.max()))
