"""What people really pass from Python."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import affinedrift_pin as ad
from tests.references import with_warnings

ARM, Q, V = ad.load("arm_2r", groups={"arm": ["shoulder", "elbow"]}), [0.3, 0.8], [0.5, -0.4]
TIME = np.linspace(0, 1, 101)
ANGLES = np.column_stack([np.sin(TIME), 1 + TIME**2])


def test_pandas_is_matched_by_its_labels():
    backwards = pd.Series({"elbow": 0.8, "shoulder": 0.3})
    assert_allclose(
        ad.decompose(ARM, backwards, V, backwards).total, ad.decompose(ARM, Q, V, Q).total
    )
    table = pd.DataFrame(ANGLES[:, ::-1], columns=["elbow", "shoulder"])
    assert_allclose(ad.make_motion(ARM, TIME, table).q, ANGLES)
    with pytest.raises(ad.AffineDriftError, match="shoulder"):
        ad.decompose(ARM, pd.Series({"elbow": 0.8, "wrist": 0.3}), V)


@pytest.mark.parametrize(
    "start", [pd.Timedelta(0), pd.Timestamp("2020-01-01"), pd.Timestamp("2020-01-01", tz="UTC")]
)
def test_dates_and_durations_are_times(start):
    assert_allclose(
        ad.make_motion(ARM, start + pd.to_timedelta(TIME, unit="s"), ANGLES).time, TIME, atol=1e-8
    )


def test_known_inputs_keep_their_values():
    twice = ad.load(
        "arm_2r",
        input=[{"name": "push", "frame": "tip", "force": [1, 0, 0], "role": "disturbance"}],
    )
    a = ad.decompose(twice, Q, V, [5, 1, 3]).total
    assert_allclose(ad.inverse_dynamics(twice, Q, V, a, known={"push": 3}).u, [5, 1, 3])
    assert_allclose(
        with_warnings(ad.inverse_dynamics, twice, Q, V, a, known=[5, 1, 0])[0].u, [5, 1, 0]
    )


def test_a_boolean_event_fires():
    motion = ad.simulate(ARM, Q, V, TIME, until=lambda t, q, v: q[0] < 0)
    assert (motion.ended, motion.q[-1, 0]) == ("event", pytest.approx(0, abs=1e-6))


def test_mistakes_are_refused_in_our_own_words():
    with pytest.raises(ad.AffineDriftError, match="t, q, v"):
        ad.simulate(ARM, Q, V, TIME, u=lambda t: [0, 0])
    with pytest.raises(ad.AffineDriftError):
        ad.authority(
            ad.load("arm_2r", bounds={"shoulder": [-1, 1], "elbow": [-1, 1]}), Q, V
        ).vertices(3)


def test_a_group_stands_for_its_inputs():
    assert_allclose(
        ad.decompose(ARM, Q, V, {"arm": 2}).total, ad.decompose(ARM, Q, V, [2, 2]).total
    )
    bounded = ad.load("arm_2r", groups={"arm": ["shoulder", "elbow"]}, bounds={"arm": [-3, 4]})
    assert_allclose(bounded.bounds, [[-3, 4], [-3, 4]])


def test_an_unpickled_result_is_still_frozen():
    motion = pickle.loads(pickle.dumps(ad.make_motion(ARM, TIME, ANGLES)))
    with pytest.raises(ValueError, match="read-only"):
        motion.q[0] = 0


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    ad.analyze(ARM, ad.make_motion(ARM, TIME, ANGLES), "~/x", branches=0)
    assert (tmp_path / "x/summary.json").exists()


def test_a_tables_angles_never_stand_in_for_what_it_lacks(reach):
    plant, motion = reach
    table = motion.to_dataframe()
    with pytest.raises(ad.AffineDriftError, match="shoulder_acc"):
        ad.inverse_dynamics(plant, table, table, table.drop(columns=["shoulder_acc", "elbow_acc"]))
    with pytest.raises(ad.AffineDriftError, match="elbow"):
        ad.decompose(plant, table, table, table.drop(columns="elbow_torque"))


def test_a_misspelt_label_beside_a_groups_is_refused():
    plant = ad.load("arm_2r", groups={"arm": ["shoulder"]})
    with pytest.raises(ad.AffineDriftError, match="elbw"):
        ad.decompose(plant, [0, 0], [0, 0], pd.Series({"arm": 1.0, "elbw": 2.0}))
