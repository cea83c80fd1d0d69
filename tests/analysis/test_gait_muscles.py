"""An OpenSim model's own muscles, against OpenSim."""

import sys

import numpy as np
import opensim
import pytest
from numpy.testing import assert_allclose

import affinedrift_pin as ad
from tests.opensim_tools import static_optimisation, storage

QUICK = {"lowpass": 6, "skip": ("branches", "sensitivity", "origins", "authority")}


@pytest.fixture(scope="module")
def plant(gait):
    return ad.load(gait / "subject01_simbody.osim", muscles=True)


@pytest.fixture(scope="module")
def files(gait):
    return gait / "subject01_walk1_ik.mot", gait / "subject01_walk1_grf.xml"


@pytest.fixture(scope="module")
def walk(plant, files):
    return ad.read_motion(files[0], plant, loads=files[1], lowpass=6, raw_loads=True)


@pytest.fixture(scope="module")
def theirs(gait, tmp_path_factory):
    return static_optimisation(gait, tmp_path_factory.mktemp("opensim"))


def posed(model, plant, q, v=None):
    state = model.initSystem()
    for column, name in enumerate(plant.coordinates):
        coordinate = model.getCoordinateSet().get(name)
        coordinate.setValue(state, q[column], False)
        coordinate.setSpeedValue(state, 0.0 if v is None else v[column])
    model.realizeVelocity(state)
    return state


def test_lengths_and_moment_arms_are_opensims(gait, plant, walk):
    model = opensim.Model(str(gait / "subject01_simbody.osim"))
    errors = []
    for q in walk.q[::12]:
        state = posed(model, plant, q)
        muscles = [model.getMuscles().get(name) for name in plant.muscles]
        assert_allclose(
            plant.muscle_lengths(q), [one.getLength(state) for one in muscles], atol=5e-4
        )
        arms = plant.moment_arms(q)
        for row, column in np.argwhere(arms):
            coordinate = model.getCoordinateSet().get(plant.coordinates[column])
            errors.append(arms[row, column] - muscles[row].computeMomentArm(state, coordinate))
    assert np.sqrt(np.mean(np.square(errors))) < 5e-4


@pytest.mark.parametrize("kind", ["Millard2012EquilibriumMuscle", "DeGrooteFregly2016Muscle"])
def test_a_wrapped_pennate_muscle_pulls_as_in_opensim(tmp_path, kind):
    model = opensim.Model()
    body = opensim.Body("arm", 1, opensim.Vec3(0, -0.2, 0), opensim.Inertia(0.01))
    joint = opensim.PinJoint("pin", model.getGround(), body)
    joint.updCoordinate().setName("angle")
    joint.updCoordinate().setRangeMin(-0.2)
    joint.updCoordinate().setRangeMax(1.2)
    model.addBody(body)
    model.addJoint(joint)
    pulley = opensim.WrapCylinder()
    pulley.setName("pulley")
    pulley.set_radius(0.04)
    pulley.set_length(0.2)
    pulley.set_quadrant("-x")
    model.updGround().addWrapObject(pulley)
    muscle = getattr(opensim, kind)()
    muscle.setName("puller")
    muscle.set_max_isometric_force(500)
    muscle.set_optimal_fiber_length(0.1)
    muscle.set_tendon_slack_length(0.3)
    muscle.set_pennation_angle_at_optimal(0.4)
    muscle.set_ignore_tendon_compliance(True)
    muscle.addNewPathPoint("origin", model.getGround(), opensim.Vec3(-0.02, 0.2, 0))
    muscle.addNewPathPoint("insertion", body, opensim.Vec3(-0.02, -0.2, 0))
    muscle.updGeometryPath().addPathWrap(pulley)
    model.addForce(muscle)
    model.finalizeConnections()
    model.printToXML(str(tmp_path / "arm.osim"))

    plant = ad.load(tmp_path / "arm.osim", muscles=True)
    for angle, speed in ((0.0, 3.0), (0.5, -8.0), (0.9, 1.0)):
        state = posed(model, plant, [angle], [speed])
        model.getMuscles().get(0).setActivation(state, 0.6)
        model.realizeAcceleration(state)
        ours = ad.decompose(plant, [angle], [speed], {"puller": 0.6}).total
        assert ours[0] == pytest.approx(state.getUDot()[0], rel=0.01)


