"""Fit a plant to logs with measured torques."""

from collections.abc import Sequence
from typing import get_args

import numpy as np

from ..core.arrays import norm
from ..core.choices import Fitted
from ..core.errors import AffineDriftError, listed, located, unknown_name
from ..core.result import Columns
from ..motion.motion import Motion, checked_motion
from ..plant.plant import Plant, checked_plant
from .causes import likely_causes, payload_links
from .checks import (
    is_clearly_less,
    warn_of_a_poor_fit,
    warn_of_poor_excitation,
    warn_of_scale,
    warn_of_worse_joints,
)
from .equations import (
    Equations,
    Excerpt,
    body_columns,
    equations_of,
    fitted_shafts,
    joint_columns,
    rms,
    trusted_excerpt,
)
from .fitting import Estimate, Problem
from .parameters import Block, BodyBlock, JointBlock, PayloadBlock
from .result import Identification

_KINDS = get_args(Fitted)
# The kind of parameter that each joint term is fitted as.
_KIND_OF_TERM = {
    "armature": "armature",
    "damping": "friction",
    "friction": "friction",
    "offset": "offsets",
}
# How wrong a model's bodies may be, as a share of their mass and size, if they were guessed, taken
# from CAD or measured.
_BODY_SPREADS = (0.3, 0.03, 0.003)
_FITTED_SHARE = 0.75  # of each log, where none is held out
_FRICTION_VELOCITIES = (1e-3, 1e-2, 5e-2)  # rad/s. Noisy velocities make a sharp reversal chatter.
_FEWEST_SAMPLES = 20
# In setting the spreads of the joint terms, an unloaded joint counts as bearing this share of the
# largest torque, and one that stands still as having this RMS rate or acceleration.
_LEAST_TORQUE = 0.05
_LEAST_MOTION = 0.3


def identify(
    plant: Plant,
    motions: Motion | Sequence[Motion],
    held_out: Motion | Sequence[Motion] = (),
    *,
    fit: Fitted | Sequence[Fitted] | None = None,
    payload_on: str | None = None,
) -> Identification:
    """Find the physical parameters, near the given ones, that minimise the torque error.

    That error is M a + h - B u.

    Args:
        plant: From `load`.
        motions: Logs with measured torques.
        held_out: Logs to judge the fit on. By default the last quarter of each of `motions` is held
            out.
        fit: Any of "inertias", "payload", "armature", "friction" and "offsets". By default they are
            all fitted, but a payload only if it explains much of the mismatch.
        payload_on: The link that carries a payload. By default it is the end that suits the data
            best.

    Returns:
        The fitted plant, each joint's error before and after, the parameters and the likeliest
        causes. If the fit does no better on the held-out data, the plant is the given one.
    """
    logs = _checked_logs(motions, plant)
    held_out_logs = _checked_logs(held_out, plant)
    kinds = [fit] if isinstance(fit, str) else fit
    return identified(checked_plant(plant), logs, held_out_logs, kinds, payload_on)


def _checked_logs(given: object, plant: Plant) -> list[Motion]:
    motions = given if isinstance(given, list | tuple) else [given]
    return [checked_motion(motion, plant) for motion in motions]


def identified(
    plant: Plant,
    logs: Sequence[Motion],
    held_out: Sequence[Motion],
    fit: Sequence[Fitted] | None,
    payload_on: str | None,
) -> Identification:
    """Do the work of `identify`, on a plant and motions that are already known to be such."""
    _check_choices(plant, fit, payload_on)
    training, testing = _training_and_testing(logs, held_out)
    kinds = _KINDS if fit is None else fit
    start = _with_best_friction_velocity(plant, training) if "friction" in kinds else plant
    equations = equations_of(start, training)
    problem = Problem.weighted(equations)

    links = [payload_on] if payload_on else payload_links(plant)
    causes = likely_causes(start, problem, links)
    carriers = [cause.link for cause in causes if cause.mass > 0]
    payload = None
    if "payload" in kinds and (fit is not None or payload_on or carriers):
        link = carriers[0] if carriers else links[0]
        payload = _payload_block(start, problem, link)

    estimate = _best_estimate(start, kinds, equations, problem, payload)
    fitted = Plant(estimate.applied(start.description))
    before = equations_of(plant, testing)
    after = equations_of(fitted, testing)
    parameters = estimate.parameters()
    is_kept = not is_clearly_less(after.error * plant.tree.step, before.error * plant.tree.step)
    if is_kept:
        fitted = Plant(plant.description)
        after = before
        parameters = _as_given(parameters)
    else:
        warn_of_poor_excitation(start, training, equations, estimate)
        warn_of_worse_joints(fitted, testing, before, after)
    # A wrong scale explains a poor fit, so only the first of the two is reported.
    is_sound = not (warn_of_scale(plant, equations) or warn_of_a_poor_fit(plant, after))
    return Identification(
        plant=fitted,
        before=before,
        after=after,
        parameters=parameters,
        mismatches=causes if is_sound and not is_kept else [],
        is_sound=is_sound,
        is_kept=is_kept,
    )


def _as_given(parameters: Columns) -> Columns:
    """Return the table of a fit that was not taken, in which every value stays as it was."""
    columns = dict(parameters)
    columns["fitted"] = columns["given"]
    columns["determined"] = np.zeros_like(columns["determined"])
    return list(columns.items())


