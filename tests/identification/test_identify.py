"""Identification, on a real pendulum and on simulated logs with planted faults."""

import re
import runpy
import warnings

import numpy as np
import pytest
import tomli_w
from numpy.testing import assert_allclose

import affinedrift_pin as ad
from tests.mechanisms import four_bar, joint, link, random_tree, write_urdf
from tests.references import with_warnings

PENDULUM_COLUMNS = {
    "Joint1": "pos_meas1",
    "Joint1_vel": "vel_meas1",
    "Joint1_torque": "tau_meas1",
    "Joint2": "pos_meas2",
    "Joint2_vel": "vel_meas2",
    "Joint2_torque": "tau_meas2",
}
FRICTION = {f"j{k}": 0.4 + 0.1 * k for k in range(7)}


def simulated_log(plant, true, seed):
    """Noisy readings of a rich motion, with the torques that the `true` plant needs for it."""
    rng = np.random.default_rng(seed)
    time = np.arange(0, 12, 0.005)
    shape = 4, len(plant.coordinates)
    rates = rng.uniform(0.5, 4, shape)
    phases = rng.uniform(0, 6, shape)

    def derivative(order):
        """Of the sum of four sines at each joint."""
        angles = time[:, None, None] * rates + phases + order * np.pi / 2
        return 0.5 * (np.sin(angles) * rates**order).sum(axis=1)

    q, v, a = map(derivative, range(3))
    u = ad.inverse_dynamics(true, q, v, a).u
    q = q + rng.normal(0, 2e-5, q.shape)
    u = u + rng.normal(0, 0.1, u.shape)
    log, _ = with_warnings(ad.make_motion, plant, time, q, u=u)
    return log


@pytest.fixture(scope="module")
def arm(tmp_path_factory):
    return random_tree(
        tmp_path_factory.mktemp("arm"),
        np.random.default_rng(0),
        7,
        ("revolute",),
        chain=True,
        passive=False,
    )


def test_a_planted_payload_and_friction_are_named_and_recovered(arm, tmp_path):
    plant = ad.load(arm)
    payload = {"frame": "tip", "mass": 1.0, "xyz": (0.02, 0, 0.05)}
    true = ad.load(arm, payload=[payload], friction=FRICTION)
    unseen = simulated_log(plant, true, 2)
    found = ad.identify(plant, simulated_log(plant, true, 1), unseen)
    needed = ad.inverse_dynamics(true, unseen.q, unseen.v, unseen.a).u
    noise = (needed - unseen.u)[100:-100].std(axis=0)
    fitted = found.to_dataframe().set_index("parameter")
    assert found.causes[:2] == ("payload", "friction")
    assert fitted.fitted["payload.mass"] == pytest.approx(1, rel=0.05)
    friction = {name: fitted.fitted[f"{name}.friction"] for name in FRICTION}
    assert friction == pytest.approx(FRICTION, rel=0.1)
    assert (found.errors().after < 1.1 * noise).all()
    # The first link only turns about one axis, so its mass says nothing.
    assert not fitted.determined["l0.mass"]
    assert fitted.determined["j3.friction"]
    assert fitted.fitted["l0.mass"] == pytest.approx(fitted.given["l0.mass"], rel=0.05)
    found.plant.save(tmp_path / "fitted.toml")
    state = np.random.default_rng(0).normal(size=(3, 7))
    saved = ad.load(tmp_path / "fitted.toml")
    assert_allclose(
        ad.inverse_dynamics(found.plant, *state).u, ad.inverse_dynamics(saved, *state).u
    )


@pytest.mark.parametrize(
    ("keys", "cause", "fit", "name", "value"),
    [
        ({"payload": [{"frame": "l6", "mass": 0.5}]}, "payload", "payload", "payload.mass", 0.5),
        (
            {"armature": dict.fromkeys(FRICTION, 0.3)},
            "rotor inertia",
            "armature",
            "j4.armature",
            0.3,
        ),
        ({"offset": {"j2": -2.0}}, "offset", "offsets", "j2.offset", -2.0),
        ({"damping": {"j1": 1.5}}, "friction", "friction", "j1.damping", 1.5),
    ],
)
def test_each_simple_cause_is_named_and_can_be_fitted_alone(arm, keys, cause, fit, name, value):
    plant = ad.load(arm)
    found = ad.identify(plant, simulated_log(plant, ad.load(arm, **keys), 3), fit=fit)
    row = found.to_dataframe().set_index("parameter").loc[name]
    assert found.causes[0] == cause
    assert row.fitted == pytest.approx(value, rel=0.03)
    assert abs(row.fitted - value) < 5 * row.standard_error


