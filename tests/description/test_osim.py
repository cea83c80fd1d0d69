"""OpenSim models, against OpenSim's own answers."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import affinedrift_pin as ad

pytestmark = pytest.mark.filterwarnings("ignore:.*muscles and other forces")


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
        ('Version="40000"', 'Version="30000"', "before OpenSim 4"),
        ("SimmSpline", "GCVSpline", "<GCVSpline> is not read"),
        ("CustomJoint", "EllipsoidJoint", "EllipsoidJoint is not read"),
    ],
)
def test_what_is_not_read_is_refused_by_name(gait, tmp_path, old, new, words):
    (tmp_path / "m.osim").write_text(
        (gait / "subject01_simbody.osim").read_text().replace(old, new)
    )
    with pytest.raises(ad.AffineDriftError, match=f"line .*{words}"):
        ad.load(tmp_path / "m.osim")