def _check_choices(plant: Plant, fit: Sequence[Fitted] | None, payload_on: str | None) -> None:
    """Refuse an unknown kind of parameter, and a payload's link that is wrong or of no use."""
    for kind in fit or ():
        if kind not in _KINDS:
            raise unknown_name("kind of parameter", kind, _KINDS)
    if payload_on is None:
        return
    moving_links = [link for link in plant.robot.links if plant.tree.carrier(link)]
    if payload_on not in moving_links:
        raise unknown_name("moving link", payload_on, moving_links)
    if fit is not None and "payload" not in fit:
        raise AffineDriftError(
            "--payload-on would have no effect, since no payload is fitted. Add it to --fit."
        )


def check_for_torques(log: Motion) -> None:
    """Refuse a log in which no control input was measured."""
    plant = log.plant
    if (log.is_measured & plant.is_control).any():
        return
    present = list(plant.positions)
    if log.provenance.measured:
        present += [f"{name}_vel" for name in log.provenance.measured.velocities]
    needed = [plant.input_heading(name) for name in plant.inputs]
    raise AffineDriftError(
        "there are no measured torques, so there is nothing to fit to. The log has: "
        f"{listed(present)}. It needs: {listed(needed)}. Map other names with --columns."
    )


def _training_and_testing(
    logs: Sequence[Motion],
    held_out: Sequence[Motion],
) -> tuple[list[Excerpt], list[Excerpt]]:
    """Check the logs, and return the samples to fit to and those to judge the fit on."""
    if not logs:
        raise AffineDriftError("Give at least one log to fit to.")
    every_log = [*logs, *held_out]
    for number, log in enumerate(every_log, start=1):
        with located(f"Log {number}"):
            check_for_torques(log)
    excerpts = [trusted_excerpt(log) for log in every_log]
    if any(len(excerpt.rows) < _FEWEST_SAMPLES for excerpt in excerpts):
        raise AffineDriftError(
            f"A log has fewer than {_FEWEST_SAMPLES} usable samples. Give longer ones."
        )
    if held_out:
        return excerpts[: len(logs)], excerpts[len(logs) :]
    training = []
    testing = []
    for log, rows in excerpts:
        cut = int(_FITTED_SHARE * len(rows))
        training.append(Excerpt(log, rows[:cut]))
        testing.append(Excerpt(log, rows[cut:]))
    return training, testing


def _with_best_friction_velocity(plant: Plant, excerpts: Sequence[Excerpt]) -> Plant:
    """Return the plant with the sharpness of friction's reversal that suits the logs best.

    One that was changed from its default is kept.
    """
    if "friction_velocity" in plant.spec.as_table():
        return plant
    thinned = [Excerpt(log, rows[::4]) for log, rows in excerpts]

    def misfit(candidate: Plant) -> float:
        equations = equations_of(candidate, thinned)
        errors = equations.error.ravel()
        regressor = equations.regressor.reshape(len(errors), -1)
        return Problem(regressor, errors).least_misfit()

    candidates = [plant.changed(friction_velocity=value) for value in _FRICTION_VELOCITIES]
    return min(candidates, key=misfit)


def _payload_block(plant: Plant, problem: Problem, link: str) -> Block:
    """Return a payload that starts from a linear fit of its body, with friction and offsets."""
    of_body = body_columns(plant.tree.carrier(link))
    of_joints = joint_columns(plant, "damping", "friction", "offset")
    change = problem.best_change(np.r_[of_body, of_joints])
    return PayloadBlock(plant, link, guess=change[of_body])


def _body_blocks(plant: Plant, spread: float) -> list[Block]:
    """Return a block for each moving body that has mass."""
    blocks = [BodyBlock(plant, body, spread) for body in range(1, plant.tree.model.njoints)]
    return [block for block in blocks if block.mass]


def _joint_blocks(plant: Plant, kinds: Sequence[str], equations: Equations) -> list[Block]:
    """Return a block for each joint term that is fitted.

    At its spread, a term would carry about the joint's whole torque.
    """
    torques = np.sqrt(np.mean(equations.measured**2 + equations.error**2, axis=0))
    torques = np.maximum(torques, _LEAST_TORQUE * torques.max())
    blocks: list[Block] = []
    for term, kind in _KIND_OF_TERM.items():
        if kind in kinds and (shafts := fitted_shafts(plant, term)):
            rows = np.array([[shaft.row for shaft in shafts]])
            moved = plant.tree.map.at(plant.tree.coordinates.neutral()[None]).reduced(rows)[0] != 0
            own_torques = np.max(moved * torques, axis=1, initial=torques.min())
            regressor = equations.regressor[:, :, joint_columns(plant, term)]
            unit_torques = np.maximum(rms(norm(regressor.mT)), _LEAST_MOTION)
            blocks.append(JointBlock(plant, term, spreads=own_torques / unit_torques))
    return blocks


def _best_estimate(
    plant: Plant,
    kinds: Sequence[str],
    equations: Equations,
    problem: Problem,
    payload: Block | None,
) -> Estimate:
    """Fit the payload, if there is one, and the other `kinds` of parameter."""
    payloads = [payload] if payload else []
    joints = _joint_blocks(plant, kinds, equations)
    # A payload and the links can stand in for each other, so with both, the logs also choose how
    # far the links are trusted.
    fits_bodies = "inertias" in kinds
    spreads = _BODY_SPREADS if payload and fits_bodies else _BODY_SPREADS[:1]
    estimates = []
    for spread in spreads:
        bodies = _body_blocks(plant, spread) if fits_bodies else []
        blocks = payloads + bodies + joints
        if not blocks:
            raise AffineDriftError(f"There is nothing to fit. Choose from: {listed(_KINDS)}.")
        estimates.append(Estimate(problem, blocks))
    return max(estimates, key=lambda estimate: estimate.evidence)
