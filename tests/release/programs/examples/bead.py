"""A bead on a ring: a push across the constraint changes the reaction and not the motion."""

import tempfile
from pathlib import Path

import numpy as np

import affinedrift_pin as ad

URDF = """<robot name="bead">
  <link name="ground"/>
  <link name="bead">
    <inertial><mass value="2"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="slide" type="planar"><parent link="ground"/><child link="bead"/><axis xyz="0 0 1"/></joint>
</robot>"""

with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "bead.urdf")
    path.write_text(URDF)
    plant = ad.load(
        path,
        gravity=(0, 0, 0),
        loop=[{"name": "ring", "frames": ["bead", "world"], "kind": "distance", "length": 1.0}],
        input=[
            {"name": "radial", "frame": "bead", "force": [1, 0, 0]},
            {"name": "tangential", "frame": "bead", "force": [0, 1, 0]},
        ],
    )

parts = ad.decompose(plant, q=[1, 0, 0], v=[0, 3, 0], u={"radial": 5, "tangential": 4})
for source in ("velocity", "radial", "tangential"):
    acceleration, reaction = (np.round(x[source][:3], 9) + 0.0 for x in (parts.at("bead"), parts.reaction("ring")))
    print(f"{source:11} acceleration {acceleration} m/s², reaction {reaction} N")
