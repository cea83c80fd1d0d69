"""Small files that expand without end are refused, and what a model includes is found beside it."""

import zipfile

import openpyxl
import pytest

import affinedrift_pin as ad

xacro = '<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro">{}</robot>'.format
ARM = """<xacro:include filename="parts/all.xacro"/><link name="base"/>
<link name="arm"><inertial><mass value="${m}"/>
<inertia ixx="0.01" iyy="0.01" izz="0.01" ixy="0" ixz="0" iyz="0"/></inertial></link>
<joint name="j" type="continuous"><parent link="base"/><child link="arm"/>
<axis xyz="0 1 0"/></joint>"""
ENDLESS = {
    "itself.xml": '<mujoco><asset><model name="m" file="itself.xml"/></asset></mujoco>',
    "many.xml": (
        '<mujoco><worldbody><replicate count="1100"><body/></replicate></worldbody></mujoco>'
    ),
    "power.xacro": xacro('<link name="a${9**9**9}"/>'),
    "large.xacro": xacro("<link name=\"${'a' * 3 * 10**9}\"/>"),
    "nested.toml": 'urdf = "a.urdf"\ngravity = ' + "[" * 5000 + "]" * 5000,
}


@pytest.mark.parametrize("name", ENDLESS)
def test_a_model_that_expands_without_end_is_refused(tmp_path, name):
    (tmp_path / name).write_text(ENDLESS[name])
    with pytest.raises(ad.FileError, match=f"{name}: .*(over the limit|nested)"):
        ad.load(tmp_path / name)


def test_includes_start_from_the_including_file(tmp_path, monkeypatch):
    (tmp_path / "robot/parts").mkdir(parents=True)
    (tmp_path / "robot/arm.xacro").write_text(xacro(ARM))
    (tmp_path / "robot/parts/all.xacro").write_text(xacro('<xacro:include filename="mass.xacro"/>'))
    for name, mass in (("robot/parts/mass.xacro", 3), ("robot/mass.xacro", 2), ("mass.xacro", 1)):
        (tmp_path / name).write_text(xacro(f'<xacro:property name="m" value="{mass}"/>'))
    monkeypatch.chdir(tmp_path)
    assert ad.load("robot/arm.xacro").model.inertias[1].mass == 3
    with pytest.raises(
        ad.AffineDriftError, match="would have no effect: the model never uses payload"
    ):
        ad.load("robot/arm.xacro", xacro_args={"payload": 2})


@pytest.mark.parametrize(
    "rows",
    [b"<row/>" * 2_100_000, b'<row r="900000000"><c><v>1</v></c></row>'],
    ids=["full", "sparse"],
)
def test_a_workbook_with_too_many_rows_is_refused(tmp_path, rows):
    book = openpyxl.Workbook()
    book.active.append(["time", "shoulder", "elbow"])
    book.save(tmp_path / "small.xlsx")
    with (
        zipfile.ZipFile(tmp_path / "small.xlsx") as small,
        zipfile.ZipFile(tmp_path / "log.xlsx", "w") as huge,
    ):
        for name in small.namelist():
            huge.writestr(name, small.read(name).replace(b"</sheetData>", rows + b"</sheetData>"))
    with pytest.raises(ad.FileError, match="2,000,000 rows"):
        ad.read_motion(tmp_path / "log.xlsx", ad.load("arm_2r"))
