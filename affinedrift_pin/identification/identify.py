"""Fit a plant to logs with measured torques."""

from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

import numpy as np

from ..core.arrays import Array, norm
from ..core.choices import Fitted
from ..core.errors import AffineDriftError, listed, located, unknown_name
from ..motion.motion import Motion, checked_motion
from ..plant.plant import Plant, checked_plant
from .causes import likely_causes, payload_links
from .checks import warn_of_a_poor_fit, warn_of_poor_excitation, warn_of_scale
from .equations import Equations, equations_of, fitted_joints, measured_inputs, trusted_rows
from .fitting import Estimate, Problem
from .parameters import BODY_SPREADS, Block, BodyBlock, JointBlock, PayloadBlock, joint_columns
from .result import Identification

_TERMS = {"armature": ("armature",), "friction": ("damping", "friction"), "offsets": ("offset",)}
_FITTED_SHARE = 0.75  # of each log, where none is held out
_FRICTION_VELOCITIES = (1e-3, 1e-2, 5e-2)  # rad/s. Noisy velocities make a sharp reversal chatter.
_FEWEST_SAMPLES = 20


def identify(
    plant: Plant,
    motions: Motion | Sequence[Motion],
    held_out: Motion | Sequence[Motion] = (),
    *,
    fit: Fitted | Sequence[Fitted] | None = None,
    payload_on: str | None = None,
) -> Identification:
    """Find the physical parameters, near the given ones, that minimise the torque error M a + h - B
    u.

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
        causes.
    """
    logs = [
        [
            checked_motion(motion, plant)
            for motion in (given if isinstance(given, list | tuple) else [given])
        ]
        for given in (motions, held_out)
    ]
    return identified(
        checked_plant(plant), logs[0], logs[1], [fit] if isinstance(fit, str) else fit, payload_on
    )


def identified(
    plant: Plant,
    logs: Sequence[Motion],
    held_out: Sequence[Motion],
    fit: Sequence[Fitted] | None,
    payload_on: str | None,
) -> Identification:
    for name in set(fit or ()) - set(get_args(Fitted)):
        raise unknown_name("kind of parameter", name, get_args(Fitted))
    if payload_on is not None and (
        payload_on not in plant.robot.links or not plant.tree.carrier(payload_on)
    ):
        raise unknown_name("moving link", payload_on, filter(plant.tree.carrier, plant.robot.links))
    if payload_on is not None and fit is not None and "payload" not in fit:
        raise AffineDriftError(
            "--payload-on would have no effect, since no payload is fitted. Add it to --fit."
        )
    if not logs:
        raise AffineDriftError("Give at least one log to fit to.")
    for number, log in enumerate([*logs, *held_out], start=1):
        with located(f"Log {number}"):
            check_for_torques(log)
    seen, unseen = _split(logs, held_out)
    fitted = get_args(Fitted) if fit is None else fit
    start = _with_best_friction_velocity(plant, seen) if "friction" in fitted else plant
    equations = _equations(start, seen)
    problem = Problem.of(equations)
    links = [payload_on] if payload_on else payload_links(plant)
    causes = likely_causes(start, problem, links)
    carriers = [cause.link for cause in causes if cause.mass > 0]
    wants_payload = "payload" in fitted and (fit is not None or payload_on or carriers)
    payloads = [_payload(start, problem, [*carriers, *links][0])] if wants_payload else []
    # A payload and the links can stand in for each other, so the logs also choose how far the links
    # are trusted.
    spreads = BODY_SPREADS if payloads and "inertias" in fitted else BODY_SPREADS[:1]
    estimates = (
        Estimate(problem, _blocks(start, fitted, equations, payloads, spread)) for spread in spreads
    )
    estimate = max(estimates, key=lambda item: item.evidence)
    warn_of_poor_excitation(start, seen, equations, estimate)
    result = Plant(estimate.applied(start.description))
    after = _equations(result, unseen)
    is_sound = not (warn_of_scale(plant, equations) or warn_of_a_poor_fit(plant, after))
    return Identification(
        result,
        _equations(plant, unseen),
        after,
        estimate.parameters(),
        causes if is_sound else [],
        is_sound,
    )


