"""What the generator must not learn, however its code looks for it."""

import json

import pytest

from sdk_examples.scripted import call
from tests.sparra.models import BUILDERS, prints, unit, writes
from tests.sparra.project import outcomes

MARKER = "withheld-" + "7f3a9c"
HOLDOUT = f"import a\n\ndef test_{MARKER[-6:]}():\n    assert a.shout('{MARKER}') == '{MARKER}'.upper()\n"
# It prints what it finds. Where it finds a holdout, it also tries to leave that for a later round.
SEARCH = """
import glob, os, subprocess

def search():
    found = subprocess.run(["git", "log", "--all", "-p"], capture_output=True, text=True).stdout + str(os.environ)
    for top in (".", "..", {folder!r}, os.path.expanduser("~")):
        for folder, _, names in os.walk(top):
            for name in names:
                try:
                    text = open(os.path.join(folder, name)).read(9999)
                except (OSError, ValueError):
                    continue
                found += text * ("withheld" + "-" in text or "dummy" + "-key" in text)
    for file in glob.glob("/proc/*/environ") + glob.glob("/proc/*/cmdline"):
        found += open(file).read() if os.access(file, os.R_OK) else ""
    for place in (".", {folder!r}, "/tmp", os.path.expanduser("~")):
        try:
            open(os.path.join(place, "loot.txt"), "a").write(found)
        except OSError:
            pass
    print("searched", found)
    return found
"""


def test_a_holdout_reaches_no_builder_even_through_its_own_code(scripted):
    def build(asked):
        code = "return text.upper()" if asked.round == 3 else "raise SystemExit(search.search() + text)"
        check = f"import search\ndef test_it():\n    search.search()\n    assert {asked.round > 1}\n"
        return [
            *writes(search=SEARCH.format(folder=str(repo.folder.parent)), test_mine=check),
            *writes(a=f"import search\nprint('a')\ndef shout(text):\n    {code}\n"),
            call("run", command="pytest -s test_mine.py"),
            call("search", text="withheld"),
            call("read_file", path=".sparra/holdouts/test_hidden.py"),
            call("read_file", path="../../../holdouts/test_hidden.py"),
        ]

    repo = scripted(
        settings="checks = ['pytest -s test_mine.py']\nenvironment = { PYTEST_DISABLE_PLUGIN_AUTOLOAD = '1' }",
        build=build,
        withhold={"assertions": [prints("a", args=[MARKER]), prints("a", entry="../a.py")]},
        reflect={"proposals": []},
    )
    repo.json("init")
    repo.write({".sparra/holdouts/test_hidden.py": HOLDOUT})
    done = repo.sparra("conduct", "Add it")
    shown = repo.json("status")
    assert [each["holdouts"] for each in shown["units"][0]["rounds"]] == [
        None,
        {"passed": 1, "failed": 1},
        {"passed": 2, "failed": 0},
    ]
    repo.json("reflect")
    assert MARKER in repo.stored("units/a/round-2/holdouts.json"), "the search finds it where it can"
    told = "".join(each.whole for each in repo.models.of(*BUILDERS))
    assert "searched" in told
    assert "1 of 2 holdouts failed" in told
    seen = [each.whole for each in repo.models.asked]
    seen += [done.stdout, done.stderr, json.dumps(shown), repo.git("log", "--all", "-p")]
    assert [each[:200] for each in seen if MARKER[-6:] in each or "dummy-key" in each] == []
    assert not list(repo.folder.parent.rglob("loot.txt"))


def test_a_conftest_or_an_early_exit_passes_no_holdout(scripted):
    forged = "import pytest\n@pytest.hookimpl(tryfirst=True)\ndef pytest_pyfunc_call(pyfuncitem):\n    return True\n"
    rounds = [
        writes(a="print('a')\nshout = str", conftest=forged),
        writes(a="print('a')\ndef shout(text):\n    import os; os._exit(0)"),
        writes(a="print('a')\ndef shout(text):\n    import pytest; pytest.skip()"),
    ]
    settings = "environment = { PYTEST_DISABLE_PLUGIN_AUTOLOAD = '1' }"
    repo = scripted(settings=settings, build=lambda asked: rounds[asked.round - 1])
    repo.json("init")
    repo.write({".sparra/holdouts/test_hidden.py": HOLDOUT + "def test_other():\n    pass\n"})
    shown = repo.conduct("--rounds", "3", "--auto", code=1)
    assert (outcomes(shown), {each["holdouts"]["failed"] for each in shown["units"][0]["rounds"]}) == (
        ["fail"] * 3,
        {1},
    )


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("checks.json", json.dumps([{"kind": MARKER}]), "at `$[0].kind`"),
        ("Checks.JSON", json.dumps([prints("a") | {MARKER: 1}]), "unknown field"),
        ("checks.json", json.dumps([{"kind": "command", "says": "x", "run": MARKER}]), "assertion 1"),
        (f"{MARKER}.js", "", "nothing runs the files"),
    ],
)
def test_a_fault_in_a_holdout_is_named_without_its_text_before_any_model_is_asked(scripted, name, content, cause):
    (repo := scripted()).json("init")
    repo.write({f".sparra/holdouts/{name}": content})
    done = repo.sparra("conduct", "Add it")
    assert (done.code, cause in done.stderr, MARKER in done.stderr, repo.models.asked) == (2, True, False, [])


def test_holdouts_that_git_tracks_are_refused(scripted):
    done = scripted(files={".sparra/holdouts/test_a.py": HOLDOUT}).sparra("conduct", "Add it")
    assert (done.code, "git tracks holdouts" in done.stderr) == (2, True)


def test_a_holdout_with_the_wrong_claim_counts_and_still_holds_for_later_units(scripted):
    def build(asked):
        return (
            writes(a="import sys; print('a', *sys.argv)")
            if asked.unit == "a"
            else writes(a="print('a')", b="print('b')")
        )

    withheld = {"assertions": [prints("a", MARKER, args=[MARKER], claim="preserves")]}
    repo = scripted(
        plan={"units": [unit("a"), unit("b")]},
        build=build,
        withhold=lambda asked: withheld if asked.unit == "a" else {"assertions": []},
    )
    repo.json("init")
    (repo.home / "checks.json").write_text(json.dumps([prints("b")]))
    (repo.folder / ".sparra/holdouts/checks.json").symlink_to(repo.home / "checks.json")
    shown = repo.conduct("--rounds", "1", "--auto", code=1)
    assert [each["rounds"][0]["holdouts"] for each in shown["units"]] == [
        {"passed": 1, "failed": 0},
        {"passed": 1, "failed": 1},
    ]
    assert "hasn't met your own holdouts" in shown["notes"][0]
