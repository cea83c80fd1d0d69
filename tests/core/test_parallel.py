"""Sharing tasks between this process and others, when the user has not chosen how."""

import os
import time

import loky
import pytest

from affinedrift_pin.core.parallel import Failure, run_all, with_helpers

pytestmark = pytest.mark.usefixtures("every_core")


@pytest.mark.parametrize("ahead", [True, False], ids=["started ahead", "started once it pays"])
def test_other_processes_share_the_tasks_and_the_outcomes_keep_their_order(ahead):
    def work(number):
        time.sleep(0.4)
        return 12 // number, os.getpid()

    executor = with_helpers(None, "json") if ahead else None
    failed, *outcomes = run_all(work, range(7), executor, "Tasks")
    assert isinstance(failed, Failure)
    assert "ZeroDivisionError" in failed.cause
    quotients, processes = zip(*outcomes, strict=True)
    assert quotients == (12, 6, 4, 3, 2, 2)
    assert (set(processes) != {os.getpid()}) == (loky.cpu_count() > 1)


def test_a_users_choice_is_kept():
    assert with_helpers(1, "json") == 1
