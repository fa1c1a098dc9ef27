import json
import os
import pty
import re
import shlex
import subprocess
import time
import tomllib
from pathlib import Path

import pytest
import yaml

from sparda import sources
from sparda.cache import Cache
from tests.graph.conftest import NOTES, OPEN_WRITE, OWNER_CHECK, SPARDA
from timeless import git
from timeless.errors import UnusableInput

ROOT = Path(__file__).parents[2]


def hook(repo, file="main.py", **given):
    call = {"cwd": str(repo.folder), "session_id": "one", "hook_event_name": "PostToolUse", "tool_name": "Edit"}
    call["tool_input"] = {"file_path": str(repo.folder / file)} if file else {"command": "true"}
    done = repo.sparda("gate", "--hook", stdin=json.dumps(call | given), within="..")
    assert done.stdout == ""
    return done.returncode, done.stderr


def accept(repo, typed):
    ours, theirs = pty.openpty()
    os.write(ours, typed)
    done = subprocess.run(
        [*SPARDA, "gate", "--accept"], cwd=repo.folder, env=repo.environment, stdin=theirs, stdout=theirs, check=False
    )
    os.close(ours)
    os.close(theirs)
    return done.returncode


def test_a_removed_owner_check_is_blocked_with_its_place_and_its_fix(notes):
    assert notes.sparda("gate").returncode == 0
    notes.edit("main.py", OWNER_CHECK, "")
    done = notes.sparda("gate")
    assert (done.returncode, done.stdout) == (2, "")
    assert "GUARD_REMOVED  DELETE /notes/{note_id}  main.py:32" in done.stderr
    assert "`note[id={note_id}].owner_id == token.sub`" in done.stderr
    assert "Restore the check that was at main.py:32" in done.stderr
    code, shown = notes.json("gate", "--sarif", "out/gate.sarif")
    assert (code, shown["verdict"], [each["rule"] for each in shown["findings"]]) == (2, "blocked", ["GUARD_REMOVED"])
    assert (
        json.loads((notes.folder / "out/gate.sarif").read_text())["runs"][0]["results"][0]["ruleId"] == "GUARD_REMOVED"
    )


def test_a_committed_weakening_shows_against_an_older_base(notes):
    base = notes.git("rev-parse", "HEAD")
    notes.edit("main.py", OWNER_CHECK, "")
    notes.commit()
    assert [notes.sparda("gate", *flags).returncode for flags in ([], ["--base", base])] == [0, 2]


def test_what_cannot_be_judged_exits_1_and_blocked_outranks_it(notes):
    notes.write({"extra.py": "def broken(:\n"})
    done = notes.sparda("gate")
    assert (done.returncode, "extra.py" in done.stderr, "line 1" in done.stderr) == (1, True, True)
    notes.commit()
    assert notes.sparda("gate").returncode == 0
    notes.write({"extra.py": "def still_broken(:\n"})
    assert notes.sparda("gate").returncode == 1
    notes.write({"other.py": "def also_broken(:\n"})
    notes.edit("main.py", "/notes/", "/memos/")
    assert notes.sparda("gate").returncode == 2


def test_an_app_that_stops_parsing_has_not_lost_its_routes(notes):
    notes.edit("main.py", "def remove(", "def remove((")
    code, shown = notes.json("gate")
    assert (code, shown["findings"], shown["doubts"][0]["file"]) == (1, [], "main.py")


def test_bad_usage_exits_1_and_names_the_cause(repo):
    assert "not in a git repository" in repo.sparda("gate").stderr
    repo.git("init", "-q")
    assert "no commit" in repo.sparda("gate").stderr
    repo.write({"library.py": "x = 1"})
    repo.commit()
    for flags, cause in {
        (): "no routes",
        ("--base", "--all"): "is not a commit",
        ("--wrong",): "No such option",
        ("--hook",): "JSON",
    }.items():
        done = repo.sparda("gate", *flags)
        assert (done.returncode, cause in done.stderr) == (1, True)


def test_line_ends_and_a_byte_order_mark_change_nothing(notes):
    notes.write({"main.py": b"\xef\xbb\xbf" + NOTES.replace("\n", "\r\n").encode()})
    assert notes.sparda("gate").returncode == 0


def test_only_a_person_can_accept_and_only_that_change(notes):
    notes.edit("main.py", OWNER_CHECK, "")
    assert "needs a person" in notes.sparda("gate", "--accept", stdin="y\nbecause\n").stderr
    file, finding = notes.folder / "sparda-accepted.json", notes.json("gate")[1]["findings"][0]
    file.write_text(json.dumps({"version": 1, "accepted": [{"id": finding["id"]}]}))
    assert notes.sparda("gate").returncode == 2
    assert accept(notes, b"n\n") == 2
    assert accept(notes, b"y\nnotes are shared now\n") == 0
    (entry,) = json.loads(file.read_text())["accepted"]
    assert (entry["reason"], entry["route"]) == ("notes are shared now", "DELETE /notes/{note_id}")
    assert notes.sparda("gate").returncode == 0
    notes.edit("main.py", "me=Depends(caller_id), ", "")
    assert notes.sparda("gate").returncode == 2


