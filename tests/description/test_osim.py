"""OpenSim models, against OpenSim's own answers."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import affinedrift_pin as ad
from tests.references import with_warnings


def test_the_walker_accelerates_as_in_opensim(gait, tmp_path):
    plant = ad.load(gait / "subject01_simbody.osim")
    states = pd.read_csv(gait / "states.csv")
    plant.save(tmp_path / "saved.toml")
    expected = pd.read_csv(gait / "dynamics.csv")
    names = list(plant.coordinates)
    assert set(plant.inputs) == {name for name in names if not name.startswith("pelvis")}
    for model in (plant, ad.load(tmp_path / "saved.toml")):
        parts = ad.decompose(model, states, states)
        found = ad.affine_map(model, states, states)
        ours = {source: parts[source] for source in ("gravity", "velocity")}
        ours |= {f"unit:{name}": found.W[:, k] for k, name in enumerate(names)}
        for source, values in ours.items():
            theirs = expected[expected.source == source]
            assert_allclose(values[theirs.state], theirs[names], atol=1e-8)


def generated_model(path, rng, fixed_turn):
    """Every kind of joint and function, on turned frames, with a coupler and a lock."""
    osim = pytest.importorskip("opensim")
    osim.Logger.removeFileSink()
    model = osim.Model()
    parent = None

    def vector(size=0.3):
        return osim.Vec3(*rng.uniform(-size, size, 3))

    spline = osim.SimmSpline()
    transform = osim.SpatialTransform()
    for x in np.linspace(-0.6, 0.6, 6):
        spline.addPoint(x, rng.uniform(-0.05, 0.05))
    curve = osim.PolynomialFunction(osim.Vector([0.02, -0.03, 0.05, 0.01]))
    curve.thisown = False  # the multiplier frees it
    functions = [
        osim.LinearFunction(-1, 0),
        osim.Constant(fixed_turn),
        osim.LinearFunction(0.5, 0.1),
        spline,
        osim.MultiplierFunction(curve, 2.0),
        osim.Constant(0.1),
    ]
    for k, (function, name) in enumerate(
        zip(functions, ["bend", "", "twist", "bend", "twist", ""], strict=True)
    ):
        axis = transform.updTransformAxis(k)
        axis.setAxis(osim.Vec3(*(np.eye(3)[k % 3] + rng.uniform(-0.3, 0.3, 3))))
        axis.set_function(function)
        if name:
            axis.append_coordinates(name)
    for kind in ("Planar", "Custom", "Weld", "Universal", "Slider", "Pin", "Gimbal"):
        body = osim.Body(
            f"after_{kind}",
            rng.uniform(1, 3),
            vector(),
            osim.Inertia(0.04, 0.05, 0.06, 0.003, -0.002, 0.004),
        )
        model.addBody(body)
        places = (parent or model.getGround(), vector(), vector(1), body, vector(), vector(1))
        model.addJoint(
            getattr(osim, f"{kind}Joint")(kind, *places, *([transform] if kind == "Custom" else []))
        )
        parent = body
    model.finalizeFromProperties()
    coordinates = model.updCoordinateSet()
    coordinates.get("Slider_coord_0").set_default_value(0.2)
    coordinates.get("Slider_coord_0").set_locked(True)
    coupler = osim.CoordinateCouplerConstraint()
    leaders = osim.ArrayStr()
    leaders.append("Pin_coord_0")
    coupler.setIndependentCoordinateNames(leaders)
    coupler.setDependentCoordinateName("bend")
    coupler.setFunction(osim.LinearFunction(0.8, 0.1))
    model.addConstraint(coupler)
    model.finalizeConnections()
    model.printToXML(str(path))
    return osim.Model(str(path))  # the file rounds the spline


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("fixed_turn", [0.0, 0.3])
def test_generated_models_agree_with_opensim(tmp_path, seed, fixed_turn):
    rng = np.random.default_rng(seed)
    model = generated_model(tmp_path / "model.osim", rng, fixed_turn)
    plant = ad.load(tmp_path / "model.osim")
    state = model.initSystem()
    q, v = rng.uniform(-0.9, 0.9, (2, len(plant.coordinates)))
    values = dict(zip(plant.coordinates, zip(q, v, strict=True), strict=True))
    values["bend"] = (0.8 * values["Pin_coord_0"][0] + 0.1, 0.8 * values["Pin_coord_0"][1])
    for name, (position, speed) in values.items():
        model.getCoordinateSet().get(name).setValue(state, position, False)
        model.getCoordinateSet().get(name).setSpeedValue(state, speed)
    model.realizeAcceleration(state)
    last = model.getBodySet().get("after_Gimbal").getPositionInGround(state).to_numpy()
    assert_allclose(ad.affine_map(plant, q, v).at("after_Gimbal").position, last, atol=1e-12)
    # After a constant turn, OpenSim's velocities are not the rates of its own positions, so only
    # those can be compared.
    if not fixed_turn:
        theirs = [
            model.getCoordinateSet().get(name).getAccelerationValue(state)
            for name in plant.coordinates
        ]
        assert_allclose(ad.decompose(plant, q, v).total, theirs, rtol=1e-7, atol=1e-7)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('Version="40000"', 'Version="10905"', "version is 10905, which is not read"),
        ("SimmSpline", "GCVSpline", "<GCVSpline> is not read"),
        ("CustomJoint", "EllipsoidJoint", "EllipsoidJoint 'ground_pelvis' is not read"),
    ],
)
def test_what_is_not_read_is_refused_by_name(gait, tmp_path, old, new, words):
    (tmp_path / "m.osim").write_text(
        (gait / "subject01_simbody.osim").read_text().replace(old, new)
    )
    with pytest.raises(ad.AffineDriftError, match=f"line .*{words}"):
        ad.load(tmp_path / "m.osim")


def test_muscles_are_an_assumption_on_the_page_and_no_warning(gait):
    plant, said = with_warnings(ad.load, gait / "subject01_simbody.osim")
    assert said == {}
    assert "54 Thelen2003Muscle" in plant.description.remarks.assumptions[0]


@pytest.mark.parametrize(
    ("model", "motion", "torque"),
    [
        ("components", "level", 29.43),
        ("component_spring", "level", -5.10),
        ("spring", "level", -5.10),
        ("intercept", "q30", 3.68),
        ("coupled", "q1", 2.65),
        ("two", "bent", 24.53),
        ("enforced_False", "bent", 24.53),
        ("version3", "level", 5.89),
        ("reversed", "q30", -4.25),
    ],
)
def test_the_cases_need_opensims_torques(cases, model, motion, torque):
    folder = cases / "readers/osim"
    plant = ad.load(folder / f"{model}.osim")
    found, said = with_warnings(ad.read_motion, folder / f"{motion}.mot", plant)
    assert_allclose(found.u[:, plant.inputs.index("q")], torque, atol=0.006)
    assert said == {}


@pytest.mark.parametrize(
    ("model", "expected"), [("locked_True", [-8.33]), ("point_constraint", [-12.91, 12.91, -12.91])]
)
def test_the_cases_fall_as_in_opensim(cases, model, expected):
    plant = ad.load(cases / f"readers/osim/{model}.osim")
    still = np.zeros(len(expected))
    assert_allclose(ad.decompose(plant, still, still).total, expected, atol=0.006)


def test_a_marker_is_not_taken_for_the_body_of_its_name(cases, tmp_path):
    ad.load(cases / "readers/osim/namesake.osim").save(tmp_path / "saved.toml")
    fit = ad.fit_markers(cases / "readers/osim/namesake.trc", ad.load(tmp_path / "saved.toml"))
    assert fit.motion.q[0] == pytest.approx(0, abs=1e-3)


def linkage(osim, rng, closure):
    """Three bodies on gimbals, one of them reversed, with every force that is read."""

    def vector(size=0.3):
        return osim.Vec3(*rng.uniform(-size, size, 3))

    model = osim.Model()
    ground = model.getGround()
    inertia = osim.Inertia(0.04, 0.05, 0.06, 0.003, -0.002, 0.004)
    first, second, third = (osim.Body(name, 2, vector(), inertia) for name in ("a", "b", "c"))
    model.addBody(first)
    model.addBody(second)
    first.addComponent(third)
    for name, parent, child in (("j", ground, first), ("k", second, first), ("m", second, third)):
        joint = osim.GimbalJoint(name, parent, vector(), vector(), child, vector(), vector())
        model.addJoint(joint)
    model.finalizeFromProperties()

    spring = osim.SpringGeneralizedForce("k_coord_0")
    spring.setStiffness(7)
    spring.setRestLength(0.2)
    spring.setViscosity(0.4)
    model.addComponent(spring)
    model.addForce(osim.CoordinateLimitForce("j_coord_1", -30, 0.5, -50, 0.7, 0.02, 40))
    model.addForce(osim.CoordinateLimitForce("m_coord_2", 90, 0.5, 60, 0.7, 0.02, 2))
    model.addForce(osim.ExpressionBasedCoordinateForce("m_coord_0", "-3*(q-0.1)-qdot/5"))
    model.addForce(osim.PointToPointSpring(ground, vector(), third, vector(), 40, 0.3))

    # Each closure holds in the default posture.
    state = model.initSystem()
    point = vector()
    there = third.findStationLocationInGround(state, point)
    if closure == "point":
        model.addConstraint(osim.PointConstraint(ground, there, third, point))
    elif closure == "distance":
        gap = np.linalg.norm(there.to_numpy())
        constraint = osim.ConstantDistanceConstraint(ground, osim.Vec3(0), third, point, gap)
        model.addConstraint(constraint)
    elif closure == "line":
        model.addConstraint(osim.PointOnLineConstraint(ground, vector(), there, third, point))
    elif closure:
        turn = third.getRotationInGround(state).convertRotationToBodyFixedXYZ()
        ends = (ground, there, turn, third, point, osim.Vec3(0))
        if closure == "weld":
            model.addConstraint(osim.WeldConstraint("tie", *ends))
        elif closure == "joint":
            model.addJoint(osim.PinJoint("tie", *ends))
        else:  # the same joint, on a half of the body that is welded to the other half
            same = osim.Transform()
            halved = osim.Inertia(0.02, 0.025, 0.03, 0.0015, -0.001, 0.002)
            third.setMass(1)
            third.setInertia(halved)
            half = osim.Body("half", 1, third.getMassCenter(), halved)
            model.addBody(half)
            model.addJoint(osim.PinJoint("tie", ground, there, turn, half, point, osim.Vec3(0)))
            model.addConstraint(osim.WeldConstraint("halves", half, same, third, same))
    model.finalizeConnections()
    return model


@pytest.mark.parametrize("closure", ["", "point", "distance", "line", "weld", "joint"])
def test_forces_constraints_and_reversed_joints_agree_with_opensim(tmp_path, closure):
    osim = pytest.importorskip("opensim")
    osim.Logger.removeFileSink()
    rng = np.random.default_rng(1)
    path = tmp_path / "model.osim"
    linkage(osim, rng, closure).printToXML(str(path))
    plant = ad.load(path)
    count = len(plant.coordinates)
    ours = ad.project(plant, rng.uniform(-0.1, 0.1, count), rng.normal(size=count))

    # OpenSim splits a body that closes a loop, but the parts' inertias do not add up to its own.
    by_hand = linkage(osim, np.random.default_rng(1), "halves") if closure == "joint" else None
    model = by_hand or osim.Model(str(path))
    state = model.initSystem()
    coordinates = [model.getCoordinateSet().get(name) for name in plant.coordinates]
    for coordinate, position, speed in zip(coordinates, ours.q, ours.v, strict=True):
        coordinate.setValue(state, position, False)
        coordinate.setSpeedValue(state, speed)
    model.realizeAcceleration(state)
    theirs = [coordinate.getAccelerationValue(state) for coordinate in coordinates]
    assert_allclose(ad.decompose(plant, ours.q, ours.v).total, theirs, rtol=1e-6, atol=1e-6)
    assert ad.validate(plant, states=2).passed


def with_force(cases, folder, force):
    text = (cases / "readers/osim/two.osim").read_text()
    forces = f"<ForceSet><objects>{force}</objects></ForceSet></Model>"
    (folder / "m.osim").write_text(text.replace("</Model>", forces))
    return folder / "m.osim"


@pytest.mark.parametrize(
    ("tag", "content"),
    [
        ("BushingForce", ""),
        ("Ligament", ""),
        ("SomeonesPlugin", ""),
        ("ExpressionBasedCoordinateForce", "<expression>exp(q)</expression>"),
    ],
)
def test_another_force_is_refused_until_it_is_left_out(cases, tmp_path, command, tag, content):
    path = with_force(cases, tmp_path, f'<{tag} name="strap">{content}</{tag}>')
    status, _, error = command("check", path)
    assert (status, f"{tag} 'strap'" in error, f"--leave-out {tag}" in error) == (2, True, True)
    assert "Left out as asked" in command("check", path, "--leave-out", tag)[1]
    ad.load(with_force(cases, tmp_path, f"<{tag}><appliesForce>FALSE</appliesForce></{tag}>"))


def test_the_report_states_what_was_left_out(cases, tmp_path):
    path = with_force(cases, tmp_path, '<Ligament name="strap"/>')
    motion = cases / "readers/osim/bent.mot"
    results = ad.analyze(path, motion, tmp_path / "out", leave_out="Ligament", branches=0)
    assert "Ligament 'strap'" in results.summary["notes"]["Assumed"]
    assert "Ligament 'strap'" in results.summary["methods"]
    with pytest.raises(ad.AffineDriftError, match="no 'Bushing' to leave out"):
        ad.load(path, leave_out=["Ligament", "Bushing"])
