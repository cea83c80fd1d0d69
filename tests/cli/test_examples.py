"""Each example prints the figures that the manual, a published source or a closed form gives."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
# By example: a pattern for each claim, and the numbers that its groups must be near.
CLAIMS = {
    "barrier": {
        r"Without.* to (\S+)": (np.sin(-1.2) + np.sin(-0.6),),
        r"With the.* to (\S+)": (-0.5,),
    },
    "bead": {
        r"velocity +acceleration \[ *(\S+).*reaction \[ *(\S+)": (-(3**2), -2 * 3**2),
        r"radial +acceleration \[ *(\S+).*reaction \[ *(\S+)": (0, -5),
        r"tangential +acceleration \[ *\S+ +(\S+)": (4 / 2,),
    },
    "limits_bounded_input": {
        r"drift is (\d+).*False": (3,),
        r"totals: \[(\S+) (\S+?)\].*\[(\S+) +(\S+?)\]": (5, 7, -1, 1),
    },
    "limits_coordinates": {r"Relative.* gets (\S+)": (-20,), r"Absolute.* gets (\S+)": (25,)},
    "limits_coupling": {
        r"at 0°.* gets (\d+).* wrist (-\d+)": (48, -88),
        r"at -150°.* wrist (-\d+)": (-13,),
    },
    "limits_gravity_compensation": {
        r"Input u.* is (\S+)": (9.81 * np.sin(1),),
        r"Input w.* is (\S+)": (0,),
    },
    "limits_parallelogram": {r"accelerations miss by (\S+)": (0,), r"up to (\S+)": (12,)},
    "muscles": {r"(\d) patterns": (6 - 2,), r"0.24 s, (\d+)%": (100 * np.exp(-0.04 / 0.04),)},
    "passive_walker": {r"driven gait.* of (\S+) s": (0.41,), r"passive gait.* of (\S+) s": (0.70,)},
    "planar_golfer": {r"At (\S+) s the event": (0.349,), r"changes by (\S+)": (-14.20,)},
    "quadruped_balance": {r"ends (\d+) mm off.\n.*friction: True": (0,)},
}


@pytest.mark.parametrize("name", sorted(path.stem for path in EXAMPLES.glob("*.py")))
def test_example(tmp_path, name):
    command = [sys.executable, "-W", "error::UserWarning", EXAMPLES / f"{name}.py"]
    printed = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, check=True
    ).stdout
    for pattern, expected in CLAIMS[name].items():
        found = [float(number) for number in re.search(pattern, printed).groups()]
        assert found == pytest.approx(expected, rel=0.01, abs=1e-9), pattern
    assert (tmp_path / f"{name}.png").exists() == name.startswith("limits_")
