"""URDF as other programs extend it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

import affinedrift_pin as ad
from affinedrift_pin.report.shapes import body_shapes
from affinedrift_pin.study.scene import body_layout
from tests.mechanisms import joint, link, words, write_urdf
from tests.references import with_warnings


def gain(plant):
    return ad.affine_map(plant, [0.0], [0.0]).H.item()


@pytest.mark.parametrize("name", ["motor_inertia", "drake_rotor"])
def test_a_rotor_adds_its_reflected_inertia(cases, name):
    plant = ad.load(cases / f"urdf/{name}.urdf")
    assert gain(plant) == pytest.approx(1 / 1.51)
    assert ad.validate(plant).passed


@pytest.mark.parametrize("name", ["gazebo_loop", "drake_loop"])
def test_a_loop_is_refused_with_the_lines_that_apply_it(cases, tmp_path, name):
    path = cases / f"urdf/{name}.urdf"
    with pytest.raises(ad.FileError, match="--leave-out loop") as refusal:
        ad.load(path)
    message = str(refusal.value)
    plant_file = tmp_path / "plant.toml"
    plant_file.write_text(f'format = 1\nurdf = "{path}"\n{message[message.index("[[") :]}\n')
    assert with_warnings(ad.load, plant_file)[1] == {}
    assert not ad.load(path, leave_out=["loop"]).spec.loop


def arm_with(more):
    arm = link("base") + link("arm", 1) + joint("j", "revolute", "base", "arm")
    return f'<robot name="r">{arm}{more}</robot>'


def test_an_invented_tag_for_a_loop_is_refused():
    with pytest.raises(ad.FileError, match=r"(?s)<loop_joint>.*\[\[loop\]\]"):
        ad.load(arm_with('<loop_joint name="l"/>'))


def test_a_gazebo_spring_is_applied_once():
    urdf = arm_with(
        '<gazebo reference="j"><springStiffness>5</springStiffness>'
        "<springReference>0.2</springReference></gazebo>"
    )
    declared = [{"joint": "j", "stiffness": 5, "rest": 0.2}]
    for plant in (ad.load(urdf), ad.load(urdf, spring=declared)):
        assert ad.inverse_dynamics(plant, [1.0], [0], [0]).passive == pytest.approx(5 * 0.8)


def test_of_two_origins_the_first_counts_as_in_urdfdom(cases):
    plant, said = with_warnings(ad.load, cases / "readers/logs/duplicate_origin.urdf")
    assert list(said) == ["repeated_tag"]
    assert ad.inverse_dynamics(plant, [0], [0], [0]).u == pytest.approx(-2.65, abs=0.005)
    assert ad.validate(plant, states=2).passed


def test_a_quaternion_origin_is_the_same_as_its_angles(tmp_path):
    angles = (0.3, -0.5, 0.9)
    path = write_urdf(
        tmp_path,
        link("base"),
        link("arm", 2, (0.5, 0.1, 0)),
        joint("j", "revolute", "base", "arm", rpy=angles),
    )
    expected = ad.decompose(ad.load(path), [0.2], [0.0]).drift
    quaternion = words(Rotation.from_euler("xyz", angles).as_quat())
    path.write_text(path.read_text().replace(f'rpy="{words(angles)}"', f'quat_xyzw="{quaternion}"'))
    assert_allclose(ad.decompose(ad.load(path), [0.2], [0.0]).drift, expected)


@pytest.mark.parametrize(
    "name", ["quat_v11", "quat_visual", "double_hyphen_comment", "capsule", "inline_material"]
)
def test_what_urdfdom_reads_is_read_without_a_word(cases, name):
    assert with_warnings(ad.load, cases / f"urdf/{name}.urdf")[1] == {}


def test_an_undeclared_world_is_the_ground(shared):
    plant = with_warnings(ad.load, shared / "reference/double_pendulum/double_pendulum.urdf")[0]
    assert plant.coordinates == ("Joint1", "Joint2")


def test_a_saved_plant_keeps_a_one_sided_range_and_its_meshes(tmp_path):
    (tmp_path / "part.stl").write_text("solid part\nendsolid part\n")
    visual = '<visual><geometry><mesh filename="part.stl"/></geometry></visual></link>'
    hinge = joint("j", "revolute", "base", "arm").replace(
        'lower="-30" upper="30"', 'lower="-1" upper="inf"'
    )
    plant = ad.load(
        write_urdf(tmp_path, link("base"), link("arm", 1).replace("</link>", visual), hinge)
    )
    (tmp_path / "elsewhere").mkdir()
    plant.save(tmp_path / "elsewhere/saved.toml")
    again, said = with_warnings(ad.load, tmp_path / "elsewhere/saved.toml")
    layout = again.tree.coordinates
    assert (layout.lower[0], layout.upper[0], said) == (-1, np.inf, {})
    assert "../part.stl" in (tmp_path / "elsewhere/saved.urdf").read_text()


def drawn(path):
    return body_shapes(body_layout(ad.load(path)))["b"]


def test_capsules_inline_colours_and_a_meshs_own_unit_are_drawn(cases, tmp_path):
    assert sorted(shape.visual.shape for shape in drawn(cases / "urdf/capsule.urdf")) == [
        "cylinder",
        "sphere",
        "sphere",
    ]
    assert [shape.rgba for shape in drawn(cases / "urdf/inline_material.urdf")] == [
        (1, 0, 0, 1)
    ] * 2
    text = (
        (cases / "urdf/capsule.urdf")
        .read_text()
        .replace('capsule radius=".1" length=".2"', f'mesh filename="{cases}/urdf/mm.dae"')
    )
    (tmp_path / "m.urdf").write_text(text)
    assert_allclose(np.ptp(drawn(tmp_path / "m.urdf")[0].vertices, axis=0), [1, 2, 3])
