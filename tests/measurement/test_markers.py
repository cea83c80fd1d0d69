"""Fitting markers to a model that is not a golfer."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import affinedrift_pin as ad
from tests.captures import write_c3d, write_trc

TIME = np.arange(121) / 120
Q = np.column_stack([2.5 + np.sin(2 * TIME), 1 + 0.5 * np.cos(3 * TIME)])
ARM = ad.load("arm_2r")
LABELS = ["forearm", "tip"]
POINTS = ARM.tree.placements(Q, LABELS)[..., :3, 3]


@pytest.mark.parametrize(
    ("write", "name", "unit"), [(write_trc, "a.trc", "mm"), (write_c3d, "a.C3D", "m")]
)
def test_any_model_can_be_fitted(tmp_path, write, name, unit):
    junk = np.concatenate([POINTS, np.full((121, 1, 3), 7.0)], axis=1)
    labels = ["Bob:FOREARM", "Bob:tip", "*37"]
    path = write(tmp_path / name.lower(), labels, junk, 120, unit).rename(tmp_path / name)
    motion = ad.fit_markers(path, ARM).motion
    assert_allclose(motion.time, TIME, atol=1e-12)
    assert_allclose(np.exp(1j * motion.q), np.exp(1j * Q), atol=1e-6)
    assert np.abs(np.diff(motion.q, axis=0)).max() < 0.02


@pytest.mark.parametrize("rows", [slice(0, 1), slice(50, 58), slice(111, None)])
def test_a_gap_in_the_only_marker_of_a_link_causes_no_jump(tmp_path, rows):
    points = POINTS.copy()
    points[rows, 1] = np.nan
    with pytest.warns(ad.AffineDriftWarning, match="left out|only interpolation"):
        motion = ad.fit_markers(write_trc(tmp_path / "a.trc", LABELS, points, 120), ARM).motion
    assert_allclose(motion.a[:, 1], -4.5 * np.cos(3 * motion.time), atol=0.5)


def test_refusals_and_a_poor_fit(tmp_path):
    path = tmp_path / "a.trc"
    points = POINTS.copy()
    points[40:80, 1] = np.nan
    cases = [
        (["a", "b"], POINTS, "The file has: a, b. The model has: base"),
        (["forearm", "b"], POINTS, "do not determine elbow"),
        (LABELS, points, "cannot be bridged"),
        (
            ["A:tip", "A:forearm", "B:tip", "B:forearm"],
            np.tile(POINTS, (1, 2, 1)),
            "several subjects",
        ),
    ]
    for labels, tracks, words in cases:
        with pytest.raises(ad.AffineDriftError, match=words):
            ad.fit_markers(write_trc(path, labels, tracks, 120), ARM)
    with pytest.warns(ad.AffineDriftWarning, match="^Severe: The markers miss"):
        ad.fit_markers(write_trc(path, LABELS, 1.05 * POINTS, 120), ARM)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda text: "\n".join(text.split("\n")[:5]), "no frames"),
        (lambda text: text.replace("120\t120", "200\t200"), "DataRate of 200"),
        (lambda text: text.replace("\tmm", "\t"), "--length-unit"),
    ],
)
def test_damaged_trc_files(tmp_path, change, words):
    path = write_trc(tmp_path / "a.trc", LABELS, POINTS, 120)
    path.write_text(change(path.read_text()))
    with pytest.raises(ad.AffineDriftError, match=f"a.trc: .*{words}"):
        ad.fit_markers(path, ARM)


def test_the_rms_of_an_unknown_marker_is_refused(tmp_path):
    with pytest.raises(ad.UnknownNameError, match="nope"):
        ad.fit_markers(write_trc(tmp_path / "a.trc", LABELS, POINTS, 120), ARM).rms("nope")
