"""The libraries that the compiler knows, and the table of what their calls do."""

import sys
from collections.abc import Callable

from sparda.resolver import libraries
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
cachelib structlog loguru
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


def is_random(term: Term) -> bool:
    """Whether it is a draw that can't be guessed."""
    if term.kind != "call":
        return False
    return libraries.package(term) == "secrets" or libraries.origin(term) in (
        "uuid.uuid4",
        "os.urandom",
        "django.utils.crypto.get_random_string",
    )