def test_activations_are_opensims_static_optimisation(plant, walk, theirs):
    expected = storage(theirs)[list(plant.muscles)].to_numpy()
    ours = walk.u[:, walk.plant.input_indices(plant.muscles)]
    assert np.sqrt(np.mean((ours - expected) ** 2)) < 0.03


@pytest.mark.filterwarnings("ignore::affinedrift_pin.AffineDriftWarning")
def test_given_activations_and_forces_are_used(plant, files, theirs):
    given = ad.read_motion([files[0], theirs], plant, loads=files[1])
    assert set(given.record["inverse_dynamics"]["recovered"]) <= set(plant.coordinates)
    ours = given.u[:, given.plant.input_indices(plant.muscles)]
    assert_allclose(ours, storage(theirs)[list(plant.muscles)][: len(ours)], atol=1e-3)

    forces = theirs.with_name("walk_so_force.sto")
    pulled = ad.read_motion([files[0], forces], plant, loads=files[1])
    tensions = storage(forces)[list(plant.muscles)][: len(pulled.time)]
    expected = np.einsum("nm,nmv->nv", tensions, plant.moment_arms(pulled.q))
    terms = pulled.plant.terms(pulled.q, pulled.v)
    columns = pulled.plant.input_indices(plant.muscles)
    active = np.einsum("nm,nmv->nv", pulled.u[:, columns], terms.unit_loads[:, columns])
    assert_allclose(
        active + terms.drift_loads[:, pulled.plant.source_index["elastic"]], expected, atol=0.05
    )


def test_a_saved_plant_opens_without_opensim(plant, walk, tmp_path, monkeypatch, gait):
    plant.save(tmp_path / "walker.toml")
    monkeypatch.setitem(sys.modules, "opensim", None)
    assert_allclose(
        ad.load(tmp_path / "walker.toml").moment_arms(walk.q), plant.moment_arms(walk.q), atol=1e-12
    )
    with pytest.raises(ad.AffineDriftError, match=r"\.\[opensim\]"):
        ad.load(gait / "subject01_simbody.osim", muscles=True)


def test_validation_says_that_it_lacks_the_muscles(plant):
    with pytest.raises(ad.AffineDriftError, match="without --muscles"):
        ad.validate(plant)


def test_the_calf_supports_and_propels_late_in_stance(plant, files, tmp_path):
    results = ad.analyze(plant, files[0], tmp_path / "out", loads=files[1], **QUICK)
    phases = results["phases"].set_index(["phase", "source"])
    for phase in ("terminal_stance", "pre_swing"):
        own = phases.loc[phase].loc[[name for name in plant.muscles if name.endswith("_r")]]
        assert own.support.idxmax() in ("soleus_r", "med_gas_r")
        assert own.forward.idxmax() in ("soleus_r", "med_gas_r")
    assert phases.forward["loading", "vas_int_r"] < 0
    assert results["inputs"][list(plant.muscles)].stack().between(0, 1).all()
    assert "largest reserve" in results.summary["notes"]["Muscles"]


def test_a_weaker_soleus_lets_the_body_sink(plant, walk):
    replay, weaker = (
        ad.intervene(plant, walk, 1.1, end=1.12, scale={"soleus_r": factor}) for factor in (1, 0.7)
    )
    heights = plant.tree.centres_of_mass(np.array([replay.q[-1], weaker.q[-1]]))[:, 1]
    # Over so short a time, that is what its missing share of the acceleration adds up to.
    rows = (walk.time > 1.09) & (walk.time < 1.11)
    lost = 0.3 * walk.decompose().at_com()["soleus_r"][rows, 1].mean()
    assert heights[0] - heights[1] == pytest.approx(lost / 60**2 / 2, rel=0.2)