@pytest.mark.filterwarnings("ignore::affinedrift_pin.AffineDriftWarning")
@pytest.mark.parametrize("kind", ["loop", "mimic", "prescribed"])
def test_loops_mimics_and_prescribed_joints(tmp_path, kind):
    def make(**keys):
        if kind == "loop":
            return four_bar(tmp_path, tilt=(1.2, 0, 0), passive=["coupler", "rocker"], **keys)
        follows = '<mimic joint="crank" multiplier="-2"/>' if kind == "mimic" else ""
        parts = [
            link("base"),
            link("a", 1, (0.3, 0, 0)),
            link("b", 1, (0.2, 0, 0)),
            joint("crank", "revolute", "base", "a", axis=(0, 1, 0)),
        ]
        path = write_urdf(
            tmp_path,
            *parts,
            joint("other", "revolute", "a", "b", (0.5, 0, 0), axis=(0, 1, 0), extra=follows),
        )
        return ad.load(path, prescribed=["other"] if kind == "prescribed" else [], **keys)

    plant = make()
    true = make(damping={"crank": 0.7})
    time = np.linspace(0, 4, 401)
    q = plant.constraints.assembled(1)[0] if kind == "loop" else np.zeros(len(plant.positions))
    driven = np.sin(2 * time)[:, None] if kind == "prescribed" else None
    torque = 4 * np.sin(3 * time)[:, None]
    log = ad.simulate(true, q, 0 * q, time, torque, prescribed=driven, tolerance=1e-8)
    found = ad.identify(plant, log)
    assert found.causes[0] == "friction"
    assert found.errors().after.max() < 0.02 * found.errors().before.max()


@pytest.mark.parametrize(
    ("factors", "words"), [([1, -1, 1, 1, 1, 1, 1], "opposite sign.*j1"), ([3] * 7, "3 times")]
)
def test_a_wrong_sign_or_scale_is_named_and_no_cause_is(arm, factors, words):
    plant = ad.load(arm)
    log = simulated_log(plant, plant, 4)
    wrong = with_warnings(ad.make_motion, plant, log.time, log.q, log.v, log.a, log.u * factors)[0]
    found, said = with_warnings(ad.identify, plant, wrong, fit="friction")
    assert found.causes == ()
    assert re.search(words, str(said["torque_scale"]))


def test_a_log_without_torques_is_refused_with_what_it_needs(reach):
    plant, motion = reach
    with pytest.raises(
        ad.AffineDriftError, match=r"has: shoulder, elbow.*needs: shoulder_torque, elbow_torque"
    ):
        ad.identify(plant, ad.make_motion(plant, motion.time, motion.q))


@pytest.mark.filterwarnings("ignore::affinedrift_pin.AffineDriftWarning")
def test_the_real_pendulum(shared, tmp_path, command):
    folder = shared / "reference/double_pendulum"
    urdf = folder / "double_pendulum.urdf"
    runs = [folder / f"trajectory_{number}.csv" for number in ("00", "01", "04", "11")]
    (tmp_path / "map.toml").write_text(tomli_w.dumps({"format": 1, "columns": PENDULUM_COLUMNS}))
    flags = ("--columns", tmp_path / "map.toml", "--lowpass", 10, "--no-open")
    status, _, said = command(
        "identify", urdf, *runs[:3], "--held-out", runs[3], "--out", tmp_path / "fit", *flags
    )
    assert status == 0
    assert "poorly" not in said

    def error(plant):
        log = ad.read_motion(runs[3], plant, columns=PENDULUM_COLUMNS, lowpass=10)
        needed = ad.inverse_dynamics(plant, log.q, log.v, log.a).u
        return np.sqrt(np.mean((needed - log.u)[100:-100] ** 2))

    given = ad.load(urdf)
    fitted = ad.load(tmp_path / "fit/identified.toml")
    assert error(given) == pytest.approx(1.017, rel=0.03)
    assert error(fitted) <= 0.25
    for body in fitted.robot.links.values():
        least, middle, greatest = np.linalg.eigvalsh(body.inertia)
        assert least >= 0 and least + middle >= greatest
    one_run = ad.read_motion(runs[0], given, columns=PENDULUM_COLUMNS, lowpass=10)
    _, warnings = with_warnings(ad.identify, given, one_run)
    assert "poor_excitation" in warnings
    said = command("analyze", urdf, runs[3], "--out", tmp_path / "out", "--branches", 0, *flags)[2]
    assert re.search(r"N·m RMS at 'Joint1'.*affinedrift identify", said)


@pytest.mark.parametrize(
    ("case", "printed"),
    [
        ("identify_contacts", r"got: 15\.00"),
        ("identify_right_model", r"got: 0\.000\n.*\n.*\nThe given model is kept"),
        ("identified_urdf", r"right: (0\.0\d).*got: \1"),
        ("friction_at_rest", r"got: -?0\.00\n.*\n.*got: -?0\n"),
    ],
)
def test_the_cases_that_were_wrong(cases, capsys, monkeypatch, tmp_path, case, printed):
    monkeypatch.chdir(tmp_path)  # and back again, since a case changes the folder
    with warnings.catch_warnings():
        runpy.run_path(str(cases / "defaults" / f"{case}.py"))
    assert re.search(printed, capsys.readouterr().out)


def test_a_determined_parameter_is_known_to_a_quarter(arm):
    plant = ad.load(arm)
    log = simulated_log(plant, ad.load(arm, friction=FRICTION), 1)
    table = ad.identify(plant, log).to_dataframe().query("determined")
    assert len(table) > 7
    assert (table.standard_error < table.fitted.abs() / 4).all()
