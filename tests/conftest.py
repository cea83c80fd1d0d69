import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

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


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"A skip is a failure in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the outside data in ../shared is not here")
    return SHARED


@pytest.fixture(scope="session")
def arm26(shared):
    return shared / "reference" / "arm26"


@pytest.fixture(scope="session")
def real_robots():
    """The folder of example-robot-data's robots."""
    import pinocchio

    folders = [parent / "share/example-robot-data/robots" for parent in Path(pinocchio.__file__).parents]
    if not any(folder.is_dir() for folder in folders):
        pytest.skip("the package example-robot-data is not installed")
    return next(folder for folder in folders if folder.is_dir())
