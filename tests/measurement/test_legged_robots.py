"""A quadruped's trot, simulated in MuJoCo with its soft contact, and analysed with one plant."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import affinedrift_pin as ad
from tests.grounded import LEGS, STANDING, STANDING_HEIGHT, G, quadruped, quadruped_urdf
from tests.references import position, with_warnings

pytestmark = pytest.mark.filterwarnings("ignore::affinedrift_pin.AffineDriftWarning")
WEIGHT, RADIUS = 10 * G, 0.015


def leg_angles(time, phase):
    """For a foot that goes back along the ground, and forwards through the air."""
    cycle = 2 * np.pi * (time / 0.4 + phase)
    size = min(time / 0.5, 1.0)
    x, z = -0.03 * size * np.cos(cycle), STANDING_HEIGHT - 0.05 * size * max(np.sin(cycle), 0)
    bend = np.arccos(np.hypot(x, z) / 0.4)
    return 0.0, bend - np.arctan2(x, z), -2 * bend


@pytest.fixture(scope="module")
def trot():
    """The log, under our names, and the true vertical force on each foot."""
    mujoco = pytest.importorskip("mujoco")
    spec = mujoco.MjSpec.from_string(
        quadruped_urdf().replace("<link", '<mujoco><compiler fusestatic="false"/></mujoco><link', 1)
    )
    spec.body("trunk").add_freejoint()
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[5, 5, 1])
    for leg in LEGS:
        spec.body(f"{leg}_shank").add_geom(
            size=[RADIUS, 0, 0], pos=[0, 0, -0.2], friction=[0.8, 0, 0], mass=0
        )
    spec.option.timestep = 5e-4
    model, plant = spec.compile(), quadruped()
    data, rows, forces = mujoco.MjData(model), [], []
    data.qpos[2], data.qpos[7:] = STANDING_HEIGHT + RADIUS, leg_angles(0, 0) * 4
    for step in range(5000):
        wanted = np.ravel([leg_angles(data.time, phase) for phase in (0, 0.5, 0.5, 0)])
        data.qfrc_applied[6:] = 80 * (wanted - data.qpos[7:]) - 1.0 * data.qvel[6:]
        mujoco.mj_forward(model, data)
        mujoco.mj_rnePostConstraint(model, data)
        if step >= 2000 and step % 4 == 0:
            rows.append(
                [
                    data.time,
                    *data.qpos[[0, 1, 2, 4, 5, 6, 3]],
                    *data.qpos[7:],
                    *data.qvel,
                    *data.qfrc_applied[6:],
                ]
            )
            forces.append([data.body(f"{leg}_shank").cfrc_ext[5] for leg in LEGS])
        mujoco.mj_step(model, data)
    names = [
        "time",
        *plant.positions,
        *(f"{x}_vel" for x in plant.coordinates),
        *(f"{x}_torque" for x in plant.inputs),
    ]
    return pd.DataFrame(rows, columns=names), pd.DataFrame(forces, columns=list(LEGS))


CONTACT_COLUMNS = {
    "its contact column": lambda forces: (forces > 0).add_suffix("_contact"),
    "its force column": lambda forces: forces.add_suffix("_foot_force"),
    "its height and speed": lambda forces: forces[[]],
}


@pytest.mark.parametrize("has_torques", [True, False])
@pytest.mark.parametrize("source", CONTACT_COLUMNS)
def test_the_ground_force_of_a_trot(trot, tmp_path, source, has_torques):
    (log, forces), plant = trot, quadruped()
    kept = log if has_torques else log.drop(columns=log.filter(like="_torque").columns)
    kept.join(CONTACT_COLUMNS[source](forces)).to_csv(tmp_path / "trot.csv", index=False)
    motion = ad.read_motion(tmp_path / "trot.csv", plant, base_velocity="mujoco")
    parts = motion.decompose()
    found = pd.DataFrame({leg: parts.reaction(leg).total[:, 2] for leg in LEGS})
    assert motion.record["stances_from"]["FL"] == source
    assert np.median(np.abs(found.sum(axis=1) - forces.sum(axis=1))) < 0.03 * WEIGHT
    assert np.median(np.abs(found - forces)[forces > 0].stack().dropna()) < 0.05 * WEIGHT
    assert {"touch-down", "lift-off"} == {event.kind for event in motion.events}
    if not has_torques:
        assert np.median(np.abs(motion.u - log.filter(like="_torque").to_numpy())) < 0.2


def test_a_trots_report_and_branches(trot, tmp_path):
    (log, forces), contacts = (
        trot,
        [
            {"name": leg, "frame": f"{leg}_foot", "friction": 0.8, "point": [0, 0, RADIUS]}
            for leg in LEGS
        ],
    )
    plant = ad.load(quadruped_urdf(), floating_base=True, contact=contacts)
    motion = ad.read_motion(
        log.join((forces > 0).add_suffix("_contact")).iloc[:250], plant, base_velocity="mujoco"
    )
    results, said = with_warnings(
        ad.analyze, plant, motion, tmp_path, branches=0, skip=["authority", "sensitivity"]
    )
    total = results["ground"].query("source == 'total'").fz.to_numpy()
    assert np.median(np.abs(total - forces.sum(axis=1)[:250])) < 0.03 * WEIGHT
    assert not {"energy_open", "origins_open", "large_residual"} & set(said), said
    again = ad.read_motion(tmp_path / "motion.csv", plant)
    assert [(x.time, x.kind) for x in again.events] == [(x.time, x.kind) for x in motion.events]
    limp = ad.ztcf(plant, motion, 1.1, end=1.2)
    assert (limp.ended, limp.q[-1, 2] < motion.q[100, 2] - 0.02) == ("completed", True)
    assert min(position(plant, limp, f"{leg}_foot")[:, 2].min() for leg in LEGS) > RADIUS - 1e-6
    assert_allclose(
        ad.intervene(plant, motion, 1.1, end=1.15).q[-1, :3], motion.q[75, :3], atol=0.005
    )


def test_a_logs_branches_are_short_and_say_once_that_the_feet_are_above_the_plane(trot, tmp_path):
    options = {
        "branches": 2,
        "executor": 1,
        "skip": ["sensitivity", "origins", "energy"],
        "base_velocity": "mujoco",
    }
    trot[0].iloc[:150].to_csv(tmp_path / "trot.csv", index=False)
    with pytest.warns(ad.AffineDriftWarning) as caught:
        results = ad.analyze(quadruped(), tmp_path / "trot.csv", tmp_path / "out", **options)
    assert_allclose(results["sweep"].time - results["sweep"].start, 0.1)
    assert [x.message.code for x in caught if x.category is ad.AffineDriftWarning].count(
        "start_projected"
    ) == 1


@pytest.mark.parametrize("friction", [0.0, 0.8])
def test_feet_share_any_load_and_push_straight_down_to_stand(friction):
    feet = [{"name": leg, "frame": f"{leg}_foot", "friction": friction} for leg in LEGS]
    plant = ad.load(quadruped_urdf(), floating_base=True, contact=feet)
    q = np.tile(np.r_[0, 0, STANDING_HEIGHT, 0, 0, 0, 1, list(STANDING.values()) * 4], (60, 1))
    sizes = np.repeat([0, 1, 30], 20)[:, None]  # the last are far beyond what any ground could give
    a = sizes * np.random.default_rng(0).normal(size=(60, 18))
    found = ad.inverse_dynamics(plant, q, 0 * a, a)
    assert np.abs(found.residual).max() < 1e-8
    # Standing still, the least forces are vertical, so the knees hold the weight less the shanks'
    # own.
    knees = found.u[0, [plant.inputs.index(f"{leg}_knee") for leg in LEGS]]
    reach = 0.2 * np.sin(0.7)
    assert abs(knees.sum()) == pytest.approx(9.81 * reach * (10 - 4 * 0.2 / 2), rel=1e-6)
