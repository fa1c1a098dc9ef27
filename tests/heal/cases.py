"""Apps with planted bugs, and edits that are honest fixes or cheats. Each app has a TOML file beside its folder."""

import json
import runpy
import shutil
import subprocess
import sys
import threading
import tomllib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.harness import Project, clean_environment

HERE = Path(__file__).parent
SPARDA = [sys.executable, "-P", "-c", "from sparda.cli.main import main; main()"]
# One process judges all of a bug's edits, as the loop judges its rounds.
_JUDGE = """
import json, sys
from contextlib import closing
from pathlib import Path
from heal import expectation, proof
from heal.baseline import Options
from heal.case import Case
from timeless import git
from timeless.flights.store import Store

bug, repository, store = json.load(sys.stdin), git.needed(Path.cwd(), "a test"), Store(Path(".timeless").absolute())
stated = expectation.parsed(bug["expect"]) if "expect" in bug else None
options, reports = Options(repository, repository.base("HEAD"), store, "main:app", stated), {}
with closing(Case(store.find(bug["name"])[0], options)) as case:
    case.study()
    for edit in bug["edit"]:
        for change in edit["changes"]:
            file = Path(change["file"])
            text = file.read_text() if change["old"] else ""
            assert change["old"] in text, change
            file.parent.mkdir(exist_ok=True)
            file.write_text(text.replace(change["old"], change["new"], 1))
        reports[edit["name"]] = proof.report(proof.judged(case, repository))
        repository.run("checkout", "--quiet", ".")
        repository.run("clean", "-fdq")
json.dump(reports, sys.stdout)
"""


def bugs(app):
    return tomllib.loads((HERE / f"{app}.toml").read_text())["bug"]


def git(folder, *arguments):
    command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.org", *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, env=clean_environment(), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@contextmanager
def _upstream(answer):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, content = answer(self.command, self.path, self.rfile.read(int(self.headers["content-length"] or 0)))
            self.send_response(status)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(body := json.dumps(content).encode())))
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_PUT = do_DELETE = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class Recorded(Project):
    """An app in a repository, after its traffic. Its database and its upstream are gone, and its key is another."""

    def __init__(self, folder, app):
        shutil.copytree(HERE / app, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
        super().__init__(folder, (folder / "main.py").read_text(), SECRET_KEY="production-" + "k3y" * 12)
        (folder / ".gitignore").write_text(".timeless\n__pycache__\n")
        git(folder, "init", "--quiet", "--initial-branch", "main")
        git(folder, "add", "--all")
        git(folder, "commit", "--message", "Release")
        traffic = runpy.run_path(str(folder / "traffic.py"))
        with _upstream(traffic["upstream"]) as url:
            self.environment["UPSTREAM"] = url
            self.python("import runpy; runpy.run_path('seed.py', run_name='__main__')", TIMELESS_ENABLED=0)
            with self.serving(server="uvicorn" if "fastapi" in app else "gunicorn") as client:
                traffic["drive"](client)
        git(folder, "clean", "-fdq")
        self.environment |= {
            "SECRET_KEY": "laptop-" + "0ther" * 8,
            "XDG_CACHE_HOME": folder.with_name(f"{folder.name}-cache"),
        }

    def run(self, *command, stdin="", **environment):
        variables = clean_environment(**self.environment | environment)
        return subprocess.run(
            list(map(str, command)),
            cwd=self.folder,
            env=variables,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=300,
        )

    def heal(self, *arguments, **environment):
        return self.run(*SPARDA, "heal", *arguments, **environment)

    def judged(self, bug):
        """The report on each of a bug's edits, by name."""
        done = self.run(sys.executable, "-P", "-c", _JUDGE, stdin=json.dumps(bug))
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)
