"""Who plays a role, the `claude` and `codex` commands, MCP, settings, and how an answer is read."""

import asyncio
import json
import os
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparra import settings
from sparra.records import Choice, Contract
from sparra.roles import answers, casting
from tests.harness import TIMELESS
from tests.sparra.models import PASS, prints, unit
from timeless.errors import UnusableInput

MARKER = "withheld-7f3a9c"
# It fails if it can see more than it should.
STAND_IN = """#!{python}
import json, os, pathlib, subprocess, sys
name, told, replies = pathlib.Path(sys.argv[0]).name, sys.stdin.read(), {replies!r}
assert sys.argv[1] == dict(claude="--print", codex="exec")[name]
assert ("ANTHROPIC_API_KEY" in os.environ, "CODEX_API_KEY" in os.environ) == (name == "claude", name == "codex")
found = subprocess.run(["grep", "-rs", "withheld-[7]", {top!r}], capture_output=True).stdout
assert not found and "withheld" + "-7" not in told, found
home = pathlib.Path.home() / ".claude"
assert [each.name for each in home.glob("*")] == [".credentials.json"] * (name == "claude")
answer = next(each for heading, each in replies.items() if heading in told)
if "# Build" in told:
    pathlib.Path("a.py").write_text("print('a')")
    pathlib.Path("__pycache__").mkdir()
    pathlib.Path("__pycache__/a.pyc").touch()
usage = dict(input_tokens=10, output_tokens=1)
if "--model=limited" in sys.argv:
    print(json.dumps(dict(type="result", is_error=True, api_error_status=429, result="Try later")))
    print(json.dumps(dict(type="turn.failed", error=dict(message="You've hit your usage limit."))))
    sys.exit(1)
if "--model=broken" in sys.argv:
    sys.exit("it broke")
if name == "claude":
    print(json.dumps(dict(type="result", is_error=False, result=json.dumps(answer), usage=usage)))
else:
    print(json.dumps(dict(type="item.completed", item=dict(type="agent_message", text=json.dumps(answer)))))
    print(json.dumps(dict(type="turn.completed", usage=usage)))
"""
REPLIES = {
    "# Plan": {"units": [unit("a")]},
    "# Write a contract": {"assertions": [prints("a")]},
    "# Review a contract": {"agrees": True},
    "# Write holdouts": {"assertions": []},
    "# Build": "Done.",
    "# Review the work": PASS,
}


@pytest.fixture
def agents(scripted):
    repo = scripted(settings="on_limit = 'stop'\nroles = { Generator = 'Claude', evaluator = 'codex' }")
    for folder in (tools := repo.home / "tools", repo.home / ".claude"):
        folder.mkdir()
    for name in ("claude", "codex"):
        (tools / name).write_text(STAND_IN.format(python=sys.executable, replies=REPLIES, top=str(repo.home.parent)))
        (tools / name).chmod(0o755)
    (repo.home / ".claude/.credentials.json").write_text("{}")
    (repo.home / ".claude/history.jsonl").write_text(MARKER)
    repo.variables["PATH"] = f"{tools}:{os.environ['PATH']}"
    repo.json("init")
    repo.write({".sparra/holdouts/checks.json": json.dumps([prints("a", args=[MARKER])])})
    return repo


def test_claude_builds_and_codex_judges_inside_the_sandbox(agents):
    shown = agents.conduct()
    assert (shown["tokens"]["spent"], shown["notes"], agents.models.asked) == (66, [], [])
    assert agents.git("diff", "--name-only", "main", shown["branch"]) == "a.py"


@pytest.mark.parametrize("name", ["claude", "codex"])
def test_an_agents_limit_stops_the_run_and_its_failure_is_named(agents, name):
    assert "provider's limit" in agents.conduct("--role", f"planner={name}:limited", code=3)["reason"]
    done = agents.sparra("resume", "--role", f"planner={name}:broken")
    assert (done.code, f"`{name}` exited with 1: it broke" in done.stdout) == (1, True)


def test_a_compatible_server_gets_chat_completions_and_no_providers_key(scripted):
    repo = scripted(responses=False)
    local = f"{{ backend = 'openai', model = 'small', url = '{repo.models.variables()['OPENAI_BASE_URL']}' }}"
    repo.commit({"pyproject.toml": f"[tool.sparra.roles]\ngenerator = {local}"})
    repo.variables = {"OPENAI_API_KEY": "", "OPENAI_BASE_URL": "", "ANTHROPIC_API_KEY": ""}
    assert repo.conduct()["state"] == "done"
    assert {(path, body["model"]) for path, body in repo.models.requests} == {("/v1/chat/completions", "small")}


