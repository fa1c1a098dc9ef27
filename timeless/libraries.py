"""Which libraries a project imports, and whether a recorder covers each. Nothing is imported or run."""

import importlib.metadata
import itertools
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from timeless import plugins, sites
from timeless.errors import UnusableInput

RECORDED, UNRECORDED, UNKNOWN = "recorded", "not recorded", "unknown"
_MARK = "Put its calls in functions that return plain data, and mark those with @timeless.recorded."
_WORKER = "Mark the function that sends a task with @timeless.recorded, and the task with @timeless.flight."
_BUILT_IN = ("fastapi", "starlette", "urllib")
_FLOORS = {"aiohttp": (3, 12), "django": (4, 2), "sqlalchemy": (2, 0)}
_UNDER_AN_ORM = "It is recorded under SQLAlchemy or Django's ORM. For direct use: " + _MARK
_ADVICE = {
    **dict.fromkeys(
        """aiobotocore aioboto3 aiokafka aio_pika aiosmtplib cassandra confluent_kafka duckdb ftplib grpc
        imaplib kafka ldap ldap3 memcache motor multiprocessing nats neo4j paramiko pika poplib pycurl pylibmc
        pymemcache pymongo socket subprocess telnetlib valkey websocket websockets xmlrpc zmq""".split(),
        _MARK,
    ),
    **dict.fromkeys("MySQLdb aiomysql asyncmy mysql oracledb pg8000 pymssql pyodbc".split(), _UNDER_AN_ORM),
    **dict.fromkeys("arq celery dramatiq huey kombu rq".split(), _WORKER),
    "http": "Use urllib.request or requests in place of http.client, or: " + _MARK,
}
_CARRIERS = (
    "httpx2",
    "httpx",
    "requests",
    "urllib3",
    "aiohttp",
    "botocore",
    "sqlalchemy",
    "redis",
    "django",
    "flask",
)
_SERVERS = ("timeless", "uvicorn", "gunicorn", "hypercorn", "waitress", "gevent", "uvloop", "anyio", "pytest")
_IMPORT = re.compile(r"^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+import\b[ \t(]*([\w, ]*)|import[ \t]+([\w., \t]+))", re.M)
_CONNECTS = re.compile(r"socket\.socket\(|create_connection\(|open_connection\(|HTTPS?Connection\(")
_MAX_SCANNED = 300


class Library(NamedTuple):
    name: str
    version: str | None
    status: str
    advice: str
    imported_at: str


def _sources(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        skipped = r"\..*|tests?|node_modules|site-packages|build|docs"
        folders[:] = sorted(
            n for n in folders if not re.fullmatch(skipped, n) and not Path(parent, n, "pyvenv.cfg").exists()
        )
        yield from (
            Path(parent, n) for n in sorted(files) if re.fullmatch(r"(?!test_|tests\.|conftest|setup\.).*\.py", n)
        )


def _imports(file: Path) -> Iterator[tuple[str, int]]:
    """By pattern, since the app's Python may be newer than ours."""
    for number, line in enumerate(file.read_text("utf-8-sig", "replace").splitlines(), start=1):
        if match := _IMPORT.match(line):
            listed = [each.split()[0] for each in (match[2] or match[3] or "").split(",") if each.strip()]
            yield from (
                (name, number) for name in ([match[1], *(f"{match[1]}.{n}" for n in listed)] if match[1] else listed)
            )


def _reached(module: str, files: dict[Path, list[tuple[str, int]]], folder: Path) -> list[Path]:
    """The files of each local package that a module's own package leads to."""
    tops, found = [module.partition(".")[0]], []
    for top in tops:
        own = [file for file in files if top in file.relative_to(folder).with_suffix("").parts[:2]]
        found += own
        tops += {name.partition(".")[0] for file in own for name, _ in files[file]} - set(tops)
    if not found:
        raise UnusableInput(f"{module} is no module of {folder.absolute()}")
    return found


def _carrier(distribution: importlib.metadata.Distribution, depth: int = 2) -> str:
    """The recorded library that one depends on for its I/O."""
    needs = [re.split(r"[^\w.-]", each)[0].lower() for each in distribution.requires or () if "extra" not in each]
    if direct := next((name for name in _CARRIERS if name in needs), ""):
        return direct
    deeper = (found for name in needs if depth for found in importlib.metadata.distributions(name=name))
    return next(filter(None, (_carrier(each, depth - 1) for each in deeper)), "")


def _connects(distribution: importlib.metadata.Distribution) -> bool:
    files = (Path(str(file.locate())) for file in distribution.files or () if file.suffix == ".py")
    return any(
        _CONNECTS.search(file.read_text("latin-1")) for file in itertools.islice(files, _MAX_SCANNED) if file.exists()
    )


def _judge(top: str, distribution: importlib.metadata.Distribution | None, hooked: set[str]) -> tuple[str, str] | None:
    floor = _FLOORS.get(top)
    if floor and distribution and tuple(map(int, re.findall(r"\d+", distribution.version)[:2])) < floor:
        return UNRECORDED, f"Upgrade it to {'.'.join(map(str, floor))} or later."
    if top in hooked or top in _BUILT_IN:
        return RECORDED, ""
    if top in _ADVICE:
        return UNRECORDED, _ADVICE[top]
    if top in sys.stdlib_module_names or top in _SERVERS or f"{top}.".startswith(sites.BYSTANDERS):
        return None
    if distribution is None:
        return UNKNOWN, "It isn't installed here. Run this in the app's environment."
    if carrier := _carrier(distribution):
        return RECORDED, f"As far as its I/O goes through {carrier}."
    return (
        (UNKNOWN, "It can open connections. If it does so in a request: " + _MARK) if _connects(distribution) else None
    )


def survey(folder: Path, module: str = "") -> list[Library]:
    """The libraries that matter to a replay, those that need attention first."""
    files = {file: list(_imports(file)) for file in _sources(folder) if file.is_file()}
    local = {part for file in files for part in file.relative_to(folder).with_suffix("").parts[:2]}
    entries = importlib.metadata.entry_points(group=plugins.RECORDERS)
    noticed = (
        "recorders.uncovered",
        "recorders.telemetry",
        "recorders.asyncio",
        "recorders.threading",
        "recorders.futures",
    )
    hooked = {entry.name.partition(".")[0] for entry in entries if entry.module not in noticed} - {
        "http",
        "os",
        "time",
    }
    owners, found = importlib.metadata.packages_distributions(), {}
    for file in _reached(module, files, folder) if module else files:
        for name, line in files[file]:
            top = name.partition(".")[0]
            is_harmless = top in ("http", "urllib") and name not in ("http.client", "urllib.request")
            if top and top not in found and not is_harmless and (top in owners or top not in local):
                distribution = importlib.metadata.distribution(owners[top][0]) if top in owners else None
                verdict = None if top in local and top not in hooked else _judge(top, distribution, hooked)
                place = f"{file.relative_to(folder)}:{line}"
                found[top] = verdict and Library(top, distribution.version if distribution else None, *verdict, place)
    return sorted(filter(None, found.values()), key=lambda library: (library.status == RECORDED, library.name.lower()))
