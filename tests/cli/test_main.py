"""What all commands share: help, refusals and exit codes."""

import subprocess
import sys

import pytest

from tests.flights.files import SAMPLE, STARTUP
from tests.harness import clean_environment


def after(prelude, *arguments, cwd):
    """Runs the command in a process that has run `prelude`."""
    command = [sys.executable, "-P", "-c", f"{prelude}\nfrom timeless.cli.main import main; main()"]
    return subprocess.run(
        [*command, *arguments], cwd=cwd, env=clean_environment(), capture_output=True, text=True, timeout=120
    )


def test_help_lists_the_commands(empty):
    done = empty.timeless("--help")
    assert done.returncode == 0
    assert all(f"\n  {name} " in done.stdout for name in ("demo", "ls", "replay", "show"))


@pytest.mark.parametrize("arguments", [["nonsense"], ["show"], ["replay", "--jobs", "0"]], ids=" ".join)
def test_bad_usage_exits_2(empty, arguments):
    done = empty.timeless(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("Usage: ")


@pytest.mark.parametrize("command", ["show", "replay"])
@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("missing.flight", "missing.flight: no such file"),
        ("cut.flight", "cut.flight is damaged: it is cut short"),
        ("main.py", "main.py is not a flight"),
        ("0123abcd", "0123abcd is not the id, request id or trace id of a flight in "),
        ("", "a flight's name can't be empty"),
    ],
)
def test_an_unusable_flight_gets_one_message_and_exit_2(empty, command, name, message):
    (empty.folder / "cut.flight").write_bytes(SAMPLE.read_bytes()[:100])
    done = empty.timeless(command, name)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert done.stderr.startswith(f"timeless: {message}")


def test_a_start_up_recording_is_not_replayed(empty):
    done = empty.timeless("replay", STARTUP)
    assert done.returncode == 2
    assert "is a start-up recording" in done.stderr


def test_an_invalid_setting_exits_2(empty):
    done = empty.timeless("ls", TIMELESS_STORE="ftp://bucket")
    assert done.returncode == 2
    assert done.stderr.startswith("timeless: TIMELESS_STORE is invalid")


def test_an_internal_error_has_a_code_that_is_no_verdicts(tmp_path):
    done = after("from timeless.flights.store import Store; Store.files = None", "replay", cwd=tmp_path)
    assert done.returncode == 70
    assert "a bug in Timeless" in done.stderr


def test_a_missing_extra_gets_one_line(tmp_path):
    done = after("import sys; sys.modules['fastapi'] = None", "demo", cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "needs the demo extra" in done.stderr
