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
<DataArray Name="offsets" format="ascii">4 7 10 13 16</DataArray></Polys>
</Piece></PolyData></VTKFile>"""


@pytest.mark.filterwarnings("ignore::affinedrift_pin.AffineDriftWarning")
def test_a_bone_is_drawn_at_its_scale_and_the_missing_ones_become_a_skeleton(gait, tmp_path):
    (tmp_path / "Geometry").mkdir()
    (tmp_path / "Geometry/femur_r.vtp").write_text(PYRAMID)
    plant = ad.load(shutil.copy(gait / "subject01_simbody.osim", tmp_path))
    by_body = body_shapes(body_layout(plant))
    shapes = [shape for found in by_body.values() for shape in found]
    (femur,) = (shape for shape in shapes if shape.faces is not None)
    volume = trimesh.Trimesh(femur.vertices, femur.faces).volume
    assert volume == pytest.approx(0.001 * np.prod(femur.visual.size))
    assert femur.visual.size[0] > 1.1
    assert {shape.visual.shape for shape in shapes} == {"mesh", "sphere", "cylinder"}
