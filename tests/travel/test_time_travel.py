"""`--trace`, `--at`, `--watch`, `--debug` and `bisect`."""

import itertools
import json
import socket
import subprocess
from contextlib import contextmanager

import pytest
from debugpy.common.messaging import JsonIOStream

from tests.harness import TIMELESS, clean_environment, free_port
from tests.travel.conftest import KEY, commit, edit, git, line_of


def test_a_trace_has_each_line_with_what_changed_and_no_secret(project):
    blue, red = sorted(project.replay("red", "blue", "--trace"), key=lambda each: each["request_id"])
    assert (red["verdict"], blue["verdict"], KEY in json.dumps(red)) == ("match", "match", False)
    frames, steps = red["trace"]["frames"], red["trace"]["steps"]
    assert [each["function"] for each in frames if "<" not in each["function"]] == ["average", "points_of", "mean"]
    assert frames[-1]["caller"] == 0
    own = [each for each in steps if each["frame"] == len(frames) - 1]
    assert [each["line"] - line_of("def mean") for each in own] == [1, 2, 3, 2, 3, 2, 4, 4]
    assert [each["changed"]["total"] for each in own if "total" in each.get("changed", ())] == [0, 3, 8]
    assert (own[-1]["event"], own[-1]["value"], own[-1]["calls"]) == ("return", 4.0, 1)
    assert "pause" in [each["event"] for each in steps]
    assert [(each["event"], each.get("value")) for each in blue["trace"]["steps"][-2:]] == [
        ("exception", "ZeroDivisionError: division by zero"),
        ("unwind", None),
    ]
    shown = project.timeless("replay", "red", "--trace").stdout
    assert ("total += each" in shown, "total = 8" in shown) == (True, True)


def test_a_long_trace_is_cut_and_the_verdict_stands(project):
    edit(project, "    total = 0\n", "    for total in range(60_000):\n        total = 0\n")
    (result,) = project.replay("red", "--trace")
    assert (result["verdict"], result["trace"]["is_cut"]) == ("match", True)


def test_a_trace_goes_with_its_flight(project):
    project.replay("red", "--trace")
    assert len(list(project.environment["XDG_CACHE_HOME"].rglob("*.json"))) == 1
    assert project.timeless("prune", "--max-size", "1").returncode == 0
    assert not list(project.environment["XDG_CACHE_HOME"].rglob("*.json"))


def test_at_prints_the_locals_each_time(project):
    place = f"main.py:{line_of('total += each')}"
    (result,) = project.replay("red", "--at", place)
    assert [each["locals"] for each in result["at"]] == [
        {"points": [3, 5], "total": 0, "each": 3},
        {"points": [3, 5], "total": 3, "each": 5},
    ]
    assert "    points = [3, 5]\n" in project.timeless("replay", "red", "--at", f"./{place}").stdout
    done = project.timeless("replay", "blue", "--at", place)
    assert (done.returncode, f"no replay reached {place}. The nearest" in done.stderr) == (1, True)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--at", "main.py"], "a file and a line"),
        (["--at", "other.py:3"], "no file other.py"),
        (["--trace", "--pdb"], "--trace and --pdb don't go together"),
        (["--debug"], "one FLIGHT, and not 5"),
    ],
    ids=range(4),
)
def test_bad_usage_is_named(project, words, said):
    done = project.timeless("replay", *words)
    assert (done.returncode, said in done.stderr) == (2, True)


@contextmanager
def started(project, *words):
    """Gives the process, and a function that reads its output up to a text."""
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    command = ["timeout", "200", *TIMELESS, *map(str, words)]
    with subprocess.Popen(
        command, cwd=project.folder, env=clean_environment(**project.environment), **pipes
    ) as process:

        def until(text):
            seen = ""
            while text not in seen:
                line = process.stdout.readline()
                assert line, seen
                seen += line
            return seen

        try:
            yield process, until
        finally:
            process.terminate()


def test_watch_replays_at_each_save_and_outlives_a_broken_one(project):
    with started(project, "replay", "red", "--watch") as (_, until):
        assert "1 match" in until("Waiting")
        edit(project, "total = 0", "total = = 0")
        assert "SyntaxError" in until("Waiting")
        edit(project, "total = = 0", "total = 100")
        assert "1 differs" in until("Waiting")


