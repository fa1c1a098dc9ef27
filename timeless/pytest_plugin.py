"""Collects each `.flight` file as a test. Every pytest run loads this, so the rest loads only once there is one."""

from pathlib import Path

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("timeless").addoption(
        "--timeless-app",
        metavar="MODULE:ATTRIBUTE",
        help="The app that flights are replayed on. Default: the one in [tool.timeless], or in the flight.",
    )


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix.lower() != ".flight" or file_path.name.startswith("._"):
        return None
    from timeless.replay.items import FlightFile

    return FlightFile.from_parent(parent, path=file_path)
