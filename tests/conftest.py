import os

# The tests run one process a core, so more threads or processes only queue. NumPy has yet to load.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("LOKY_MAX_CPU_COUNT", "1")

import gc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import affinedrift_pin as ad

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=15,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"
NO_SHARED = "the outside data in ../shared is not here"  # the one skip that CI allows


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI") and NO_SHARED not in str(report.longrepr):
        report.outcome = "failed"
        report.longrepr = f"A skip is a failure in CI: {report.longrepr}"
    return report


def pytest_collection_finish():
    gc.freeze()  # or every search for cycles goes through all the modules and tests again


@pytest.fixture
def every_core(monkeypatch):
    """Let the package start as many processes as it would for a user."""
    monkeypatch.delenv("LOKY_MAX_CPU_COUNT")


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip(NO_SHARED)
    return SHARED


@pytest.fixture(scope="session")
def cases(shared):
    return shared / "cases"


@pytest.fixture(scope="session")
def gait(shared):
    return shared / "reference" / "gait"


@pytest.fixture(scope="session")
def arm26(shared):
    return shared / "reference" / "arm26"


@pytest.fixture(scope="session")
def real_robots():
    """The folder of example-robot-data's robots."""
    import pinocchio

    folders = [
        parent / "share/example-robot-data/robots" for parent in Path(pinocchio.__file__).parents
    ]
    if not any(folder.is_dir() for folder in folders):
        pytest.skip("the package example-robot-data is not installed")
    return next(folder for folder in folders if folder.is_dir())


@pytest.fixture(scope="session")
def driver(shared):
    return shared / "swings" / "driver.c3d"


@pytest.fixture(scope="session")
def demo():
    from affinedrift_pin.golf.demo import demo_swing

    plant = ad.load("golfer")
    return plant, demo_swing(plant)


@pytest.fixture(scope="session")
def reach():
    """A simulated half second of the 2R arm under smooth torques."""
    plant, time = ad.load("arm_2r"), np.linspace(0, 0.5, 101)
    torques = np.column_stack([18 + 4 * np.sin(6 * time), 3 + np.cos(9 * time)])
    return plant, ad.simulate(plant, [0.3, 0.8], [0.5, -0.4], time, torques)


@pytest.fixture
def command(capsys):
    """Run the command line in this process; gives the status, the output and the errors."""
    from affinedrift_pin.cli.main import main

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run
