"""Decides on a command, and names the rule that did. It looks at no file."""

import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from sparra.policy.runners import EARLY, LAUNCHERS, NAMES, NONE, RUNNERS, SCRIPTS, TASKS, Runner

MAX_LENGTH = 4000
_QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"")
_NEVER = re.compile(r"[;&<>`\\]|\$[\w({]|[^\t -~]")
_UNQUOTED = re.compile(r"[|$(){}!*?#]")
_WORD = re.compile(r"[\w.,:/=+@\[\]-]+")
_TEST_ID = re.compile(r"[\w./-]+(?:::\w+)+\[[\w .,:/=+@-]*\]")
_TASK = re.compile(r":?[A-Za-z_][\w:-]*")
_OUTSIDE = re.compile(r"(?:^|[=:,@])(?:[/~]|[A-Za-z]:/)|(?:^|[/=:,@])\.\.(?:[/:,]|$)")
_INSTALLED = re.compile(r"^(?:\./)?(?:\.?venv/bin|node_modules/\.bin)/")
_PROGRAMS = {each.split()[0] for each in (*RUNNERS, *SCRIPTS, *LAUNCHERS)}
_INTERPRETERS = {"python", "node", "deno", "bun", "ruby", "perl", "php", "sh", "bash", "zsh", "dash", "npx"}
_EVALUATES = re.compile(r"-[A-Za-z]*[cep].*|-|eval|--(?:eval|print|call)(?:=.*)?")
_RUNS_CODE = re.compile(
    r"--?(?:eval|exec|toolexec|vettool|ldflags|gcflags|pdb|pdbcls|require|import|loader|script-shell|node-options)"
)
_MUTATES = re.compile(
    r"(?i)(?:pre|post)?(?:(?:un|re)?install|(?:un)?publish|deploy|release|upload|push|add|remove|rm|update"
    r"|upgrade|(?:un)?link|login|logout|init|create|exec|dlx|migrate|flush|drop|destroy|reset|prune|fix|write|yank"
    r"|set|apply|format|fmt)"
)
# Beside a word of `_BUILDS`, most of those only name what is built or tested: `build:release`.
_BUILDS = ("test", "build", "check", "lint", "assemble", "compile")
_NEVER_A_TASK = re.compile(r"(?i)install|publish|deploy|push|fix|write|update")
_MUTATING_COMMANDS = set("i ci x get generate mod clean fmt format version config new sync cache".split())
_BARE_SCRIPT = re.compile(r"(?:test|build|lint|check|typecheck|type-check)(?:[:-][\w:-]+)?")


class Decision(NamedTuple):
    allowed: bool
    rule: str
    reason: str
    words: tuple[str, ...] = ()
    runner: str = ""


class _Refused(Exception):
    """With the rule and the reason."""


def _words(command: str) -> list[str]:
    if len(command) > MAX_LENGTH:
        raise _Refused("too-long", f"a command has at most {MAX_LENGTH:,} characters")
    if found := _NEVER.search(command) or _UNQUOTED.search(_QUOTED.sub("", command)):
        raise _Refused("shell-metacharacter", f"there is no shell to read {found[0]!a}")
    try:
        words = shlex.split(command)
    except ValueError:
        raise _Refused("malformed", "a quotation mark isn't closed") from None
    if not words:
        raise _Refused("malformed", "the command is empty")
    return words


def _after(start: str, words: list[str]) -> list[str] | None:
    first = start.split()
    return words[len(first) :] if words[: len(first)] == first else None


def _unknown(words: list[str]) -> _Refused:
    program, *rest = words
    if program.rpartition("/")[2] in _INTERPRETERS and any(map(_EVALUATES.fullmatch, rest)):
        return _Refused("evaluation-flag", f"{program} would run code from its command line")
    if _OUTSIDE.search(program):
        return _Refused("outside-path", f"{program} is outside the project: name a runner, with no path")
    if program not in _PROGRAMS:
        return _Refused("unknown-runner", f"{program} is no known build or test runner")
    if found := next((each for each in rest if _MUTATES.fullmatch(each) or each in _MUTATING_COMMANDS), None):
        return _Refused("mutating-subcommand", f"`{found}` changes things, and neither builds nor tests")
    known = ", ".join(each for each in (*RUNNERS, *SCRIPTS, *LAUNCHERS) if each.startswith(f"{program} "))
    if program in _INTERPRETERS and rest and "." in rest[0]:
        return _Refused("file-as-task", f"{program} may not run a file. Allowed: {known}")
    return _Refused("unknown-subcommand", f"of {program}, only these are allowed: {known}")


def _runner(words: list[str]) -> tuple[str, Runner, list[str]]:
    """With the words that follow its name."""
    program = _INSTALLED.sub("", words[0])
    words = [re.sub(r"^python3(?:\.\d+)?$", "python", program).replace("py.test", "pytest"), *words[1:]]
    words[:1] = ["python", "manage.py"] if program == "./manage.py" else words[:1]
    for start, early in EARLY.items():
        known, rest = f"{early.switches} {early.values}".split(), _after(start, words)
        while rest and rest[0].partition("=")[0] in known:
            _option(start, early, rest.pop(0), rest)
            words = [*start.split(), *rest]
    for start, runner in RUNNERS.items():
        if (rest := _after(start, words)) is not None:
            return start, runner, rest
    for start, programs in LAUNCHERS.items():
        if (rest := _after(start, words)) and rest[0] in programs:
            return _runner(rest)
    for start, runner in SCRIPTS.items():
        # Without `run`, a word may as well be one of the tool's own commands.
        if (rest := _after(start, words)) and (" " in start or _BARE_SCRIPT.fullmatch(rest[0])):
            _task(rest[0])
            return start, runner, rest[1:]
    raise _unknown(words)


