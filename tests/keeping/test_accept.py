"""`timeless accept`, and its file."""

import base64
import json
import shutil
from pathlib import Path
from urllib.parse import quote

import pytest

from tests.keeping.shop import LAPTOP
from timeless.errors import UnusableInput
from timeless.flights import accepted

SAMPLE = Path(__file__).parent / "samples" / "version-1.accepted.json"
MINE = LAPTOP | {"MAPS_KEY": "my-own-maps-key-7c41"}
THEIRS = {"API_KEY": "a-colleague-has-a-longer-key-90aa12", "MAPS_KEY": "their-maps-key"}
EDITS = {
    "missing": ("abort(404)", "raise LookupError(number)"),
    "cold": ('{"code": currency()}', '{"code": currency(), "key": base64.b64encode(API_KEY.encode()).decode()}'),
    "crash": ("120 // people", "120 // (people or 1)"),
    "map": ("</script>", "</script><a href='/?key={quote(API_KEY, safe=str())}&b=1'>{API_KEY}</a>"),
    "terms": ('"No refunds."', 'f"Refunds: ask with {API_KEY} today."'),
    "logo": ("bytes(range(64))", "bytes(range(32)) + API_KEY.encode()"),
    "removal": ("DELETE FROM item WHERE id", "DELETE FROM item WHERE price"),
    "imports": ("import timeless", "import timeless\nfrom urllib.parse import quote"),
}
ACCEPTED = ("tea", "crash", "map", "terms", "logo")


@pytest.fixture(scope="module")
def accepting(original, tmp_path_factory):
    """One flight is in tests/flights too."""
    shop = original.copy(tmp_path_factory.mktemp("accepted"))
    (folder := shop.folder / "tests/flights").mkdir(parents=True)
    for file in (shop.store / f"{shop.flight('tea').id}.flight", *shop.store.glob("*.startup")):
        shutil.copy(file, folder)
    shop.edit(("+ 20", "+ 25"), file="pricing.py")
    shop.edit(*EDITS.values())
    names = (*ACCEPTED, "shared", "missing", "cold", "removal")
    done = shop.timeless("accept", "--json", *names, **MINE)
    assert done.returncode == 1, done.stderr
    by_id = {each["id"]: each for each in json.loads(done.stdout)}
    return shop, {name: by_id[shop.flight(name).id] for name in names}


def written(accepting, name):
    return json.loads(Path(accepting[1][name]["file"]).read_text())


def test_only_a_response_is_accepted(accepting):
    shop, report = accepting
    assert {name: each["outcome"] for name, each in report.items()} == dict.fromkeys(ACCEPTED, "accepted") | {
        "shared": "unchanged",
        **dict.fromkeys(("missing", "cold", "removal"), "refused"),
    }
    assert report["missing"]["reason"].startswith("a new crash can't be accepted: LookupError at main.py")
    assert "the verdict is diverged" in report["removal"]["reason"]
    assert "holds a secret setting that can't be masked" in report["cold"]["reason"]
    assert set(map(str, shop.folder.rglob("*.accepted.json"))) == {report[name]["file"] for name in ACCEPTED}


def test_the_file_goes_beside_the_exported_flight_and_is_the_sample(accepting):
    shop, report = accepting
    file = shop.folder / f"tests/flights/{shop.flight('tea').id}.accepted.json"
    assert report["tea"]["file"] == str(file)
    assert file.read_text() == SAMPLE.read_text()


def test_no_secret_of_the_machine_is_written(accepting):
    stand_in = accepting[0].flight("map").redaction.settings["MAPS_KEY"]
    assert written(accepting, "map")["body"][1] == (
        f"<script src='/maps.js?key={stand_in}'></script><a href='/?key=<configured>&b=1'><configured></a>\n"
    )
    assert written(accepting, "terms")["body"] == ["Refunds: ask with <configured> today."]
    assert written(accepting, "logo").keys() & {"body", "base64", "sha256"} == {"sha256"}
    everything = "".join(file.read_text() for file in accepting[0].folder.rglob("*.accepted.json"))
    for secret in MINE.values():
        for spelling in (secret[-6:], quote(secret, safe=""), base64.b64encode(secret.encode()).decode()[:12]):
            assert spelling not in everything


def test_it_holds_on_a_machine_with_other_secrets_and_until_the_next_change(accepting, tmp_path):
    shop = accepting[0].copy(tmp_path)
    shop.edit(("(people or 1)", "(people or 2)"))
    results = shop.replay_by_name("tea", "map", "terms", "crash", **THEIRS)
    verdicts = {name: result["verdict"] for name, result in results.items()}
    assert verdicts == {"tea": "match", "map": "match", "terms": "match", "crash": "differs"}
    assert {'-  "each": 120', '+  "each": 60'} <= set(results["crash"]["diff"])


def test_an_accepted_response_excuses_its_change_against_a_commit(accepting):
    done = accepting[0].timeless("replay", "--against", "HEAD", "--json", "tea", "jam", "map", "terms", "logo", **MINE)
    excuses = {name: group["excuse"] for group in json.loads(done.stdout)["changes"] for name in group["flights"]}
    assert excuses == dict.fromkeys(accepting[0].ids("tea", "map", "terms", "logo"), "accepted") | {
        accepting[0].flight("jam").id: None
    }
    assert done.returncode == 1


@pytest.mark.parametrize(
    "saved",
    [bytes, lambda data: data.replace(b"\n", b"\r\n"), lambda data: b"\xef\xbb\xbf" + data],
    ids=["as it is", "CRLF", "BOM"],
)
def test_version_1_is_read_however_an_editor_saved_it(original, tmp_path, saved):
    (file := tmp_path / "copy.json").write_bytes(saved(SAMPLE.read_bytes()))
    flight = accepted.applied(original.flight("crash"), file)
    headers = (("Content-Type", "application/json"), ("Content-Length", "28"))
    assert (flight.response, flight.exception) == ((200, headers, b'{"title":"tea","total":125}\n', True), None)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "it has the version 2, and this Timeless reads 1"),
        ('"status": 200', '"status": "200"', "`status` is not a whole number"),
        ('"body"', '"text"', "it lacks `body`"),
        ('"Content-Length: 28"', "28", "`headers` is not a list of texts"),
        ("null", '{"type": "KeyError"}', "it lacks `message`"),
        ('"finished"', '"compression": "br", "finished"', "`compression` is none of gzip"),
        ('"finished"', '"base64": "*", "finished"', "base64"),
        ('  "status"', '<<<<<<< HEAD\n  "status"', "line 3"),
    ],
)
def test_a_damaged_file_is_named_with_its_fault(original, tmp_path, old, new, message):
    (file := tmp_path / "copy.json").write_text(SAMPLE.read_text().replace(old, new))
    with pytest.raises(UnusableInput, match=f"copy.json can't be read: .*{message}"):
        accepted.applied(original.flight("tea"), file)