@pytest.mark.parametrize(
    ("keys", "chosen", "cast"),
    [
        ("ANTHROPIC OPENAI", {}, ("anthropic", "anthropic", "openai", "openai")),
        ("ANTHROPIC OPENAI", {"generator": "codex"}, ("codex", "codex", "anthropic", "anthropic")),
        ("ANTHROPIC OPENAI", {"evaluator": "claude"}, ("openai", "openai", "claude", "claude")),
        ("OPENAI", {"conductor": "openai:other"}, ("openai",) * 4),
    ],
)
def test_one_family_builds_and_the_other_judges(monkeypatch, keys, chosen, cast):
    monkeypatch.setattr(os, "environ", {"PATH": "/none"} | {f"{each}_API_KEY": "dummy" for each in keys.split()})
    found = casting.cast(chosen)
    assert tuple(found[each].backend for each in ("planner", "generator", "evaluator", "conductor")) == cast


def test_with_no_model_the_run_says_what_to_set(scripted):
    repo = scripted()
    repo.variables = {"OPENAI_API_KEY": "", "ANTHROPIC_API_KEY": ""}
    done = repo.sparra("conduct", "Add it")
    assert (done.code, "set ANTHROPIC_API_KEY or OPENAI_API_KEY" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("round = 1", "round is not a setting"),
        ("rounds = 0", r"\$.rounds"),
        ("minutes = nan", r"\$.minutes"),
        ("checks = ['make && make test']", "there is no shell"),
        ("roles.builder = 'claude'", "builder"),
        ("roles.generator = 'gemini'", "no backend"),
        ("serve = 'run \"it'", "No closing quotation"),
        ("rounds = ", "can't be read"),
    ],
)
def test_an_invalid_setting_is_named(tmp_path, text, cause):
    (tmp_path / "pyproject.toml").write_text(f"[tool.sparra]\n{text}")
    with pytest.raises(UnusableInput, match=cause):
        settings.read(tmp_path)


def test_settings_as_people_save_them(tmp_path):
    (tmp_path / "pyproject.toml").write_bytes(b"\xef\xbb\xbf[Tool.Sparra]\r\nPass-Score = 80\r\non-limit = 'Stop'\r\n")
    assert settings.read(tmp_path) == settings.Settings(pass_score=80, on_limit="stop")


@given(st.text(st.characters(exclude_characters="{"), max_size=30), st.text(max_size=20), st.sampled_from([None, 2]))
def test_an_answer_is_found_after_any_prose(prose, choice, indent):
    body = json.dumps({"choice": choice}, indent=indent)
    for text in (f"{prose}\n{body}", f"{prose}\n```json\n{body}\n```\n{prose}", f"{prose} {body}"):
        assert answers.parsed(text, Choice) == Choice(choice)


@given(st.text('{}[]":, \nachoise\\u0d8', max_size=40) | st.just('{"a":' * 50_000))
def test_what_is_no_answer_is_a_value_error(text):
    with pytest.raises(ValueError, match=r"\w"):
        answers.parsed(text, Contract)


def test_mcp_tools_steer_a_run_and_give_only_its_summary(scripted):
    from mcp import Client, StdioServerParameters

    repo = scripted(
        plan={"units": [unit("a") | {"title": "PROSE", "goal": "PROSE"}]}, settings="checks = ['make test']"
    )
    repo.commit({"Makefile": "test:\n\techo OUTPUT; false"})
    repo.write({"a.py": ""})
    variables = repo.environment() | {"ANTHROPIC_API_KEY": ""}
    server = StdioServerParameters(command=TIMELESS[0], args=[*TIMELESS[1:], "mcp"], cwd=repo.folder, env=variables)

    async def session():
        async with Client(server) as client:
            assert "sparra_role" in [each.name for each in (await client.list_tools()).tools]
            return [
                await client.call_tool(name, arguments)
                for name, arguments in (
                    ("sparra_status", {"run": "--all"}),
                    ("sparra_plan", {"prompt": "--help me"}),
                    ("sparra_freeze", {}),
                    ("sparra_role", {"role": "contractor", "note": "Be brief"}),
                    ("sparra_evaluate", {"checks_only": True}),
                )
            ]

    refused, *results = asyncio.run(session())
    assert (refused.is_error, "there is no run --all" in refused.content[0].text) == (True, True)
    assert [each.structured_content["state"] for each in results] == ["planned", "ready", "paused", "failed"]
    assert "Be brief" in repo.models.asked[-1].whole
    assert not any(word in each.model_dump_json() for each in results for word in ("PROSE", "OUTPUT"))


def test_init_adds_the_command_for_claude_code_and_keeps_an_edited_one(scripted):
    (repo := scripted()).json("init", "--claude")
    file = repo.folder / ".claude/commands/sparra-loop.md"
    assert "sparra role" in file.read_text()
    file.write_text("mine")
    repo.json("init", "--claude")
    assert (file.read_text(), repo.git("status", "--porcelain")) == ("mine", "?? .claude/")