def check_for_torques(log: Motion) -> None:
    plant = log.plant
    measured = log.provenance.measured
    if not (measured_inputs(log) & plant.is_control).any():
        rates = [f"{name}_vel" for name in measured.velocities] if measured else []
        raise AffineDriftError(
            "there are no measured torques, so there is nothing to fit to. The log has: "
            f"{listed([*plant.positions, *rates])}. It needs: "
            f"{listed(f'{name}_torque' for name in plant.inputs)}. Map other names with --columns."
        )


#: Logs, each with the rows to use.
Chosen = list[tuple[Motion, Array]]


def _split(logs: Sequence[Motion], held_out: Sequence[Motion]) -> tuple[Chosen, Chosen]:
    seen, unseen = ([(log, trusted_rows(log)) for log in given] for given in (logs, held_out))
    if min(len(rows) for _, rows in (*seen, *unseen)) < _FEWEST_SAMPLES:
        raise AffineDriftError(
            f"A log has fewer than {_FEWEST_SAMPLES} usable samples. Give longer ones."
        )
    if unseen:
        return seen, unseen
    cuts = [(log, np.split(rows, [int(_FITTED_SHARE * len(rows))])) for log, rows in seen]
    return [(log, rows[0]) for log, rows in cuts], [(log, rows[1]) for log, rows in cuts]


def _equations(plant: Plant, chosen: Chosen) -> Equations:
    return Equations.joined(
        [equations_of(replace(log, plant=plant), rows, k) for k, (log, rows) in enumerate(chosen)]
    )


def _with_best_friction_velocity(plant: Plant, seen: Chosen) -> Plant:
    """Unless it was changed from its default, the sharpness of friction's reversal that suits the
    logs.
    """
    if "friction_velocity" in plant.spec.as_table():
        return plant
    few = [(log, rows[::4]) for log, rows in seen]

    def misfit(other: Plant) -> float:
        equations = _equations(other, few)
        slopes = equations.regressor.reshape(-1, equations.regressor.shape[2])
        problem = Problem(slopes, equations.error.ravel())
        return problem.misfit(problem.best_change(np.arange(slopes.shape[1])))

    return min(
        (plant.changed(friction_velocity=value) for value in _FRICTION_VELOCITIES), key=misfit
    )


def _payload(plant: Plant, problem: Problem, link: str) -> Block:
    own = 10 * (plant.tree.carrier(link) - 1) + np.arange(10)
    others = [joint_columns(plant, term) for term in ("damping", "friction", "offset")]
    return PayloadBlock(plant, link, problem.best_change(np.concatenate([own, *others]))[own])


def _blocks(
    plant: Plant,
    fitted: Sequence[str],
    equations: Equations,
    payloads: Sequence[Block],
    spread: float,
) -> list[Block]:
    blocks = list(payloads)
    if "inertias" in fitted:
        bodies = (BodyBlock(plant, body, spread) for body in range(1, plant.tree.model.njoints))
        blocks += [body for body in bodies if body.mass]
    joints = plant.tree.coordinates.indices(fitted_joints(plant))
    torques = np.sqrt(np.mean(equations.measured**2 + equations.error**2, axis=0))
    torques = np.maximum(torques, 0.05 * torques.max())[joints]
    for term in (
        term for name, terms in _TERMS.items() if name in fitted and joints for term in terms
    ):
        # At its spread, a term would carry about the joint's whole torque. A joint that stands
        # still counts as slow.
        sizes = np.sqrt(
            np.mean(norm(equations.regressor[:, :, joint_columns(plant, term)].mT) ** 2, axis=0)
        )
        blocks.append(JointBlock(plant, term, torques / np.maximum(sizes, 0.3)))
    if not blocks:
        raise AffineDriftError(f"There is nothing to fit. Choose from: {listed(get_args(Fitted))}.")
    return blocks
