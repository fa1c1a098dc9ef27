"""What reaches a terminal."""

import json
import os
import pty
import re
import subprocess
from contextlib import suppress

import pytest

from tests.flights.files import written
from tests.harness import TIMELESS, clean_environment
from timeless.flights.model import Failure

ESCAPES = "\x1b]0;title\x07\x1b[2J\x9b2J\r\u202e[blink]é"


def on_a_terminal(project, *arguments, stdout=None):
    """What the terminal got, and what `stdout` did if it is a pipe."""
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [*TIMELESS, *arguments],
        cwd=project.folder,
        env=clean_environment(TERM="xterm", PYTHONUTF8=1),
        stdin=subprocess.DEVNULL,
        stdout=stdout or theirs,
        stderr=theirs,
    ) as process:
        os.close(theirs)
        shown = b""
        with open(ours, "rb", buffering=0) as terminal, suppress(OSError):  # how Linux says that it closed
            while chunk := terminal.read(4096):
                shown += chunk
        return shown.decode(), process.communicate()[0]


@pytest.fixture(scope="module")
def escaping(project, tmp_path_factory):
    """A flight with escapes in each place that a command prints."""
    copy, flight = project.edited(tmp_path_factory.mktemp("escapes")), project.flight("good")
    event = next(event for event in flight.events if event.call == "stock")
    site, body = event.site._replace(file=ESCAPES), ESCAPES.encode()
    flight = flight._replace(
        service=ESCAPES,
        route=ESCAPES,
        request=flight.request._replace(path=f"/{ESCAPES}"),
        response=flight.response._replace(headers=(("x-note", ESCAPES),), body=body),
        events=(event._replace(call=ESCAPES, lane="", answer=body, site=site),),
        exception=Failure("app", ESCAPES, ESCAPES, frames=(site,)),
        redaction=flight.redaction._replace(replaced=((ESCAPES, ESCAPES),)),
    )
    file = written(copy.folder / "odd", flight)
    (copy.folder / "odd" / "\x1b[2J.flight").touch()
    return copy, file


@pytest.mark.parametrize("command", ["ls", "show", "show --full", "replay"])
def test_escapes_in_a_flight_stay_text(escaping, command):
    project, file = escaping
    named = [file] * command.startswith("show")
    shown, _ = on_a_terminal(project, *command.split(), *named, "--store", "odd")
    assert r"\x1b]0;title\x07\x1b[2J\x9b2J\r\u202e[blink]é" in shown
    assert "\x1b[36m" in shown  # our own colours do get through
    assert not re.search("\x1b]|\x1b\\[2J|[\x07\x9b\u202e]", shown)


def test_text_that_the_terminal_can_not_encode_is_escaped(escaping):
    project, file = escaping
    done = project.timeless("show", file, PYTHONIOENCODING="ascii")
    assert done.returncode == 0
    assert r"[blink]\xe9" in done.stdout


def test_the_progress_bar_goes_to_the_terminal_and_not_into_the_json(project):
    shown, piped = on_a_terminal(project, "replay", "--json", stdout=subprocess.PIPE)
    assert "Replaying" in shown
    assert "100%" in shown
    assert len(json.loads(piped)) == 3
