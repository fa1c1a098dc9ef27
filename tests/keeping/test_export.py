"""`timeless export`, and the pytest plugin that runs what it wrote."""

import json
import re
import shlex
import shutil

import pytest

EXPORTED = ("tea", "warm", "crash", "map", "removal")
DEARER = ("+ 20", "+ 25")


@pytest.fixture(scope="module")
def exporting(original, tmp_path_factory):
    shop = original.copy(tmp_path_factory.mktemp("exported"))
    done = shop.timeless("export", *EXPORTED)
    shutil.rmtree(shop.store)
    return shop, done


@pytest.fixture
def colleague(exporting, tmp_path):
    """A checkout that has the tests, and no store."""
    return exporting[0].copy(tmp_path)


def outcomes(done):
    return {name: word for word, name in re.findall(r"(?m)^(PASSED|FAILED) \S*?(\w+)\.flight::", done.stdout)}


def test_a_flight_is_exported_with_its_start_up_and_the_flight_that_warmed_its_cache(original, exporting):
    shop, done = exporting
    assert done.returncode == 0, done.stderr
    wanted = {f"{name}.flight" for name in original.ids(*EXPORTED, "cold")}
    startup = f"{original.flight('tea').process.startup}.startup"
    assert {file.name for file in (shop.folder / "tests/flights").iterdir()} == {*wanted, startup}
    assert "Exported 6 flights. To run the tests: pytest tests/flights\n" in done.stdout
    assert re.findall(r"(\w+) is of a failure", done.stdout) == [original.flight("crash").id[:12]]


def test_exported_flights_pass_under_xdist(original, colleague):
    done = colleague.pytest("-n", "2", "-v", "-W", "error")
    assert done.returncode == 0, done.stdout + done.stderr
    assert outcomes(done) == dict.fromkeys(original.ids(*EXPORTED, "cold"), "PASSED")
    assert set(re.findall(r"\[(gw\d)\]", done.stdout)) == {"gw0", "gw1"}
    assert ".flight::GET /items/<int:number>" in done.stdout


def test_after_a_change_they_fail_with_the_diff_and_the_advice_works(original, colleague):
    tea, warm, removal = original.ids("tea", "warm", "removal")
    colleague.edit(DEARER, file="pricing.py")
    colleague.edit(('{"code": currency()}', '{"iso": currency()}'), ("DELETE FROM item WHERE id", "DELETE FROM item"))
    (colleague.folder / "tests/flights/damaged.flight").write_text("text")

    done = colleague.pytest("-n", "1")
    failed = {name for name, word in outcomes(done).items() if word == "FAILED"}
    assert (done.returncode, failed) == (1, {tea, warm, removal, original.flight("cold").id, "damaged"})
    assert '    -  "total": 120\n    +  "total": 125\n' in done.stdout
    assert re.search(r"recorded .*DELETE FROM item WHERE id = \?", done.stdout)
    assert "damaged.flight is not a flight" in done.stdout
    advice = set(re.findall("(?m)^If that is meant: (.*)", done.stdout))
    assert advice == {f"timeless accept tests/flights/{name}.flight" for name in failed - {removal, "damaged"}}

    assert colleague.timeless(*shlex.split(next(line for line in advice if warm in line))[1:]).returncode == 0
    assert outcomes(colleague.pytest("-k", "currency")) == {warm: "PASSED", original.flight("cold").id: "FAILED"}


def test_the_app_is_found_through_pytests_own_settings(original, colleague):
    folder = colleague.folder
    for name, place in (("main.py", "backend/renamed.py"), ("pricing.py", "library/pricing.py")):
        (folder / place).parent.mkdir()
        (folder / name).rename(folder / place)
    colleague.edit(
        ("import timeless", "assert 'PYTEST_VERSION' not in os.environ\nimport timeless"), file="backend/renamed.py"
    )
    (folder / "pytest.ini").write_text("[pytest]\npythonpath = backend library\n")
    (folder / "tests/conftest.py").write_text(
        "import pytest\n"
        "def pytest_collection_modifyitems(items):\n"
        "    [item.add_marker(pytest.mark.skip) for item in items if 'share' in item.name]\n"
    )
    done = colleague.pytest("--timeless-app", "renamed:app", "-k", "GET and (items or share)", below="tests")
    assert (done.returncode, outcomes(done)) == (0, {original.flight("tea").id: "PASSED"}), done.stdout
    assert "1 skipped" in done.stdout

    done = colleague.pytest("-k", "map")
    assert done.returncode == 1
    assert "main:app, which is no module of this folder: pass --timeless-app" in done.stdout


def test_export_says_which_flights_fail_as_the_code_is(shop):
    shop.edit(DEARER, file="pricing.py")
    done = shop.timeless("export", "tea", "map", "--to", "checks", "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["exported"]) == (1, shop.ids("tea", "map"))
    assert [(each["request_id"], each["verdict"]) for each in report["failing"]] == [("tea", "differs")]
    assert len(list((shop.folder / "checks").glob("*.flight"))) == 2


def test_an_unknown_flight_exports_nothing(shop):
    done = shop.timeless("export", "tea", "nonesuch")
    assert (done.returncode, done.stdout) == (2, "")
    assert "nonesuch is not the id" in done.stderr
    assert not (shop.folder / "tests").exists()


def test_a_key_that_the_request_held_replays_on_a_machine_without_one(shop):
    shop.environment = {}
    assert [each["verdict"] for each in shop.replay("removal")] == ["match"]
