"""An app in a folder of its own, with the real commands, a real server and the official MCP client."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from tests.harness import clean_environment, free_port, wait_until

APPS = Path(__file__).with_name("apps")
NODE = Path(__file__).parents[2] / ".venv-node"
TOKEN = "Bearer a-dummy-token-for-tests"
SPARDA = [sys.executable, "-P", "-m", "sparda"]
SERVERS = {
    "fastapi": [sys.executable, "-m", "uvicorn", "main:app", "--loop", "asyncio", "--port", "PORT"],
    "flask": [sys.executable, "-m", "flask", "run", "--port", "PORT"],
    "express": ["node", "server.js"],
    "next": ["node", str(NODE / "node_modules/next/dist/bin/next"), "dev", "-H", "127.0.0.1", "-p", "PORT"],
}


def tree(folder):
    own = (each for each in folder.rglob("*") if ".git" not in each.parts)
    return {str(each.relative_to(folder)): each.is_file() and (each.read_bytes(), each.stat().st_mode) for each in own}


@contextmanager
def beside_node_modules():
    if not (NODE / "installed").exists():
        pytest.skip("Express and Next.js are not installed: `make test` does that where there is npm")
    with tempfile.TemporaryDirectory(dir=NODE, ignore_cleanup_errors=True) as folder:
        yield Path(folder)


class Session:
    def __init__(self, portal, client):
        self._portal, self.client = portal, client

    def tools(self):
        return {each.name: each for each in self._portal.call(self.client.list_tools).tools}

    def result(self, tool, /, **arguments):
        return self._portal.call(self.client.call_tool, tool, arguments)

    def call(self, tool, /, **arguments):
        result = self.result(tool, **arguments)
        assert result.structured_content, result.content
        return result.structured_content

    def write(self, tool, /, **arguments):
        return self.call(tool, **arguments, confirmation_token=self.call(tool, **arguments)["confirmation_token"])

    def resource(self, uri):
        return json.loads(self._portal.call(self.client.read_resource, uri).contents[0].text)


@contextmanager
def connected(server, **options):
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server, **options)) as client:
        yield Session(portal, client)


class Site:
    def __init__(self, home, app=None):
        self.home, self.folder, self.app, self.port = home, home / "app", app, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.environment = clean_environment(HOME=home, TOKEN=TOKEN, PORT=self.port, NEXT_TELEMETRY_DISABLED=1)
        shutil.copytree(APPS / app, self.folder) if app else self.folder.mkdir()
        self.git("init", "-q")

    def git(self, *words):
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.org"]
        subprocess.run(["git", *identity, *words], cwd=self.folder, env=self.environment, check=True)

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-qm", "change")

    def write(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())

    def edit(self, name, old, new):
        text = (self.folder / name).read_text()
        assert old in text
        self.write({name: text.replace(old, new)})

    def sparda(self, *words, **variables):
        environment, command = self.environment | variables, [*SPARDA, *map(str, words)]
        return subprocess.run(command, cwd=self.folder, env=environment, input="", capture_output=True, text=True)

    def json(self, *words, exits=0, **variables):
        done = self.sparda(*words, "--json", **variables)
        assert done.returncode == exits, done.stdout + done.stderr
        return json.loads(done.stdout)

    def init(self, *words):
        return self.json("init", "--yes", "--url", self.url, *words)

    @property
    def settings(self):
        return json.loads((self.folder / "sparda.json").read_bytes())

    def enable(self, *names, **more):
        settings = self.settings | more
        for name in names:
            settings["tools"][name]["enabled"] = True
        self.write({"sparda.json": json.dumps(settings)})

    @property
    def seen(self):
        """The requests that reached the app's own code."""
        lines = (self.home / f"{self.port}.log").read_text().splitlines()
        return [line.removeprefix("SEEN ") for line in lines if line.startswith("SEEN ")]

    @contextmanager
    def running(self, command=None, port=None, **variables):
        port = port or self.port
        words, log = (
            [str(port) if each == "PORT" else each for each in command or SERVERS[self.app]],
            self.home / f"{port}.log",
        )
        options = {"cwd": self.folder, "env": self.environment | variables, "start_new_session": True}
        with log.open("w") as output, subprocess.Popen(words, stdout=output, stderr=output, **options) as server:

            def listening():
                assert server.poll() is None, log.read_text()
                with socket.socket() as probe:
                    return probe.connect_ex(("127.0.0.1", port)) == 0

            try:
                wait_until(listening, 60)
                headers = {"connection": "close"}
                with httpx.Client(
                    base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60, headers=headers
                ) as client:
                    yield client
            finally:
                if server.poll() is None:
                    os.killpg(server.pid, signal.SIGKILL)

    def dev(self, credential=TOKEN, **options):
        environment = self.environment | {"SPARDA_HEADER_AUTHORIZATION": credential}
        started = StdioServerParameters(command=SPARDA[0], args=[*SPARDA[1:], "dev", str(self.folder)], env=environment)
        return connected(started, **options)
