"""A compile in two processes gives what one gives, and leaves a cache that is as good."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.graph.conftest import NOTES, OWNER_CHECK
from tests.graph.trials import files_of

BLIND = Path(__file__).with_name("blind")
# Each process notes the jobs that it does. The first waits until the second has done one, or has failed at it.
SHARING = """
import os, signal, time
from pathlib import Path
from sparda import sharing
from sparda.cli.main import main
from sparda.resolver.jobs import Jobs

sharing.ALONE, os.sched_getaffinity = 0, lambda _: {{0, 1}}
first, compute, log = os.getpid(), Jobs._compute, Path(os.environ["HOME"], "helped")

def watched(self, job):
    if os.getpid() != first and os.getppid() == first and self._language != "migrations":
        log.touch()
        {fault}
    end = time.monotonic() + 60
    while os.getpid() == first and not log.exists() and time.monotonic() < end:
        time.sleep(0.01)
    return compute(self, job)

Jobs._compute = watched
main()
"""
ALONE = "import os; os.sched_getaffinity = lambda _: {0}; from sparda.cli.main import main; main()"
MIGRATION = """
import sqlalchemy as sa
from alembic import op
from names import TABLE

revision = "1"
down_revision = None

def upgrade():
    op.create_table(TABLE, sa.Column("code", sa.String, unique=True))
"""
BESIDE = {
    "names.py": "TABLE = 'coupon'",
    "versions/first.py": MIGRATION,
    "versions/broken.py": "\ndown_revision = (",
    "schema.sql": "create table voucher (code text unique);",
}


def run(repo, script, *arguments):
    command = [sys.executable, "-P", "-c", script, *arguments]
    return subprocess.run(command, cwd=repo.folder, env=repo.environment, capture_output=True, text=True, check=False)


def written(repo, script):
    (repo.folder.parent / "helped").unlink(missing_ok=True)
    for file in (repo.folder.parent / "cache").glob("*/*"):
        file.unlink()
    done = run(repo, script, "ubg")
    assert (done.returncode, done.stderr) == (0, "")
    return (repo.folder / ".sparda/ubg.json").read_bytes()


@pytest.mark.parametrize(
    ("app", "fault"),
    [
        ("apps/django_helpdesk", "pass"),
        ("node/next_boards", "pass"),
        ("apps/fastapi_clinic", "raise MemoryError"),
        ("apps/flask_library", "os.kill(os.getpid(), signal.SIGKILL)"),
    ],
)
def test_the_graph_is_the_same_whatever_becomes_of_the_second_process(repo, app, fault):
    repo.write(files_of(BLIND / app))
    alone = written(repo, ALONE)
    assert written(repo, SHARING.format(fault=fault)) == alone
    assert (repo.folder.parent / "helped").exists()


@pytest.mark.parametrize("fault", ["pass", "os.kill(os.getpid(), signal.SIGKILL) if 'board' in job.key else None"])
def test_processes_that_are_full_hand_over_to_fresh_ones(repo, fault):
    repo.write(files_of(BLIND / "node/next_boards"))
    repo.commit()
    alone = written(repo, ALONE)
    script = "import sparda.resolver.jobs as jobs; jobs._ROOM = 0" + SHARING.format(fault=fault)
    assert written(repo, script) == alone
    (repo.folder / "middleware.ts").write_text("export default () => new Response(null, { status: 403 })")
    assert repo.sparda("gate").returncode == 2  # so what each of them read has reached the cache


def test_migrations_and_sql_that_are_compiled_aside_reach_the_graph(repo):
    repo.write({"main.py": NOTES, **BESIDE})
    meta = json.loads(written(repo, SHARING.format(fault="pass")))["meta"]
    assert {each["name"] for each in meta["tables"]} == {"note", "coupon", "voucher"}
    assert [each["file"] for each in meta["blindSpots"]] == ["versions/broken.py"]


def test_the_gate_sees_an_edit_of_what_either_process_compiled(repo):
    handler = NOTES[NOTES.index("@app.delete") :].replace("/notes/", "/notes/N/").replace("remove", "removeN")
    start = "from fastapi import *\nfrom main import *\n"
    repo.write({"main.py": NOTES + "".join(f"import part{n}\n" for n in range(4)), **BESIDE})
    repo.write({f"part{n}.py": start + handler.replace("/N/", f"/{n}/") for n in range(4)})
    repo.commit()
    written(repo, SHARING.format(fault="pass"))
    edits = {
        "part0.py": (OWNER_CHECK, "", "GUARD_REMOVED"),
        "part3.py": (OWNER_CHECK, "", "GUARD_REMOVED"),
        "versions/first.py": (", unique=True", "", "INVARIANT_REMOVED"),
        "schema.sql": (" unique", "", "INVARIANT_REMOVED"),
    }
    for name, (old, new, rule) in edits.items():
        repo.edit(name, old, new)
        code, answer = repo.json("gate")
        assert (code, {each["rule"] for each in answer["findings"]}) == (2, {rule}), name
        repo.git("checkout", name)
