"""Stands in for GitHub: a bare repository that wants a token, and a runner for the workflows' own steps."""

import base64
import json
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

import yaml

from tests.harness import clean_environment
from tests.keeping.shop import git

ROOT = Path(__file__).parents[2]
WORKFLOWS = ROOT / "integrations" / "github"
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
OURS = "OWNER/timeless@COMMIT"
TOKEN = "dummy-token-of-the-job"
_HEADER = "Basic " + base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()
# Each notes its arguments in a file of its name. Packaging has tests of its own, so nothing is installed here.
_PROGRAMS = {
    "sudo": 'echo "$*" >> "$0.log"',
    "python": f'[[ " $* " == *" -m pip "* ]] || exec {sys.executable} "$@"\necho "$*" >> "$0.log"',
    "gh": f'exec {sys.executable} -IS {Path(__file__).with_name("gh.py")} "$0.json" "$@"',
}


def steps_of(workflow):
    (job,) = yaml.safe_load((WORKFLOWS / workflow).read_text())["jobs"].values()
    return job["steps"]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        head, body, status = b"", b"", 401
        if self.headers.get_all("authorization") == [_HEADER]:
            path, _, query = self.path.partition("?")
            variables = clean_environment(
                GIT_PROJECT_ROOT=self.server.folder,
                GIT_HTTP_EXPORT_ALL=1,
                REMOTE_USER="job",
                REQUEST_METHOD=self.command,
                PATH_INFO=path,
                QUERY_STRING=query,
                CONTENT_TYPE=self.headers.get("content-type", ""),
                HTTP_CONTENT_ENCODING=self.headers.get("content-encoding", ""),
                GIT_PROTOCOL=self.headers.get("git-protocol", ""),
            )
            given = self.rfile.read(int(self.headers.get("content-length", 0)))
            done = subprocess.run(["git", "http-backend"], input=given, env=variables, capture_output=True)
            (head, _, body), status = done.stdout.partition(b"\r\n\r\n"), 200
        self.send_response(status)
        for line in head.decode().splitlines():
            self.send_header(*line.split(": ", 1))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *args):
        pass


class Remote(ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.folder, self.bare = folder, folder / "shop.git"
        self.url, self.bin = f"http://127.0.0.1:{self.server_port}", folder / "bin"
        self.bin.mkdir(parents=True)
        git(folder, "init", "--bare", "--initial-branch=main", self.bare)
        for name, script in _PROGRAMS.items():
            (self.bin / name).write_text(f"#!/bin/bash\n{script}\n")
            (self.bin / name).chmod(0o755)
        self.pull_requests = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    @property
    def pull_requests(self):
        return json.loads((self.bin / "gh.json").read_text())

    @pull_requests.setter
    def pull_requests(self, value):
        (self.bin / "gh.json").write_text(json.dumps(value))


class Ran(NamedTuple):
    name: str
    code: int
    log: str
    environment: dict


class Runner:
    """One job. `context` has the value of each name in an expression, and `variables` are the job's own."""

    def __init__(self, remote, folder, reference, context, **variables):
        self.remote, self.reference, self.ran, self.uploaded, self.has_failed = remote, reference, [], [], False
        self.workspace, self.temp = folder / "workspace", folder / "temp"
        for each in (self.workspace, self.temp, folder / "home"):
            each.mkdir(parents=True)
        self.context = {"runner.temp": str(self.temp), "github.token": TOKEN, "github.base_ref": ""} | context
        self.variables = clean_environment(
            HOME=folder / "home",
            GIT_CONFIG_NOSYSTEM=1,
            RUNNER_TEMP=self.temp,
            GITHUB_STEP_SUMMARY=self.temp / "summary.md",
            GITHUB_SERVER_URL=remote.url,
            GITHUB_REPOSITORY="OWNER/shop",
            **variables,
        )
        self.variables["PATH"] = f"{remote.bin}:{Path(sys.executable).parent}:{self.variables['PATH']}"

    @property
    def summary(self):
        return (self.temp / "summary.md").read_text()

    @property
    def log(self):
        return "".join(each.log for each in self.ran)

    def holders(self, secret):
        return [each.name for each in self.ran if secret in each.environment.values()]

    def _value(self, expression, context):
        functions = {"cancelled": bool, "contains": lambda items, item: item in items}
        functions["hashFiles"] = lambda name: "digest" * (self.workspace / name).exists()
        words = {"&&": " and ", "||": " or ", "!": " not "}

        def in_python(match):
            return repr(context[match["name"]]) if match["name"] else words.get(match[0], match[0])

        return eval(
            re.sub(r"'[^']*'|(?P<name>\w+(?:\.[\w*-]+)+)|&&|\|\||!=?", in_python, expression).strip(), functions
        )

    def _filled(self, text, context):
        return re.sub(r"\$\{\{(.*?)\}\}", lambda match: str(self._value(match[1], context)), str(text))

    def _check_out(self, options):
        assert options == {"persist-credentials": False}
        git(self.workspace, "init")
        git(self.workspace, "remote", "add", "origin", f"{self.remote.url}/shop.git")
        git(self.workspace, "fetch", "--depth=1", self.remote.bare.as_uri(), self.reference)
        git(self.workspace, "checkout", "--detach", "FETCH_HEAD")

    def _run(self, name, step, context, variables):
        command, folder = ["bash", "-eo", "pipefail", "-c", step["run"]], step.get("working-directory", ".")
        folder = self.workspace / self._filled(folder, context)
        done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True, timeout=300)
        self.ran.append(Ran(name, done.returncode, done.stdout + done.stderr, variables))
        return done.returncode == 0

    def _step(self, name, step, context, variables):
        variables = variables | {key: self._filled(value, context) for key, value in step.get("env", {}).items()}
        options, action = step.get("with", {}), step.get("uses", "").partition("@")[0]
        if "run" in step:
            return self._run(name, step, context, variables)
        if step["uses"] == OURS:
            given = {key: each.get("default") for key, each in ACTION["inputs"].items()} | options
            inputs = {f"inputs.{key}": self._filled(value, context) for key, value in given.items()}
            inner = (each for each in ACTION["runs"]["steps"] if self._value(each["if"], inputs))
            variables |= {"GITHUB_ACTION_PATH": str(ROOT)}
            return all(self._step(f"{options['task']}: {each['name']}", each, inputs, variables) for each in inner)
        if action == "actions/checkout":
            self._check_out(options)
        elif action == "github/codeql-action/upload-sarif":
            self.uploaded.append(json.loads((self.workspace / options["sarif_file"]).read_text()))
        else:
            assert action == "actions/setup-python"
        return True

    def run(self, steps):
        """Whether the job passes."""
        for step in steps:
            is_due = self._filled(step["if"], self.context) == "True" if "if" in step else not self.has_failed
            has_passed = not is_due or self._step(step.get("name"), step, self.context, self.variables)
            self.context[f"steps.{step.get('id')}.outcome"] = (
                "skipped" if not is_due else "success" if has_passed else "failure"
            )
            self.has_failed |= not has_passed
        return not self.has_failed
