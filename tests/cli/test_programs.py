"""What `timeless`, `sparda` and `sparra` share, and the docs' links."""

import os
import pty
import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

from sparda.cli.main import sparda
from sparra.cli.main import sparra
from tests.harness import clean_environment
from tests.manual import ROOT
from timeless.cli.main import timeless

PROGRAMS = {"timeless": timeless, "sparda": sparda, "sparra": sparra}
SERVERS = {"timeless ui", "timeless mcp", "sparda dev", "sparda mirror", "sparra bridge serve"}


def _below(name, command):
    yield name, command
    for each in command.list_commands(click.Context(command)) if isinstance(command, click.Group) else ():
        yield from _below(f"{name} {each}", command.get_command(click.Context(command), each))


COMMANDS = dict(pair for each in PROGRAMS.items() for pair in _below(*each))


def _unknown_in(line):
    """What a command line has that its command lacks."""
    words = shlex.split(line)
    name = max((each for each in COMMANDS if words[: len(each.split())] == each.split()), key=len)
    flags = {flag for each in COMMANDS[name].params for flag in (*each.opts, *each.secondary_opts)} | {"--help"}
    rest = words[len(name.split()) :]
    wrong = [each for each in rest if each.startswith("--") and each.partition("=")[0] not in flags]
    return wrong + (rest[:1] if isinstance(COMMANDS[name], click.Group) else [])


def test_each_command_has_an_example_that_it_takes_and_json():
    for name, command in COMMANDS.items():
        shown = command.help.partition("\b")[2].partition("\n\n")[0]
        examples = re.findall(r"\b(?:timeless|sparda|sparra) (?!-- )(?:(?!  | &&| \||\)).)+", shown)
        assert examples, name
        assert [each for line in examples for each in _unknown_in(line)] == [], name
        reports = not isinstance(command, click.Group) and name not in SERVERS and "completion" not in name
        assert any("--json" in each.opts for each in command.params) == reports, name


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{each.name}" for each in sorted(ROOT.glob("docs/*.md")))])
def test_a_page_names_only_commands_and_places_that_exist(page):
    text = (ROOT / page).read_text()
    lines = re.findall(r"`((?:timeless|sparda|sparra) [a-z][^`]*)`", text)
    assert [each for line in lines for each in _unknown_in(re.sub(r"[\[\]]", "", line))] == []
    for target, _, anchor in (each.partition("#") for each in re.findall(r"\]\(([^)\s:]+)\)", text)):
        file = (ROOT / page).parent / target if target else ROOT / page
        headings = re.findall(r"(?m)^#+ (.*)", file.read_text()) if anchor else ()
        assert file.exists(), target
        assert not anchor or anchor in (re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings), (
            anchor
        )


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("timeless rep", "replay"), ("sparda gate --ba", "--base"), ("sparra queue a", "add"), ("timeless show ID", None)],
)
def test_bash_completes(project, typed, offered):
    own = project.flight("crash").id
    words = typed.replace("ID", own[:5]).split()
    script = f'eval "$({words[0]} completion bash)"; COMP_WORDS=({" ".join(words)}); COMP_CWORD={len(words) - 1}; '
    script += f'_{words[0]}_completion {words[0]}; echo "${{COMPREPLY[@]}}"'
    variables = clean_environment(PATH=f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    done = subprocess.run(["bash", "-c", script], cwd=project.folder, env=variables, capture_output=True, text=True)
    assert done.stdout.split() == [offered or own[:12]], done.stderr


@pytest.mark.parametrize("is_a_terminal", [True, False])
def test_long_work_shows_progress_in_a_terminal_only(is_a_terminal):
    code = "import time\nfrom timeless.cli import terminal\nwith terminal.working('Thinking'): time.sleep(1.6)"
    ours, theirs = pty.openpty() if is_a_terminal else os.pipe()
    subprocess.run([sys.executable, "-c", code], stderr=theirs, check=True)
    os.close(theirs)
    shown = os.read(ours, 1000).decode()
    os.close(ours)
    assert re.fullmatch(r"(\r\x1b\[KThinking… \d+ s)+\r\x1b\[K", shown) if is_a_terminal else shown == "", shown