class Debugger:
    """A client of the protocol, on debugpy's own framing."""

    def __init__(self, connection):
        self.stream, self._numbers, self._inbox = JsonIOStream.from_socket(connection), itertools.count(1), []

    def next(self, **fields):
        while not (found := [each for each in self._inbox if fields.items() <= each.items()]):
            self._inbox.append(self.stream.read_json())
        self._inbox.remove(found[0])
        return found[0]

    def send(self, command, **arguments):
        self.stream.write_json(
            {"seq": (seq := next(self._numbers)), "type": "request", "command": command, "arguments": arguments}
        )
        return seq

    def ask(self, command, **arguments):
        reply = self.next(request_seq=self.send(command, **arguments))
        assert reply["success"], reply
        return reply.get("body")


@pytest.mark.parametrize("verdict", ["match", "diverged"])
def test_a_debugpy_client_stops_at_a_breakpoint_and_at_a_divergence(project, verdict):
    line, port = line_of("return total /"), free_port()
    if verdict == "diverged":
        edit(project, "SELECT points", "SELECT 2 * points")
    with started(project, "replay", "red", "--debug", "--port", port) as (process, until):
        until(f"127.0.0.1:{port}")
        with socket.create_connection(("127.0.0.1", port), timeout=60) as connection:
            client = Debugger(connection)
            client.ask("initialize", adapterID="debugpy", linesStartAt1=True, pathFormat="path")
            client.send("attach", justMyCode=True)
            client.next(event="initialized")
            client.ask("setBreakpoints", source={"path": str(project.folder / "main.py")}, breakpoints=[{"line": line}])
            client.ask("configurationDone")
            thread = client.next(event="stopped")["body"]["threadId"]
            frames = client.ask("stackTrace", threadId=thread)["stackFrames"]
            own = next(each for each in frames if each["source"]["path"].endswith("main.py"))
            asked = "(total, points)" if verdict == "match" else "team"
            value = client.ask("evaluate", expression=asked, frameId=own["id"])["result"]
            expected = (line, "(8, [3, 5])") if verdict == "match" else (line_of("SELECT points"), "'red'")
            assert (own["line"], value) == expected
            client.send("continue", threadId=thread)
            until(f"1 {verdict}")
            client.stream.close()
        assert process.wait() == (verdict != "match")


def _history(project, edits, count):
    commits = []
    for number in range(count):
        edit(project, *edits.get(number, ("import asyncio\n", f"import asyncio\n# {number}\n")))
        commits.append(commit(project, f"Change {number}"))
    return commits


def test_bisect_finds_a_planted_commit_among_fifty(project):
    good, broken = git(project, "rev-parse", "HEAD"), ("import hmac", "import absent")
    commits = _history(project, {23: broken, 26: broken[::-1], 37: ("total = 0", "total = 1")}, 50)
    edit(project, "total = 1", "total = 0  # not committed")
    before = git(project, "diff"), (project.folder / ".git/index").read_bytes(), git(project, "reflog")
    done = project.timeless("bisect", "red", "--good", good, "--json")
    found = json.loads(done.stdout)
    assert (done.returncode, found["commit"], found["cause"]) == (0, commits[37], "another body")
    assert (found["tried"][0]["outcome"], len(found["tried"]) < 11) == ("skipped", True)
    assert (git(project, "diff"), (project.folder / ".git/index").read_bytes(), git(project, "reflog")) == before


def test_bisect_finds_where_a_recorded_crash_came_in(project):
    safe, other = ("len(points)", "max(len(points), 1)"), ("ORDER BY 1", "")
    commits = _history(
        project, {0: safe, 1: ("team = ?", "team = ? ORDER BY 1"), 2: (f" {other[0]}", ""), 3: safe[::-1]}, 5
    )
    done = project.timeless("bisect", "blue", "--good", commits[0])
    assert (done.returncode, "Change 3" in done.stdout, "now raises ZeroDivisionError" in done.stdout) == (
        0,
        True,
        True,
    )


def test_bisect_blames_no_commit_where_it_cannot_tell(project):
    good = git(project, "rev-parse", "HEAD")
    commits = _history(project, {1: ("total = 0", "total = = 1"), 2: ("total = = 1", "total = 1")}, 3)
    done = project.timeless("bisect", "red", "--good", commits[0], "--json")
    assert (done.returncode, {each["commit"] for each in json.loads(done.stdout)["candidates"]}) == (
        1,
        set(commits[1:]),
    )
    assert project.timeless("bisect", "red", "--good", good, "--bad", commits[0]).returncode == 1
    assert "not an ancestor" in project.timeless("bisect", "red", "--good", "HEAD", "--bad", good).stderr
