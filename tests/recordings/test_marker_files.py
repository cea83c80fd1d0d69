"""C3D and TRC files as other programs write them, and faults in their markers."""

import ezc3d
import numpy as np
import pytest
from numpy.testing import assert_allclose

import affinedrift_pin as ad
from affinedrift_pin.measurement.markers.tracks import read_markers
from tests.captures import write_c3d
from tests.references import with_warnings


def test_the_real_capture_reads_as_ezc3d_reads_it(driver):
    theirs = ezc3d.c3d(str(driver))
    scale = {"m": 1, "mm": 1e-3}[theirs["parameters"]["POINT"]["UNITS"]["value"][0]]
    expected, ours = theirs["data"]["points"][:3].T * scale, read_markers(driver)
    seen = ~np.isnan(ours.points)
    assert list(ours.labels) == theirs["parameters"]["POINT"]["LABELS"]["value"]
    assert_allclose(ours.points[seen], expected[seen])
    assert seen.sum() > 0.999 * np.isfinite(expected).sum()


@pytest.mark.parametrize(
    ("name", "frames"),
    [
        ("no_analog_rate", 30),
        ("cropped_header_kept", 200),
        ("float_frames", 50),
        ("float_analog_offset", 50),
        ("mips", 50),
    ],
)
def test_c3d_dialects(cases, name, frames):
    points = read_markers(cases / "markers" / f"{name}.c3d").points
    assert (len(points), points[1, 0]) == (frames, pytest.approx([0.1, 0.2, 0.3], abs=1e-4))


def test_more_frames_than_the_header_can_count(tmp_path):
    points = np.random.default_rng(0).uniform(1, 2, (70_000, 1, 3))
    assert_allclose(
        read_markers(write_c3d(tmp_path / "long.c3d", ["A"], points, 100)).points, points, rtol=1e-6
    )


def test_labels_continue_past_the_ninth_block(tmp_path):
    labels = [f"M{k}" for k in range(2400)]
    path = write_c3d(
        tmp_path / "wide.c3d", labels, np.random.default_rng(0).uniform(1, 2, (3, 2400, 3)), 100
    )
    assert list(read_markers(path).labels) == labels


@pytest.mark.parametrize(
    ("name", "code"), [("stale_numframes", "row_count"), ("unnamed_columns", "unnamed_columns")]
)
def test_untidy_trc_files_are_read_with_a_note(cases, name, code):
    markers, said = with_warnings(read_markers, cases / "markers" / f"{name}.trc")
    assert (markers.points.shape, list(said)) == ((3, 1, 3), [code])


@pytest.mark.parametrize("name", ["all_frozen", "one_frozen"])
def test_frozen_markers_are_gaps(cases, name):
    fit, said = with_warnings(
        ad.fit_markers,
        cases / f"markers/{name}.trc",
        ad.load(cases / "markers/frozen.urdf"),
        lowpass=6,
    )
    assert "M1 from 0.917 to 1.100 s" in str(said["frozen_markers"])
    # Within half a period of the cut-off from each end, noise alone adds a third.
    assert np.abs(fit.motion.u[5:-5]).max() == pytest.approx(2.03, rel=0.05)


def test_a_capture_with_y_up(cases):
    path, plant = cases / "markers/y_up.trc", ad.load(cases / "markers/y_up.toml")
    assert np.abs(ad.fit_markers(path, plant, lowpass=6, up="y").motion.u).max() == pytest.approx(
        8.26, rel=0.01
    )
    assert "--up y" in str(with_warnings(ad.fit_markers, path, plant, lowpass=6)[1]["base_over"])
