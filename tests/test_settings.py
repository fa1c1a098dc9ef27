"""Where settings come from, and which are refused."""

import os
from pathlib import Path

import pytest

from tests.harness import Project
from timeless import settings
from timeless.errors import UnusableInput
from timeless.settings import Settings

TABLE = '[tool.timeless]\nmax_per_second = 5\nredact = ["prénom", "users.bio"]\n'


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("TIMELESS_")]:
        monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)
    (file := tmp_path / "pyproject.toml").touch()
    return file


def test_the_defaults(tmp_path):
    assert settings.enabled()
    assert settings.read() == Settings(tmp_path / ".timeless", 1.0, True, 100, (), (), False, 30, 10**9, "", "", "")


def test_the_environment_wins_over_arguments_and_those_over_the_file(project, monkeypatch):
    project.write_text('[tool.timeless]\nsample = 0.1\nslow = 1\nservice = "file"\nrelease = "file"')
    monkeypatch.setenv("TIMELESS_SAMPLE", "0")
    monkeypatch.setenv("TIMELESS_RELEASE", " ")
    read = settings.read(sample=0.2, slow=2, service=None)
    assert (read.sample, read.slow, read.service, read.release) == (0, 2, "file", "file")


def test_redaction_rules_add_up(project, monkeypatch):
    project.write_text('[tool.timeless]\nredact = ["nickname"]')
    monkeypatch.setenv("TIMELESS_REDACT", "plate,nickname")
    assert settings.read(redact=["motto"]).redact == ("nickname", "motto", "plate")


def test_a_store_is_relative_to_where_it_is_named(project, tmp_path, monkeypatch):
    project.write_text('[tool.timeless]\nstore = "var/flights"')
    (inner := tmp_path / "inner").mkdir()
    monkeypatch.chdir(inner)
    monkeypatch.setenv("HOME", "/home/someone")
    assert settings.read().store == tmp_path / "var/flights"
    assert settings.read(store=Path("here")).store == inner / "here"
    assert settings.read(store="~/flights").store == Path("/home/someone/flights")


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("errors", " OFF ", False),
        ("errors", "True", True),
        ("sample", "1e-2\r", 0.01),
        ("ignore", "/health, /static/*,", ("/health", "/static/*")),
        ("redact", "nickname\r\nplate\n", ("nickname", "plate")),
        ("redact", r"re:A\d{2,4},!token", (r"re:A\d{2,4}", "!token")),
    ],
)
def test_variables_as_people_write_them(monkeypatch, name, text, value):
    monkeypatch.setenv(f"TIMELESS_{name.upper()}", text)
    assert getattr(settings.read(), name) == value


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("sample", value) for value in (-0.1, 25, "25%", "0,5", "nan", True, 10**400, [])),
        *(("slow", value) for value in (0, "inf", "30s")),
        ("max_per_second", -1),
        ("errors", "maybe"),
        *(("store", value) for value in ("", "ftp://bucket", "a\0", 1)),
        *(("ignore", value) for value in (1, [1], {"a": "b"})),
        *(("redact", [rule]) for rule in ("re:(", "re:a{99999999999999999999}")),
        ("release", 1.10),
    ],
    ids=lambda value: str(value)[:12].replace("\0", ""),
)
def test_an_invalid_value_is_refused_by_name(name, value):
    with pytest.raises(UnusableInput, match=f"^the option {name} is invalid: "):
        settings.read(**{name: value})


@pytest.mark.parametrize(("text", "on"), [("0", False), ("false", False), ("1", True), ("", True)])
def test_the_switch(monkeypatch, text, on):
    monkeypatch.setenv("TIMELESS_ENABLED", text)
    assert settings.enabled() is on


SAVED = {
    "plain": TABLE.encode(),
    "byte-order mark": TABLE.encode("utf-8-sig"),
    "crlf": TABLE.replace("\n", "\r\n").encode(),
    "hyphens": TABLE.replace("_", "-").encode(),
    "capitals": TABLE.replace("tool.timeless", "Tool.Timeless").replace("redact", "REDACT").encode(),
    "one text": TABLE.replace('["prénom", "users.bio"]', '"prénom, users.bio"').encode(),
    "quoted number": TABLE.replace("5", '"5"').encode(),
    "dotted keys": TABLE.replace("[tool.timeless]", "[tool]")
    .replace("\nm", "\ntimeless.m")
    .replace("\nr", "\ntimeless.r")
    .encode(),
    "among other tools": ("[tool.other]\nsample = 9\nSample = 8\n" + TABLE).encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_the_file_as_people_save_it(project, form):
    project.write_bytes(SAVED[form])
    read = settings.read()
    assert (read.max_per_second, read.redact, read.sample) == (5, ("prénom", "users.bio"), 1)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (TABLE.encode("utf-16"), "pyproject.toml can't be read: save it as UTF-8"),
        (TABLE.encode("cp1252"), "pyproject.toml can't be read: save it as UTF-8"),
        (b"[tool.timeless]\nsample = 0,5", "pyproject.toml can't be read: .*line 2"),
        (b"[[tool.timeless]]", "is not a table"),
        (b"[tool.timeless]\nredacts = []", "redacts in .*pyproject.toml is not a setting; there are: store"),
        (b"[tool.timeless]\nsample = 2", "sample in .*pyproject.toml is invalid: .* from 0 to 1"),
        (b"[tool.timeless]\nredact = ['a']\nRedact = ['b']", "redact is given twice"),
        (b"[tool.timeless]\nredact = ['a']\n[tool.Timeless]\nslow = 1", "timeless is given twice"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_file_is_refused_with_the_cause(project, data, message):
    project.write_bytes(data)
    with pytest.raises(UnusableInput, match=message):
        settings.read()


def test_an_invalid_setting_stops_recording_and_not_the_app(tmp_path):
    project = Project(tmp_path, "import timeless\nassert timeless.record(print) is print\n")
    project.python("import main", TIMELESS_SAMPLE="half")
    assert "not recording, because TIMELESS_SAMPLE is invalid" in project.log
