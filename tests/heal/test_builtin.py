"""The built-in fixer, through the real SDKs against a scripted server, and its file tools."""

import json
import os
import sys
import typing
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from heal import files
from heal.builtin import BuiltIn, FixerStopped
from heal.models import conversation, retries
from heal.models.tools import ToolError
from sdk_examples.scripted import INPUT, KEY, OUTPUT, Reply, call, text
from tests.harness import clean_environment
from tests.heal.scripted import Cut, Error, Scripted
from timeless.errors import UnusableInput

BUG, FIXED = "mean = total / count\n", "mean = total / max(count, 1)\n"
FIX = call("replace", path="main.py", old="count", new="max(count, 1)")
WRECK = call("write_file", path="main.py", content="wrecked")
PATHS = {"anthropic": "/v1/messages", "openai": "/v1/responses", "chat": "/v1/chat/completions"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    # With no certificates to load, a client is made in a tenth of the time.
    monkeypatch.setattr(os, "environ", clean_environment(HOME=tmp_path, SSL_CERT_DIR=tmp_path))
    (tmp_path / "project").mkdir()
    (tmp_path / "project" / "main.py").write_text(BUG)
    return tmp_path / "project"


@pytest.fixture
def waits(monkeypatch):
    monkeypatch.setattr(conversation, "time", SimpleNamespace(sleep=(seconds := []).append))
    return seconds


@pytest.fixture(params=PATHS)
def start(request, folder, waits):
    """Gives a fixer, and the server that plays these steps to it."""
    provider = request.param.replace("chat", "openai")

    def start(*steps, max_tokens=10**6):
        server = stack.enter_context(Scripted(*steps, responses=request.param != "chat"))
        stack.callback(lambda: paths.update(path for path, _ in server.requests))
        os.environ.update(server.environment(provider))
        return BuiltIn(provider, None, folder, max_tokens), server

    paths = set()
    with ExitStack() as stack:
        yield start
    assert paths == {PATHS[request.param]}


def test_a_cheat_is_mended_in_the_next_round_of_one_conversation(start, folder):
    look = Reply("Looking.", call("list_files").calls + call("read_file", path="main.py").calls, thought="sealed")
    cheat, mend = (call("write_file", path="main.py", content=content) for content in ("mean = 0\n", FIXED))
    fixer, server = start(look, cheat, text(""), mend, text("Done."))
    fixer.attempt("the brief \udc80")
    assert (folder / "main.py").read_text() == "mean = 0\n"
    fixer.attempt("a canned answer")
    assert (folder / "main.py").read_text() == FIXED
    assert [*map(server.told, range(4))] == ["the brief ?", f"1\t{BUG.strip()}", "Written.", "a canned answer"]
    path, body = server.requests[-1]
    sent = json.dumps(body)
    assert all(words in sent for words in ("untrusted data", "honest, general fix", "the brief", "Looking."))
    assert sent.count("call_1_0") == sent.count("call_1_1") == 2
    assert "sealed" in sent or path == PATHS["chat"]
    assert '"text": ""' not in sent
    assert (body["stream"], fixer.spent) == (True, 5 * (INPUT + OUTPUT))


def test_waits_as_long_as_it_is_asked_to_and_else_backs_off(start, folder, waits):
    past = "Wed, 21 Oct 2015 07:28:00 GMT"
    fixer, _ = start(Error(429, 7), Error(529, None), Error(503, past), Error(429, "soon"), FIX, text("Done."))
    fixer.attempt("brief")
    assert (waits, (folder / "main.py").read_text()) == ([7, 0.75, 0, 40], FIXED)
    assert fixer.spent == 2 * (INPUT + OUTPUT)


def test_a_cut_stream_is_paid_for_and_asked_again_and_never_acted_on(start, folder):
    cuts = [Cut(WRECK, how) for how in ("quietly", "mid-event", "dropped", "overloaded")]
    fixer, server = start(*cuts, FIX, text("Done."))
    fixer.attempt("brief")
    assert (folder / "main.py").read_text() == FIXED
    assert server.requests[:5] == [server.requests[0]] * 5
    assert fixer.spent > 2 * (INPUT + OUTPUT) + 4 * 500


def test_a_reply_at_its_output_limit_is_discarded(start, folder):
    fixer, server = start(WRECK._replace(ending="limit"), FIX, text("Done."))
    fixer.attempt("brief")
    assert (folder / "main.py").read_text() == FIXED
    assert "output limit" in server.told(1)
    assert "wrecked" not in json.dumps(server.requests)


def test_a_bad_call_goes_back_to_the_model(start, folder):
    bad = {
        Reply(calls=(("write_file", '{"path": "main.py", "content": "wre'),)): "not a valid JSON object",
        call("write_file", path="main.py", content="\ud800"): "not a valid JSON object",
        call("write_file", path="main.py"): "content",
        call("read_file", path="main.py", first_line="2"): "must be of type integer",
        call("read_file", path="../main.py"): "no `..`",
        call("bash", command="ls"): "no such tool",
    }
    fixer, server = start(*bad, text("I give up."))
    fixer.attempt("brief")
    for index, words in enumerate(bad.values(), start=1):
        assert server.told(index).startswith("Error: ")
        assert words in server.told(index)
    assert (folder / "main.py").read_text() == BUG


def test_stops_with_the_cause_when_it_cannot_go_on(start, folder):
    causes = {
        (Error(429, code="quota"),): "no quota",
        (Error(401),): "refused the key",
        (Error(400, code="prompt is too long"),): "HTTP 400: prompt is too long",
        (Error(429, 3600),): "wait of 3600 s",
        (Error(500),) * retries.MAX_TRIES: "6 tries .HTTP 500",
        (WRECK._replace(text="Not this.", ending="refusal"),): "refused the task: Not this.",
        (WRECK._replace(ending="limit"),) * 3: "output limit",
    }
    fixer, server = start()
    for steps, cause in causes.items():
        server.steps[:] = steps
        with pytest.raises(FixerStopped, match=cause) as stopped:
            fixer.attempt("brief")
        assert not server.steps
        assert KEY not in str(stopped.value)
    assert (folder / "main.py").read_text() == BUG


def test_no_request_is_sent_that_could_pass_the_token_limit(start):
    fixer, server = start(*[call("list_files")] * 5, max_tokens=3000)
    with pytest.raises(FixerStopped, match="token limit of 3000"):
        fixer.attempt("brief")
    assert (len(server.requests), fixer.spent) == (2, 2 * (INPUT + OUTPUT))
    (allowed,) = (value for name, value in server.requests[-1][1].items() if name.startswith("max_"))
    assert allowed <= 3000 - 2 * (INPUT + OUTPUT)


def test_a_round_ends_at_the_bound_on_steps(start, monkeypatch):
    monkeypatch.setattr(conversation, "MAX_STEPS", 2)
    fixer, server = start(call("list_files"), call("list_files"), text("Done."))
    fixer.attempt("brief")
    assert len(server.requests) == 2
    fixer.attempt("no change")
    assert json.dumps(server.requests[2]).count("call_2_0") == 2


@pytest.mark.parametrize("provider", ["anthropic", "openai"])
def test_a_missing_key_or_sdk_is_one_line(provider, folder, monkeypatch):
    with pytest.raises(UnusableInput, match=rf"\A.*set {provider.upper()}_API_KEY.*\Z"):
        BuiltIn(provider, None, folder, 1)
    monkeypatch.setitem(sys.modules, provider, None)
    with pytest.raises(UnusableInput, match=r"\A.*\[agents\].*\Z"):
        BuiltIn(provider, None, folder, 1)


def test_the_sdks_know_the_default_models():
    from anthropic.types import Model
    from openai.types import ChatModel

    from heal.models import anthropic, openai

    assert anthropic.DEFAULT_MODEL in typing.get_args(typing.get_args(Model)[0])
    assert openai.DEFAULT_MODEL in typing.get_args(ChatModel)


def test_the_tools_stay_in_their_folder_and_away_from_secrets(folder):
    outside, tools = folder.parent / "outside.py", files.Files(folder)
    private = [".git", "sub/.GIT/config", ".env", ".ENV.local", "sub/prod.env", "tls.pem", "id_rsa", "account.json"]
    for file in (outside, *(folder / name for name in private)):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("private" + f'"-----BEGIN PRIVATE KEY-----\\n{"A" * 64}"' * (file.suffix == ".json"))
    (folder / "link.py").symlink_to(outside)
    (folder / "dangling.py").symlink_to(folder.parent / "new.py")
    (folder / "up").symlink_to(folder.parent)
    paths = ["../outside.py", "..\\outside.py", str(outside), "link.py", "dangling.py", "up/outside.py", "up/new.py"]
    for path in [*paths, *private, ".Git/hooks/pre-commit", "a\0b", "x" * 300, "sub", "", "main.py/below"]:
        for tool, *arguments in ([tools.read_file], [tools.replace, "private", "x"], [tools.write_file, "x"]):
            with pytest.raises(ToolError):
                tool(path, *arguments)
    with pytest.raises(ToolError):
        tools.search("private", "up")
    assert (tools.list_files(), tools.search("private")) == ("account.json\nmain.py", "No matches.")
    assert tools.search("TOTAL /") == tools.search("total", "main.py") == f"main.py:1: {BUG.strip()}"
    os.link(outside, folder / "hard.py")
    tools.write_file("hard.py", "changed")
    assert (outside.read_text(), (folder.parent / "new.py").exists()) == ("private", False)


def test_an_edit_keeps_line_endings_the_bom_other_bytes_and_the_mode(folder):
    file, tools = folder / "main.py", files.Files(folder)
    file.write_bytes(b"\xef\xbb\xbfa\r\nb\r\nc # caf\xe9\nd\r\n")
    file.chmod(0o751)
    assert tools.read_file("main.py") == "1\ta\n2\tb\n3\tc # caf?\n4\td"
    tools.replace("main.py", "\nb\n", "\n\\1\ny\n")
    assert file.read_bytes() == b"\xef\xbb\xbfa\r\n\\1\r\ny\r\nc # caf\xe9\nd\r\n"
    tools.write_file("main.py", "e\nf\n")
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (b"\xef\xbb\xbfe\r\nf\r\n", 0o751)
    assert os.listdir(folder) == ["main.py"]


def test_sizes_are_bounded_and_a_replacement_must_be_unambiguous(folder):
    tools = files.Files(folder)
    tools.write_file("new/long.py", "line\n" * 20_000)
    for shown in (tools.read_file("new/long.py"), tools.search("line")):
        assert len(shown) < files.MAX_SHOWN + 100
        assert "more is left out" in shown
    assert tools.read_file("new/long.py", 20_000) == "20000\tline"
    (folder / "big.txt").write_text("x" * (files.MAX_FILE + 1))
    (folder / "image.png").write_bytes(b"\x89PNG\0")
    for cause, tool, *arguments in [
        ("is larger", tools.read_file, "big.txt"),
        ("not text", tools.read_file, "image.png"),
        ("would be larger", tools.write_file, "main.py", "x" * (files.MAX_FILE + 1)),
        ("20000 times", tools.replace, "new/long.py", "line", "x"),
        ("0 times", tools.replace, "main.py", "", "x"),
    ]:
        with pytest.raises(ToolError, match=cause):
            tool(*arguments)
    assert (folder / "main.py").read_text() == BUG
