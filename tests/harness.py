"""Runs an app as a user would: in a folder of its own, under a real server, with the real command."""

import functools
import itertools
import json
import os
import shutil
import socket
import subprocess
import sys
import textwrap
import time
import zlib
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

import timeless

APPS = Path(__file__).parent / "apps"
TIMELESS = [sys.executable, "-P", "-c", "from timeless.cli.main import main; main()"]


_loaded = functools.cache(timeless.load)  # a file's name is a digest of its contents


def clean_environment(**extra):
    kept = {name: os.environ[name] for name in ("PATH", "LANG", "PYTHONPYCACHEPREFIX") if name in os.environ}
    return kept | {"COLUMNS": "200"} | {name: str(value) for name, value in extra.items()}


# Each worker has ports of its own, below those that the kernel hands out: a free one of those is soon taken.
_FIRST_PORT = 10_000 + 1000 * (int(os.environ.get("PYTEST_XDIST_WORKER", "gw19")[2:]) % 20)
_ports = (_FIRST_PORT + (os.getpid() * 211 + number) % 1000 for number in itertools.count())


def free_port():
    for port in itertools.islice(_ports, 1000):
        with suppress(OSError), socket.socket() as probe:
            probe.bind(("127.0.0.1", port))
            return port
    raise AssertionError("no port is free")


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.02)


class Project:
    """A folder with `main.py` in it. `app` is the name of a file in tests/apps, or source code."""

    def __init__(self, folder, app, **environment):
        self.folder, self.environment, self.log = folder, environment, ""
        self.store = folder / ".timeless"
        source = textwrap.dedent(app) if "\n" in app else (APPS / f"{app}.py").read_text()
        (folder / "main.py").write_text(source)

    @contextmanager
    def serving(self, *options, server="uvicorn", faults=False, **environment):
        """Gives a client. A fault of the recorder's fails the test, unless it expects `faults`."""
        port, log = free_port(), self.folder / "server.log"
        arguments = {
            "uvicorn": ["--port", str(port), *([] if "--loop" in options else ["--loop", "asyncio"])],
            "gunicorn": ["--bind", f"127.0.0.1:{port}"],
            "flask": ["run", "--port", str(port)],
        }[server]
        command = [sys.executable, "-m", server, "--app=" * (server == "flask") + "main:app", *arguments, *options]
        variables = clean_environment(HOME=self.folder, **self.environment | environment)
        with log.open("w") as output:
            self.process = subprocess.Popen(command, cwd=self.folder, env=variables, stdout=output, stderr=output)

        def listening():
            assert self.process.poll() is None, log.read_text()
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        try:
            wait_until(listening)
            # A server closes the connection after a crash, which a reused one would trip over.
            limits = httpx.Limits(max_keepalive_connections=0)
            with httpx.Client(
                base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=30, limits=limits
            ) as client:
                yield client
        finally:
            self.process.terminate()
            try:
                self.process.wait(20)
            finally:
                self.process.kill()
        self.log = log.read_text()
        assert faults or "internal fault" not in self.log, self.log

    def python(self, code, faults=False, **environment):
        """Runs a script beside the app, and gives what it printed."""
        variables = clean_environment(**self.environment | environment)
        command = [sys.executable, "-c", textwrap.dedent(code)]
        done = subprocess.run(command, cwd=self.folder, env=variables, capture_output=True, text=True, timeout=120)
        self.log = done.stderr
        assert done.returncode == 0, done.stderr
        assert faults or "internal fault" not in done.stderr, done.stderr
        return done.stdout

    def timeless(self, *arguments, stdin="", **environment):
        variables = clean_environment(**self.environment | environment)
        command = [*TIMELESS, *map(str, arguments)]
        return subprocess.run(
            command, cwd=self.folder, env=variables, input=stdin, capture_output=True, text=True, timeout=300
        )

    def replay(self, *arguments, **environment):
        done = self.timeless("replay", "--json", *arguments, **environment)
        assert done.returncode in (0, 1), done.stderr
        results = json.loads(done.stdout)
        passed = bool(results) and all(result["verdict"] in ("match", "masked") for result in results)
        assert done.returncode == (0 if passed else 1)
        return results

    def replay_by_name(self, *arguments, **environment):
        """Results by the request's X-Request-ID, or else by its path."""
        return {result["request_id"] or result["path"]: result for result in self.replay(*arguments, **environment)}

    def flights(self):
        return sorted(map(_loaded, self.store.glob("*.flight")), key=lambda flight: flight.time_ns)

    def flight(self, name):
        (flight,) = (each for each in self.flights() if name in (each.path, each.summary.request_id))
        return flight

    def unpacked(self, flight=None):
        files = self.store.glob(f"{flight.id}.flight" if flight else "[!.]*")
        return b"\0".join(zlib.decompress(file.read_bytes()[5:]) for file in files)

    def edited(self, folder, *replacements):
        """A copy of the project, with its flights, in which each (old, new) is applied to the app."""
        shutil.copytree(self.folder, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
        source = (self.folder / "main.py").read_text()
        for old, new in replacements:
            assert old in source, old
            source = source.replace(old, new)
        return Project(folder, source, **self.environment)


def named(name, **headers):
    """Headers that give a request a name, by which its flight and its result are found."""
    return {"x-request-id": name} | {key.replace("_", "-"): value for key, value in headers.items()}


def assert_verdict(result, verdict="match"):
    assert result["verdict"] == verdict, json.dumps(result, ensure_ascii=False)


def assert_edits_diverge(project, folder, edits):
    """The second half of every source's test. `edits` maps a flight's name to the (old, new) that must upset it."""
    results = project.edited(folder, *edits.values()).replay_by_name(*(project.flight(name).id for name in edits))
    assert {name: result["verdict"] for name, result in results.items()} == dict.fromkeys(edits, "diverged")
