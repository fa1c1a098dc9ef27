"""`[tool.sparra]` in the project's pyproject.toml."""

import shlex
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta, Struct

from sparra.policy import rules
from timeless import settings
from timeless.errors import UnusableInput

Role = Literal["planner", "contractor", "generator", "evaluator", "conductor", "reflector"]
ROLES: tuple[Role, ...] = get_args(Role)
FAMILIES = {"anthropic": "anthropic", "claude": "anthropic", "openai": "openai", "codex": "openai"}
_FILE = "pyproject.toml"
Count = Annotated[int, Meta(ge=1)]
Amount = Annotated[float, Meta(gt=0, le=10**6)]


class Model(Struct, forbid_unknown_fields=True, frozen=True):
    backend: str
    model: str | None = None
    url: str | None = None
    key: str | None = None  # the name of the variable that holds it
    images: bool = True


class Apple(Struct, forbid_unknown_fields=True):
    scheme: str
    bundle: str
    project: str = ""  # or a workspace
    device: str = "iPhone 17"


class Settings(Struct, forbid_unknown_fields=True):
    roles: dict[Role, str | Model] = {}
    checks: list[str] = []
    rounds: Count = 4
    tokens: Count = 5_000_000
    minutes: Amount = 240
    timeout: Amount = 600
    on_limit: Literal["wait", "stop"] = "wait"
    pass_score: Annotated[int, Meta(ge=0, le=100)] = 70
    flights: str | bool = True
    build: str = ""
    cli: str = ""
    serve: str = ""
    browser: str = ""
    recipes: dict[str, str] = {}
    apple: Apple | None = None
    readable: list[str] = []
    environment: dict[str, str] = {}


def model(given: str | Model) -> Model:
    """From BACKEND or BACKEND:MODEL."""
    if isinstance(given, str):
        backend, _, name = given.partition(":")
        given = Model(backend, name.strip() or None)
    if (backend := given.backend.strip().lower()) not in FAMILIES:
        raise UnusableInput(f"{given.backend!r} is no backend: there are {', '.join(FAMILIES)}")
    return msgspec.structs.replace(given, backend=backend)


def _check(found: Settings) -> None:
    for each in found.roles.values():
        model(each)
    for command in found.checks:
        if (decision := rules.decide(command)).rule in ("shell-metacharacter", "malformed"):
            raise ValueError(f"the check `{command}` can't be run: {decision.reason}. Put it in a script")
    for name, command in found.recipes.items():
        if not shlex.split(command):
            raise ValueError(f"the recipe {name} is empty")
    for command in (found.build, found.cli, found.serve):
        shlex.split(command)
    if any("=" in name or "\0" in name + value for name, value in found.environment.items()):
        raise ValueError("`environment` has a name or value that no variable can have")


def table(folder: Path) -> dict[str, Any]:
    return settings.table(file, "sparra", Settings.__struct_fields__) if (file := folder / _FILE).is_file() else {}


def read(folder: Path) -> Settings:
    file, given = folder / _FILE, table(folder)
    if isinstance(roles := given.get("roles"), dict):
        given["roles"] = {name.lower(): each for name, each in roles.items()}
    if isinstance(word := given.get("on_limit"), str):
        given["on_limit"] = word.lower()
    try:
        if unknown := next((name for name in given if name not in Settings.__struct_fields__), None):
            raise ValueError(f"{unknown} is not a setting; there are: {', '.join(Settings.__struct_fields__)}")
        _check(found := msgspec.convert(given, Settings))
    except (ValueError, msgspec.ValidationError) as error:
        raise UnusableInput(f"[tool.sparra] of {file} is invalid: {error}") from None
    return found
