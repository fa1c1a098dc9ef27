"""A laptop lacks production's environment."""

import re

import pytest

from tests.flights.files import written
from tests.harness import Project, assert_verdict
from timeless.flights import container
from timeless.redaction.environment import stand_in
from timeless.redaction.rules import Rules

APP = """
import os, pydantic.v1
from cryptography.fernet import Fernet
from fastapi import FastAPI, Header
from pydantic import EmailStr, PostgresDsn, SecretStr
from pydantic_settings import BaseSettings
import timeless

class Settings(BaseSettings, env_prefix="SHOP_", env_file=".env"):
    title: str
    database: PostgresDsn
    api_key: SecretStr
    owner: EmailStr
    page_size: int

class Older(pydantic.v1.BaseSettings):
    region: str

settings, older, box = Settings(), Older(), Fernet(os.environ["BOX"])
app = timeless.record(FastAPI(), release="0123456789abcdef")

@app.get("/")
def index(x_api_key: str = Header()):
    return [settings.title, settings.page_size, x_api_key == settings.api_key.get_secret_value()]
"""
PRODUCTION = {
    "SHOP_TITLE": "Corner shop",
    "SHOP_DATABASE": "postgresql://shop:glacier@db.internal/shop",
    "SHOP_OWNER": "gwendolyn@harbourmail.org",
    "BOX": "q7LmW2xRt9VbN4kYp6HZq7LmW2xRt9VbN4kYp6H8aBc=",
    "REGION": "north",
    "UNRELATED": "of another program",
}
API_KEY = "opensesame-walnut"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("settings"), APP)
    (project.folder / ".env").write_text(f"SHOP_API_KEY={API_KEY}\nshop_page_size=20\n")
    with project.serving(**PRODUCTION) as client:
        assert client.get("/", headers={"x-api-key": API_KEY}).json() == ["Corner shop", 20, True]
    (project.folder / ".env").unlink()
    return project


def test_an_app_with_required_settings_replays_with_none(project):
    assert_verdict(*project.replay())


def test_no_secret_or_unrelated_setting_is_stored(project):
    planted = ["glacier", "gwendolyn", "harbourmail", "q7LmW2xRt9", "opensesame", "another program", "PATH"]
    assert [value for value in planted if value.encode() in project.unpacked()] == []


def test_a_secret_in_the_laptops_own_file_wins_over_its_stand_in(project, tmp_path):
    check = "assert settings.api_key.get_secret_value() == 'the-laptops-key'"
    copy = project.edited(tmp_path, ("app = timeless", f"{check}\napp = timeless"))
    (tmp_path / ".env").write_text("SHOP_API_KEY=the-laptops-key\nSHOP_TITLE=Development\n")
    assert_verdict(*copy.replay())


def with_process(project, folder, **changes):
    """A copy of the project whose start-up recording says something else of its process."""
    copy, (flight,) = project.edited(folder), project.flights()
    startup = container.load(project.store / f"{flight.process.startup}.startup")
    changes = {name: {**getattr(startup.process, name), **change} for name, change in changes.items()}
    file = written(copy.store, startup._replace(process=startup.process._replace(**changes)))
    file.rename(file.with_suffix(".startup"))
    (copy.store / f"{flight.id}.flight").unlink()
    written(copy.store, flight._replace(process=flight.process._replace(startup=file.stem, python="3.9.1")))
    return copy


def test_this_machines_setting_wins_and_a_failure_mentions_what_else_differs(project, tmp_path):
    copy = with_process(project, tmp_path, libraries={"fastapi": "0.1"})
    assert copy.replay()[0]["notes"] == []
    (tmp_path / ".git").mkdir()
    (tmp_path / ".git" / "HEAD").write_text("f" * 40)
    (result,) = copy.replay(SHOP_TITLE="Other shop")
    assert_verdict(result, "differs")
    assert [note.partition(",")[0].partition(" (")[0] for note in result["notes"]] == [
        "recorded on the release 0123456789ab",
        "recorded on Python 3.9.1",
        "recorded with fastapi 0.1",
    ]


def test_a_flight_cannot_set_how_the_machine_runs_programs(project, tmp_path):
    foreign = {"LD_PRELOAD": "x", "PYTHONBREAKPOINT": "x", "https_proxy": "x", "DJANGO_SETTINGS_MODULE": "this"}
    copy = with_process(project, tmp_path, environment=foreign)
    with (tmp_path / "main.py").open("a") as source:
        source.write(f"\nassert not os.environ.keys() & {set(foreign)}\n")
    assert_verdict(*copy.replay())


@pytest.mark.parametrize(
    ("name", "value", "kept"),
    [
        ("ACCESS_TOKEN_EXPIRE_MINUTES", "30", "30"),
        ("JWT_ALGORITHM", "HS256", "HS256"),
        ("TIME_ZONE", "Europe/Berlin", "Europe/Berlin"),
        ("REQUIRE_AUTH", "true", "true"),
        ("DB_PASS", "walnut", r"(?!walnut)\w{6}"),
        ("DB_PASSWORD", "447102", r"(?!447102)\d{6}"),
        ("STRIPE", "sk_live_4eC39HqLyjWDarjtT1zdp7dc", r"sk_live_(?!4eC39)\w{24}"),
        ("MAPS", "Zq7LmW2xRt9V", r"(?!Zq7LmW)\w{12}"),
        ("CACHE", "redis://:walnut@cache:6379/2", r"redis://:(?!walnut)\w{6}@cache:6379/2"),
        ("CACHE", "redis://u:wal/nut@cache", r"redis://\w:(?!wal/nut)\w+/\w+@cache"),
        ("FEED", "https://feed.test/v2?key=walnut", r"https://feed.test/v2\?key=(?!walnut)\w{6}"),
        ("SLACK_WEBHOOK", "https://hooks.test/T01/walnut", r"https://hooks.test/\w{3}/(?!walnut)\w{6}"),
        ("DSN", "host=db password=walnut", r"host=db password=(?!walnut)\w{6}"),
        ("DATABASE", '{"NAME": "app", "PASSWORD": "walnut"}', r'\{"NAME": "app", "PASSWORD": "(?!walnut)\w{6}"\}'),
    ],
)
def test_a_setting_keeps_its_shape_and_loses_its_secret(name, value, kept):
    assert re.fullmatch(kept, stand_in(name, value, Rules().kind(name)))
