"""OpenSim's bones, which are VTK text files."""

import shutil

import numpy as np
import pytest
import trimesh

import affinedrift_pin as ad
from affinedrift_pin.report.shapes import body_shapes
from affinedrift_pin.study.scene import body_layout

PYRAMID = """<?xml version="1.0"?>
<VTKFile type="PolyData"><PolyData><Piece NumberOfPoints="5" NumberOfPolys="5">
<PointData><DataArray Name="Normals" format="ascii">9 9 9</DataArray></PointData>
<Points><DataArray type="Float32" NumberOfComponents="3" format="ascii">
  0 0 0  0.1 0 0  0.1 0.1 0  0 0.1 0  0 0 0.3</DataArray></Points>
<Polys><DataArray Name="connectivity" format="ascii">3 2 1 0  0 1 4  1 2 4  2 3 4  3 0 4</DataArray>
<DataArray Name="offsets" format="ascii">4 7 10 13 16</DataArray></Polys></Piece></PolyData></VTKFile>"""


@pytest.mark.filterwarnings("ignore::affinedrift_pin.AffineDriftWarning")
def test_a_bone_is_drawn_at_its_scale_and_the_missing_ones_become_a_skeleton(gait, tmp_path):
    (tmp_path / "Geometry").mkdir()
    (tmp_path / "Geometry/femur_r.vtp").write_text(PYRAMID)
    shapes = body_shapes(
        body_layout(ad.load(shutil.copy(gait / "subject01_simbody.osim", tmp_path)))
    )
    (femur,) = (shape for found in shapes.values() for shape in found if shape.faces is not None)
    assert trimesh.Trimesh(femur.vertices, femur.faces).volume == pytest.approx(
        0.001 * np.prod(femur.visual.size)
    )
    assert femur.visual.size[0] > 1.1
    assert {shape.visual.shape for found in shapes.values() for shape in found} == {
        "mesh",
        "sphere",
        "cylinder",
    }