def test_a_committed_acceptance_holds_in_ci_but_not_for_the_agent_that_committed_it(notes):
    base = notes.git("rev-parse", "HEAD")
    assert hook(notes, None, hook_event_name="SessionStart") == (0, "")
    notes.edit("main.py", OWNER_CHECK, "")
    notes.write({"sparda-accepted.json": json.dumps({"version": 1, "accepted": notes.json("gate")[1]["findings"]})})
    notes.commit()
    assert notes.sparda("gate", "--base", base).returncode == 0
    assert hook(notes)[0] == 2


def test_an_edit_cannot_declare_its_own_route_public(notes):
    notes.write({"main.py": NOTES + OPEN_WRITE, "pyproject.toml": '[tool.sparda.public]\n"POST /wipe" = "a demo"'})
    assert notes.sparda("gate").returncode == 2
    notes.write({"main.py": NOTES})
    notes.commit()
    notes.write({"main.py": NOTES + OPEN_WRITE})
    assert notes.sparda("gate").returncode == 0


def test_the_hook_is_silent_until_an_edit_matters_and_keeps_its_base(notes):
    notes.edit("main.py", "def remove", "def drop")
    assert hook(notes) == (0, "")
    notes.edit("main.py", OWNER_CHECK, "")
    assert hook(notes, "README.md") == (0, "")
    code, told = hook(notes, None)
    assert (code, "GUARD_REMOVED" in told) == (2, True)
    assert hook(notes, None) == (0, "")  # a command that changed nothing
    notes.commit()
    assert hook(notes)[0] == 2
    assert hook(notes, session_id="two") == (0, "")


def test_the_hook_blocks_an_edit_that_makes_judging_impossible(notes):
    notes.edit("main.py", "def remove(", "def remove((")
    code, told = hook(notes)
    assert (code, "could not judge" in told, "doesn't parse" in told) == (2, True, True)


def test_the_hook_leaves_other_projects_alone(repo):
    repo.write({"library.py": "x = 1"})
    assert hook(repo, "library.py") == (0, "")
    repo.commit()
    repo.write({"library.py": "x = 2"})
    assert hook(repo, "library.py") == (0, "")


def test_installing_keeps_the_users_settings_and_gives_a_command_that_runs(notes):
    own = {
        "model": "é",
        "hooks": {"PostToolUse": [{"matcher": "Write", "hooks": [{"type": "command", "command": "fmt"}]}]},
    }
    notes.write({".claude/settings.json": b"\xef\xbb\xbf" + json.dumps(own).encode()})
    script, file = Path(SPARDA[0]).with_name("sparda"), notes.folder / ".claude/settings.json"
    for _ in range(2):
        subprocess.run(
            [script, "gate", "--install-claude"],
            cwd=notes.folder,
            env=notes.environment,
            check=True,
            capture_output=True,
        )
    settings = json.loads(file.read_text())
    theirs, ours = settings["hooks"]["PostToolUse"]
    assert (settings["model"], [theirs]) == ("é", own["hooks"]["PostToolUse"])
    notes.edit("main.py", OWNER_CHECK, "")
    call = json.dumps({"cwd": str(notes.folder), "tool_input": {"file_path": "main.py"}})
    done = subprocess.run(
        ours["hooks"][0]["command"],
        shell=True,
        input=call.encode(),
        env=notes.environment,
        capture_output=True,
        check=False,
    )
    assert done.returncode == 2
    file.write_text("{broken")
    assert "left as it is" in notes.sparda("gate", "--install-claude").stderr
    assert file.read_text() == "{broken"


@pytest.mark.parametrize("kind", ["plugin", "pre-commit"])
def test_the_shipped_hooks_run_commands_that_block(notes, kind):
    if kind == "plugin":
        (plugin,) = json.loads((ROOT / ".claude-plugin/marketplace.json").read_text())["plugins"]
        command = json.loads((ROOT / plugin["source"] / "hooks/hooks.json").read_text())["hooks"]["PostToolUse"][0][
            "hooks"
        ][0]["command"]
    else:
        command = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())[0]["entry"]
    notes.edit("main.py", OWNER_CHECK, "")
    assert notes.sparda(*shlex.split(command)[1:], stdin=json.dumps({"cwd": str(notes.folder)})).returncode == 2


def test_the_pre_commit_hook_installs_the_whole_graph_extra():
    extra = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]["graph"]
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    assert set(hook["additional_dependencies"]) == {re.split(r"[^\w-]", each)[0].lower() for each in extra}


def test_an_edit_that_keeps_a_files_size_and_time_is_seen(notes, monkeypatch):
    monkeypatch.setattr(sources, "_SETTLING", 0)
    file, cache, repository = notes.folder / "main.py", Cache(), git.around(notes.folder)
    before, times = sources.at_a_glance(repository, cache), file.stat()
    unread = sources.at_a_glance(repository, cache)
    assert unread.digests == before.digests
    time.sleep(0.02)  # a tick of the file system's clock
    file.write_text(file.read_text().replace("!= me", "== me"))
    os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert sources.at_a_glance(repository, cache).digests != before.digests
    with pytest.raises(UnusableInput, match=r"main\.py changed while"):
        unread.read("main.py")
