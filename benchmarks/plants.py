"""The plants that are timed. Each kind of work has three, with a random tree among them."""

import re
import tempfile
from pathlib import Path

import numpy as np
import pinocchio as pin

import affinedrift_pin as ad
from tests.grounded import LEGS, quadruped
from tests.mechanisms import joint, random_link, random_tree, write_urdf

FOLDER = tempfile.TemporaryDirectory()
_HERE = Path(FOLDER.name)


def real_robot(path: str) -> Path:
    """A URDF of the package example-robot-data."""
    folders = (up / "share/example-robot-data/robots" for up in Path(pin.__file__).parents)
    return next(folder for folder in folders if folder.is_dir()) / path


def chains(count: int, length: int, damping: float = 0.5) -> Path:
    """Random chains of hinges on one base. Chain c ends in the link `l{c}_{length}`."""
    rng = np.random.default_rng(0)
    parts = [random_link("base", rng)]
    dynamics = f'<dynamics damping="{damping}"/>'
    for chain in range(count):
        links = ["base", *(f"l{chain}_{k + 1}" for k in range(length))]
        for k in range(length):
            place = (rng.uniform(-0.2, 0.2, 3), rng.uniform(-2, 2, 3), (0, 0, 1))
            parts.append(random_link(links[k + 1], rng))
            parts.append(joint(f"j{chain}_{k}", "revolute", *links[k : k + 2], *place, dynamics))
    return write_urdf(_HERE, *parts, name=f"chains_{count}_{length}")


def arms() -> dict[str, ad.Plant]:
    """Plants of seven joints."""
    panda = real_robot("panda_description/urdf/panda.urdf")
    return {
        "a damped chain": ad.load(chains(1, 7)),
        "the Panda": ad.load(panda, locked={"panda_finger_joint1": 0.0}),
        "a random tree with friction": ad.load(random_tree(_HERE, np.random.default_rng(0), 7)),
    }


def trees() -> dict[str, ad.Plant]:
    """Plants of 32 damped joints."""
    mixed = random_tree(_HERE, np.random.default_rng(0), 32, ("revolute", "prismatic"))
    return {
        "four chains": ad.load(chains(4, 8)),
        "eight chains": ad.load(chains(8, 4)),
        "a random tree": ad.load(without_friction(mixed)),
    }


def without_friction(urdf: Path) -> Path:
    urdf.write_text(re.sub(r' friction="[^"]*"', "", urdf.read_text()))
    return urdf


def loops() -> dict[str, ad.Plant]:
    """The golfer, and two plants of about its size that are also closed by one weld."""
    urdf = chains(3, 9, damping=0.0)
    open_tree = ad.load(urdf)
    ends = open_tree.tree.placements(np.zeros((1, 27)), ["l0_9", "l1_9"])[0]
    offset = np.linalg.inv(ends[1]) @ ends[0]
    hold = {"name": "hold", "parent": "l1_9", "xyz": offset[:3, 3]}
    hold["rpy"] = pin.rpy.matrixToRpy(offset[:3, :3])
    weld = {"name": "weld", "frames": ["l0_9", "hold"], "kind": "weld"}
    return {
        "the golfer": ad.load("golfer"),
        "a left-hander with an iron": ad.golfer(handedness="left", club="7-iron", sex="female"),
        "a random tree with a weld": ad.load(urdf, frame=[hold], loop=[weld]),
    }


def legged() -> dict[str, tuple[ad.Plant, list[str]]]:
    """Floating plants of twelve joints, each with the frames of its four feet."""
    solo = ad.load(real_robot("solo_description/robots/solo12.urdf"), floating_base=True)
    return {
        "a quadruped": (quadruped(), [f"{leg}_foot" for leg in LEGS]),
        "the Solo 12": (solo, [f"{leg}_FOOT" for leg in ("FL", "FR", "HL", "HR")]),
        "a random tree": (ad.load(chains(4, 3), floating_base=True), [f"l{k}_3" for k in range(4)]),
    }
