"""The libraries that the compiler knows, and the table of what their calls do."""

import sys
from collections.abc import Callable

from sparda.resolver import terms
from sparda.resolver.machine import Call, Machine
from sparda.resolver.terms import Term

Hook = Callable[[Machine, Call], Term | None]  # None leaves the call to the general rules
HOOKS: dict[tuple[str, str], Hook] = {}

# What these do that matters is modelled, in a hook or a sketch.
_MODELLED = """
fastapi starlette flask werkzeug flask_login flask_httpauth flask_jwt_extended flask_restx flask_restful flask_wtf
flask_sqlalchemy flask_mail wtforms django rest_framework rest_framework_simplejwt sqlalchemy sqlmodel alembic
psycopg psycopg2 psycopg_pool asyncpg pymysql aiosqlite databases jwt jose itsdangerous passlib pwdlib bcrypt argon2
flask_bcrypt requests httpx httpx2 aiohttp urllib3 stripe emails fastapi_mail aiosmtplib pydantic pydantic_settings
pydantic_core celery aiofiles anyio asgiref dotenv environ decouple
"""
# These neither protect anything nor change what the app stores.
_INERT = """
typing_extensions jinja2 markupsafe markdown bleach slugify dateutil pytz yaml toml orjson ujson humanize babel
flask_babel flask_moment flask_migrate flask_cors flask_caching flask_limiter slowapi limits sentry_sdk sentry_asgi
structlog loguru
prometheus_client opentelemetry statsd tenacity backoff cachetools drf_spectacular drf_yasg auditlog debug_toolbar
flasgger django_ratelimit
django_filters sqlalchemy_utils sqlalchemy_filters sortedcontainers email_validator phonenumbers numpy pandas PIL attr
attrs click typer rich uvicorn
gunicorn corsheaders whitenoise timeless pyotp cryptography marshmallow
"""
KNOWN = frozenset((_MODELLED + _INERT).split())


def is_known(package: str) -> bool:
    return package in KNOWN or package in sys.stdlib_module_names


def hook(packages: str, names: str) -> Callable[[Hook], Hook]:
    """Libraries re-export freely, so a call is known by its top package and its last name."""

    def register(function: Hook) -> Hook:
        HOOKS.update({(package, name): function for package in packages.split() for name in names.split()})
        return function

    return register


def library(name: str) -> Term:
    return terms.make("library", name)


def origin(term: Term) -> str:
    """The library's dotted name that a value came from, through any objects and results."""
    kind = term.kind
    if kind == "library":
        return str(term.parts[0])
    if kind == "attr":
        return (start := origin(term.parts[0])) and f"{start}.{term.parts[1]}"
    if kind in ("call", "object", "generic"):
        return origin(term.parts[0])
    if kind == "class":
        names = (origin(base) for base in term.parts[0].foreign)
        return next((name for name in names if name.partition(".")[0] not in ("typing", "abc", "")), "")
    return origin(terms.present(term)[0]) if kind == "choice" else ""


def package(term: Term) -> str:
    return origin(term).partition(".")[0]


def last_name(term: Term) -> str:
    return origin(term).rpartition(".")[2]


def bases(cls: Term) -> set[str]:
    """The last names of the libraries' classes that this one descends from, and of the sketches'."""
    if cls.kind != "class":
        return {last_name(cls)}
    sketched = {each.name for each in cls.parts[0].lineage if each.scope.module.is_sketch}
    return sketched | {last_name(base) for base in cls.parts[0].foreign}


def made_with(term: Term) -> Call:
    """The arguments of an object, or of a call that wasn't followed."""
    if term.kind not in ("object", "call"):
        return Call(term, [], {}, origin(term), last_name(term))
    return Call(term.parts[0], list(term.parts[-2].parts), terms.named(term.parts[-1]), origin(term), last_name(term))


def opaque(call: Call, adds: int = 0) -> Term:
    """The result of a call that isn't followed. A method of the caller still speaks of the caller."""
    given = terms.listing(call.arguments), terms.mapping(call.keywords)
    if call.callee.taint & terms.CALLER:
        adds |= terms.CALLER
    elif (given[0].taint | given[1].taint) & terms.CALLER:
        adds |= terms.DERIVED
    is_new = call.origin.partition(".")[0] not in ("", "json", "builtins")  # it is no longer the input itself
    return terms.make(
        "call", call.callee, *given, adds=adds, keeps=~(terms.CALLER | terms.QUERY | terms.REQUEST | terms.RAW * is_new)
    )


def is_random(term: Term) -> bool:
    """Whether it is a draw that can't be guessed."""
    if term.kind != "call":
        return False
    return package(term) == "secrets" or origin(term) in (
        "uuid.uuid4",
        "os.urandom",
        "django.utils.crypto.get_random_string",
    )


def text_of(term: Term | None) -> str | None:
    """Text that is known at compile time, with settings at their defaults."""
    if term is None:
        return None
    if term.kind == "config":
        return text_of(term.parts[1])
    if term.kind == "choice":
        return next((text for each in reversed(terms.present(term)) if (text := text_of(each)) is not None), None)
    if term.kind == "op" and term.parts[0] in ("text", "+"):
        pieces = [text_of(part) for part in term.parts[1:]]
        return None if None in pieces else "".join(map(str, pieces))
    value = terms.plain(term)
    return value if type(value) is str else None
