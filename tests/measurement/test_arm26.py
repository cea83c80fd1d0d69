import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import affinedrift_pin as ad


@pytest.fixture(scope="module")
def plant(arm26):
    return ad.load(arm26 / "arm26.urdf", gravity=(0, -9.8066, 0))


def test_opensims_induced_accelerations(arm26, plant):
    motion = ad.read_motion(arm26 / "states.csv", plant)
    parts = ad.decompose(plant, motion.q, motion.v, motion.u)
    ours = parts.to_dataframe(motion.time).merge(parts.at_com().to_dataframe(motion.time))
    both = pd.read_csv(arm26 / "induced.csv").merge(
        ours, on=["time", "source"], suffixes=("_opensim", "")
    )
    assert len(both) == 500
    assert_allclose(both[[*plant.coordinates, "x", "y", "z"]], both.iloc[:, 2:7], atol=1e-9, rtol=0)
    assert ad.origins(plant, motion).closure < 1e-3


def test_opensims_moments(arm26, plant):
    motion = ad.read_motion(arm26 / "elbow_flex.mot", plant, lowpass=6)
    published = np.loadtxt(arm26 / "elbow_flex_moments.sto", skiprows=7)[:, 1:]
    assert np.sqrt(np.mean((motion.u - published)[12:-12] ** 2, axis=0)).max() < 0.02
    assert ad.origins(plant, motion).closure < 1e-3


def test_opensims_inverse_kinematics(arm26, plant):
    fit = ad.fit_markers(arm26 / "elbow_flex.trc", plant)
    assert_allclose(
        np.degrees(fit.motion.q), np.loadtxt(arm26 / "elbow_flex.mot", skiprows=11)[:, 1:], atol=0.2
    )
