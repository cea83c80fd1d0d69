"""Warnings and errors carry data as well as words."""

from dataclasses import replace

import numpy as np
import pytest

import affinedrift_pin as ad
from tests.mechanisms import bead


def test_a_warning_has_a_code_a_severity_and_fields(tmp_path):
    with pytest.warns(ad.AffineDriftWarning) as caught:
        ad.decompose(bead(tmp_path), [[1, 0], [1.25, 0]], [0, 3])
    warning = caught[0].message
    assert (warning.code, warning.severity) == ("off_constraint", "caution")
    assert warning.fields == {
        "constraint": "ring",
        "level": "position",
        "state": 1,
        "residual": pytest.approx(0.25),
    }


def test_a_long_analysis_numbers_its_states_from_the_start_and_speaks_once(tmp_path):
    plant = bead(tmp_path)
    time = np.arange(20_000) / 1000
    circle = np.column_stack([np.cos(time), np.sin(time)])
    motion = ad.make_motion(plant, time, circle, circle[:, ::-1] * (-1, 1), -circle)
    strayed = motion.q.copy()
    strayed[[9000, 19_000]] *= 1.01
    with pytest.warns(ad.AffineDriftWarning):
        results = ad.analyze(
            plant,
            replace(motion, q=strayed),
            tmp_path / "out",
            branches=0,
            table_format="parquet",
            skip=["origins", "energy", "sensitivity"],
        )
    notices = [
        item for item in results.summary["notices"] if item["fields"].get("level") == "position"
    ]
    assert [item["fields"]["state"] for item in notices] == [9000]


def test_errors_keep_their_kind_when_they_are_given_a_place(tmp_path):
    with pytest.raises(ad.UnknownNameError, match=r"arm_2r\.urdf: 'passive'") as caught:
        ad.load("arm_2r", passive=["knee"])
    assert caught.value.valid == ("shoulder", "elbow")
    with pytest.raises(ad.FileError, match="no such file"):
        ad.read_motion(tmp_path / "gone.csv", ad.load("arm_2r"))
