"""The tree of a compiled MuJoCo model as it is translated, with its poses and drawn shapes."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from ...core.arrays import Array
from ..robot import Visual, pose
from ..spec import WORLD
from .chains import TreeBuilder
from .mjcf_compiler import CompiledMjcf

#: By MuJoCo's own numbers, since it is optional and cannot be imported here.
JOINT_KINDS = ("free", "ball", "slide", "hinge")
_SPHERE, _CAPSULE, _ELLIPSOID, _CYLINDER, _BOX, _MESH = range(2, 8)  # MuJoCo's mjtGeom
_LAST_DRAWN_GROUP = 2  # by convention, higher groups are for collision


class MjcfTree(TreeBuilder):
    """A tree that knows which of its links and joints stand for which of a `mujoco.MjModel`'s."""

    def __init__(self, name: str, folder: Path, model: Any) -> None:
        super().__init__(name, folder)
        self.model = model
        self.link_names = [WORLD]
        self.joint_names = [
            model.joint(joint).name or f"joint_{joint}" for joint in range(model.njnt)
        ]
        self._site_frames: dict[int, str] = {}

    def joint_kind(self, joint: int) -> str:
        return str(JOINT_KINDS[self.model.jnt_type[joint]])

    def site_frame(self, site: int) -> str:
        """Return the name of a site's frame, which is added when it is first asked for."""
        if site not in self._site_frames:
            name = self.model.site(site).name or f"site_{site}"
            link = self.link_names[self.model.site_bodyid[site]]
            self._site_frames[site] = self.add_frame(name, link, site_pose(self.model, site))
        return self._site_frames[site]


def mujoco_pose(position: Array, quaternion: Array) -> Array:
    """Return the 4×4 transform of a position and one of MuJoCo's quaternions (w, x, y, z)."""
    transform = pose(position)
    transform[:3, :3] = Rotation.from_quat(quaternion, scalar_first=True).as_matrix()
    return transform


def site_pose(model: Any, site: int) -> Array:
    """Return the 4×4 pose of a site in its body."""
    return mujoco_pose(model.site_pos[site], model.site_quat[site])


def geom_visual(compiled: CompiledMjcf, geom: int, folder: Path) -> Visual | None:
    """Return how a geom is drawn in its body, if it is. Meshes are named from `folder`."""
    model = compiled.model
    if model.geom_group[geom] > _LAST_DRAWN_GROUP:
        return None
    origin = mujoco_pose(model.geom_pos[geom], model.geom_quat[geom])
    material = model.geom_matid[geom]
    colour = model.mat_rgba[material] if material >= 0 else model.geom_rgba[geom]
    rgba = tuple(colour.tolist())
    kind = model.geom_type[geom]
    # MuJoCo's sizes are radii and half lengths.
    size = model.geom_size[geom].tolist()
    if kind == _SPHERE:
        return Visual("sphere", (size[0],), origin, rgba)
    if kind == _ELLIPSOID:
        return Visual("sphere", (sum(size) / 3,), origin, rgba)
    if kind in (_CAPSULE, _CYLINDER):
        shape = "capsule" if kind == _CAPSULE else "cylinder"
        return Visual(shape, (size[0], 2 * size[1]), origin, rgba)
    if kind == _BOX:
        return Visual("box", tuple(2 * half for half in size), origin, rgba)
    if kind != _MESH:
        return None
    mesh = model.geom_dataid[geom]
    file = compiled.mesh_files.get(model.mesh(mesh).name)
    if file is None:
        return None
    # MuJoCo moves each mesh to its own centre and principal axes, and the file does not.
    centring = mujoco_pose(model.mesh_pos[mesh], model.mesh_quat[mesh])
    origin = origin @ np.linalg.inv(centring)
    scale = tuple(model.mesh_scale[mesh].tolist())
    return Visual("mesh", scale, origin, rgba, os.path.relpath(file, folder))
