import os

import pytest
from hypothesis import settings

pytest.register_assert_rewrite("tests.harness")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI nothing may be missing, so a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"skipped in CI: {report.longrepr[2]}"
    return report


# These take longest. Were they left for last, one core would wait for the other.
_SLOW = "test_packaging heal/test_cases test_lanes sparra/test_flights test_resume test_sqlalchemy test_shop".split()


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: not any(f"{each}.py" in item.nodeid for each in _SLOW))


collect_ignore_glob = ["*.flight"]  # samples of the format, which the plugin would run
