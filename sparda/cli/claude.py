"""The gate as a hook of Claude Code."""

import hashlib
import json
import shlex
import shutil
import sys
from pathlib import Path
from typing import Any, NamedTuple

from timeless.errors import UnusableInput
from timeless.git import Repository

_EVENTS = {"SessionStart": {}, "PostToolUse": {"matcher": "Edit|MultiEdit|Write|Bash"}}
_ARGUMENTS = "gate --hook"


class Call(NamedTuple):
    folder: Path
    file: Path | None  # None where a command may have changed any
    conversation: str
    is_start: bool


def read(stream: Any) -> Call:
    try:
        given = json.loads(stream.read())
        folder, edited = Path(given.get("cwd") or ".").absolute(), (given.get("tool_input") or {}).get("file_path")
        return Call(
            folder,
            folder / edited if edited else None,
            str(given.get("session_id", "")),
            given.get("hook_event_name") == "SessionStart",
        )
    except (ValueError, AttributeError, TypeError, RecursionError):
        raise UnusableInput("--hook expects Claude Code's JSON object on standard input") from None


class Pin:
    """The commit at which a conversation began, and the sources that were last judged in it."""

    def __init__(self, repository: Repository, conversation: str, reference: str) -> None:
        self._file = (
            repository.private
            / "sparda"
            / f"pin-{hashlib.sha256(ascii((conversation, reference)).encode()).hexdigest()[:16]}"
        )
        stored = self._file.read_text().split() if self._file.exists() else []
        self.base, self.judged = (*stored, "", "")[:2] if stored else (repository.commit(reference) or "", "")
        if self.base and not stored:
            self.note("")

    def note(self, judged: str) -> None:
        self._file.parent.mkdir(exist_ok=True)
        self._file.write_text(f"{self.base} {judged}")


def _command() -> str:
    """By its bare name where that is found, so that the settings can be shared."""
    is_ours = (found := shutil.which("sparda")) and Path(found).resolve() == Path(sys.argv[0]).resolve()
    return f"{'sparda' if is_ours else shlex.quote(str(Path(sys.argv[0]).absolute()))} {_ARGUMENTS}"


def with_hooks(file: Path) -> bytes | None:
    """The settings with our hooks added, or None if they have them."""
    try:
        settings = json.loads(data) if file.exists() and (data := file.read_bytes()).strip() else {}
        missing = [
            (entries, options)
            for event, options in _EVENTS.items()
            if _ARGUMENTS not in json.dumps(entries := settings.setdefault("hooks", {}).setdefault(event, []))
        ]
        for entries, options in missing:
            entries.append({**options, "hooks": [{"type": "command", "command": _command()}]})
    except (OSError, ValueError, AttributeError, RecursionError) as error:
        why = "its `hooks` aren't lists by event" if isinstance(error, AttributeError) else error
        raise UnusableInput(f"{file} can't be read, and was left as it is: {why}") from None
    return (
        json.dumps(settings, indent=2, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"
        if missing
        else None
    )