def _plain(word: str) -> None:
    if _OUTSIDE.search(word):
        raise _Refused("outside-path", f"{word} leads out of the project")
    if word.startswith("@") and not re.fullmatch(r"@[\w-]+/[\w-]+", word):  # and not a package's name
        raise _Refused("file-as-task", f"{word} would take further arguments from a file")
    if not _WORD.fullmatch(word) and not _TEST_ID.fullmatch(word):
        raise _Refused("shell-metacharacter", f"{word!r} is no plain word or path")


def _task(word: str) -> None:
    _plain(word)
    if re.fullmatch(r"[A-Z_]+=[0-9]+", word):
        return
    if "=" in word:
        raise _Refused("evaluation-flag", f"{word} sets a variable, which can hold a command")
    if not _TASK.fullmatch(word):
        raise _Refused("file-as-task", f"{word} is a file, and only a named task is allowed here")
    parts = re.split(r"[:_-]|(?<=[a-z])(?=[A-Z])", word.lstrip(":"))
    if (
        (_MUTATES.fullmatch(parts[0]) and "check" not in parts[1:])
        or any(map(_NEVER_A_TASK.fullmatch, parts))
        or ({*parts}.isdisjoint(_BUILDS) and any(map(_MUTATES.fullmatch, parts)))
    ):
        raise _Refused("mutating-subcommand", f"`{word}` changes things, and neither builds nor tests")


def _option(name: str, runner: Runner, word: str, following: list[str]) -> None:
    """Takes its value off `following`, if it has one there."""
    switches, valued = runner.switches.split(), f"{runner.values} {runner.patterns} {runner.tasks}".split()
    flag, equals, value = word.partition("=")
    if flag not in (*switches, *valued) and word[1] != "-" and not _RUNS_CODE.fullmatch(flag):  # -xvs, -j4
        while len(word) > 2 and word[:2] in switches and word[:2] not in valued:
            word = f"-{word[2:]}"
        flag, equals, value = (word[:2], word[2:], word[2:]) if word[:2] in (*switches, *valued) else (flag, "", "")
    if flag in switches and not equals and not (flag in valued and following and following[0].isdigit()):
        return
    if flag not in valued:
        if _RUNS_CODE.fullmatch(flag) or (name, flag) == ("make", "-E"):
            raise _Refused("evaluation-flag", f"{flag} would run code that is no part of the task")
        if runner.operands == TASKS and re.fullmatch(r"-[fbI].*|--(?:make|build-)?file|--init-script", flag):
            raise _Refused("file-as-task", f"{flag} names a file, and only a named task is allowed here")
        rule = "mutating-subcommand" if re.match(r"--(?:fix|write|update)", flag) else "unknown-option"
        raise _Refused(rule, f"{flag} is not among the allowed options of {name}")
    if not equals and not following:
        raise _Refused("malformed", f"{flag} lacks its value")
    value = value if equals else following.pop(0)
    if flag in runner.patterns.split() and not value.startswith(("-", "@")):
        return
    _plain(value)
    for task in value.split(",") if flag in runner.tasks.split() else ():
        _task(task.replace(".", ""))  # py3.12
    is_plugin = (name, flag) == ("pytest", "-p") and not value.startswith("no:")
    if is_plugin or value.startswith("-"):
        raise _Refused("evaluation-flag" if is_plugin else "malformed", f"{flag} may not be given {value}")


def _operands(name: str, runner: Runner, words: list[str]) -> Iterator[str]:
    while words:
        if (word := words.pop(0)).startswith("-") and len(word) > 1:
            if word != "--":
                _option(name, runner, word, words)
        else:
            yield word


def decide(command: str) -> Decision:
    try:
        words = _words(command.strip())
        name, runner, rest = _runner(words)
        if runner.needs and not any(each.startswith(runner.needs) for each in rest):
            raise _Refused("mutating-subcommand", f"{name} changes files, unless it is given {runner.needs}")
        if name == "vitest" and rest[:1] == ["init"]:
            raise _unknown(words[-len(rest) - 1 :])
        for word in _operands(name, runner, rest):
            if word.startswith("@"):
                raise _Refused("file-as-task", f"{word} would take further arguments from a file")
            _task(word) if runner.operands == TASKS else _plain(word)
            if runner.operands == NONE or (runner.operands == NAMES and not re.fullmatch(r"[\w:]+", word)):
                raise _Refused("file-as-task", f"{name} takes no file: {word}")
    except _Refused as refusal:
        return Decision(False, *refusal.args)
    return Decision(True, "known-runner", f"{name}, with allowed options and operands", tuple(words), name)
