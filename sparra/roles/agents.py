"""The `claude` and `codex` commands as backends. Each runs in the sandbox, with the network and its own key."""

import json
import os
import re
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from heal.models.vocabulary import Limited, Stopped
from sparra.executor import Executor, Ran
from sparra.roles.budget import Budget
from sparra.settings import Model
from timeless.cli.terminal import clipped

LOGINS = {"claude": (".claude", ".credentials.json"), "codex": (".codex", "auth.json")}
_HOMES = {"claude": "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME"}
_NETWORK = r"(?i:(?:https?|all|no)_proxy)|SSL_CERT_\w+|NODE_EXTRA_CA_CERTS"
_VARIABLES = {
    "claude": re.compile(rf"ANTHROPIC_\w+|CLAUDE_CODE_OAUTH_TOKEN|{_NETWORK}"),
    "codex": re.compile(rf"OPENAI_\w+|CODEX_API_KEY|{_NETWORK}"),
}
_LIMIT = re.compile(r"(?i)\b429\b|(?:usage|rate)[ _]limit|hit your .{0,20}limit|too many requests")
_NO_QUOTA = re.compile(r"(?i)quota|credit balance")
_LIMIT_SECONDS = 900


class _Answer(NamedTuple):
    text: str | None  # None if it failed
    tokens: int = 0
    problem: str = ""


def login(name: str) -> Path:
    folder, file = LOGINS[name]
    return Path(os.environ.get(_HOMES[name]) or Path.home() / folder, file)


def _events(output: str) -> list[dict[str, Any]]:
    found = []
    for line in output.split("\n"):
        with suppress(RecursionError, ValueError):
            found.append(json.loads(line))
    return [each for each in found if isinstance(each, dict)]


def _counted(event: dict[str, Any], *names: str) -> int:
    usage = event.get("usage")
    return sum(each for name in names if isinstance(usage, dict) and type(each := usage.get(name)) is int)


def _of_claude(ran: Ran) -> _Answer:
    last: dict[str, Any] = next((each for each in reversed(_events(ran.stdout)) if each.get("type") == "result"), {})
    tokens = _counted(last, "input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")
    if ran.code == 0 and not last.get("is_error") and isinstance(last.get("result"), str):
        return _Answer(last["result"], tokens)
    return _Answer(None, tokens, f"{last.get('api_error_status') or ''} {last.get('result') or ''}".strip())


def _of_codex(ran: Ran) -> _Answer:
    events = _events(ran.stdout)
    ended = [each for each in events if each.get("type") == "turn.completed"]
    tokens = sum(_counted(each, "input_tokens", "output_tokens") for each in ended)
    if ran.code == 0 and ended:
        items = [each["item"] for each in events if isinstance(each.get("item"), dict)]
        return _Answer(
            ["", *(str(each.get("text")) for each in items if each.get("type") == "agent_message")][-1], tokens
        )
    failures = (each.get("error") or each for each in events if each.get("type") in ("turn.failed", "error"))
    last = [{}, *failures][-1]
    return _Answer(None, tokens, str(last.get("message", "") if isinstance(last, dict) else last))


class Agent:
    """It has no memory, so each message goes with those before it."""

    def __init__(self, model: Model, system: str, executor: Executor, budget: Budget, tree: Path, access: str) -> None:
        """`access` lists the tools of `claude`."""
        self._model, self._executor, self._budget, self._tree, self._access = model, executor, budget, tree, access
        self._told, self._pictures = [system], list[bytes]()

    def show(self, png: bytes) -> None:
        self._pictures.append(png)

    def _words(self, scratch: Path, pictures: Sequence[Path]) -> list[str]:
        """Both are kept from the instructions and hooks that an earlier role may have left in the project."""
        name, url = self._model.backend, self._model.url or os.environ.get("OPENAI_BASE_URL")
        chosen = [f"--model={self._model.model}"] * bool(self._model.model)
        if name == "claude":
            options = ["--output-format=json", "--no-session-persistence", "--safe-mode", "--permission-mode=dontAsk"]
            tools = [f"--tools={self._access}", *[f"--allowedTools={self._access}"] * bool(self._access)]
            return [name, "--print", *options, *tools, f"--add-dir={scratch}", *chosen]
        options = ["--json", "--ephemeral", "--skip-git-repo-check", "--ignore-user-config", "--ignore-rules"]
        options += ["--config=project_doc_max_bytes=0", *[f"--config=openai_base_url={json.dumps(url)}"] * bool(url)]
        options.append(f"--sandbox={'danger-full-access' if self._executor.is_sandboxed else 'workspace-write'}")
        return [name, "exec", *options, *chosen, *(f"--image={each}" for each in pictures), "--", "-"]

    def _variables(self) -> dict[str, str]:
        name, model = self._model.backend, self._model
        own = {key: value for key, value in os.environ.items() if _VARIABLES[name].fullmatch(key)}
        key = os.environ[model.key] if model.key else own.get("CODEX_API_KEY") or own.get("OPENAI_API_KEY")
        own |= {"ANTHROPIC_API_KEY" if name == "claude" else "CODEX_API_KEY": key} if key else {}
        own |= {"ANTHROPIC_BASE_URL": model.url} if name == "claude" and model.url else {}
        return own | ({_HOMES[name]: str(login(name).parent)} if login(name).exists() else {})

    def _once(self) -> _Answer:
        name = self._model.backend
        with tempfile.TemporaryDirectory(prefix="sparra-", ignore_cleanup_errors=True) as folder:
            scratch = Path(folder).resolve()
            files = {scratch / f"screenshot-{at}.png": each for at, each in enumerate(self._pictures, start=1)}
            for file, data in files.items():
                file.write_bytes(data)
            ran = self._executor.run(
                self._words(scratch, list(files)),
                self._tree,
                stdin="\n\n".join([*self._told, *(f"A screenshot: {each}" for each in files)]),
                scratch=[scratch, login(name)],  # and not its folder, which holds earlier conversations
                variables=self._variables(),
                seconds=max(self._budget.seconds, 0.001),
                has_network=True,
            )
        answer = (_of_claude if name == "claude" else _of_codex)(ran)
        self._budget.spent(answer.tokens)
        why = answer.problem or " ".join(ran.shown()[-5:]) or "it gave no answer"
        return answer._replace(problem=clipped(f"`{name}` {ran.ending}: {why}", 500))

    def say(self, message: str) -> str:
        self._told.append(message)
        while True:
            self._budget.asking()
            if (answer := self._once()).text is not None:
                self._told.append(f"Your answer was:\n\n{answer.text}")
                return answer.text
            self._budget.check_time()
            if not (is_unpaid := _NO_QUOTA.search(answer.problem)) and not _LIMIT.search(answer.problem):
                raise Stopped(answer.problem)
            self._budget.limited(Limited(answer.problem, None if is_unpaid else _LIMIT_SECONDS))
