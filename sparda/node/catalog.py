"""The packages that the compiler knows, and the table of what their calls do."""

import functools
import re
from collections.abc import Callable

from sparda.resolver import libraries, terms
from sparda.resolver.machine import Call, Keywords, Machine
from sparda.resolver.terms import Term

Hook = Callable[[Machine, Call], Term | None]  # None leaves the call to the general rules
HOOKS: dict[tuple[str, str], Hook] = {}
LOOKALIKES: list[Hook] = []  # for a client that comes from code which is not here, and is known by how it is called
METHODS: dict[str, Hook] = {}  # of the kinds of value that hooks make, such as a query builder
GLOBAL, ANY = "globalThis", "*"

_OF_NODE = (
    "assert buffer child_process crypto events fs http https os path process querystring stream timers url util zlib"
)
# These neither protect anything nor change what the app stores.
_INERT = """
cors helmet morgan compression body-parser cookie-parser cookie-session express-session multer method-override hpp
express-rate-limit express-validator express-async-errors express-mongo-sanitize xss-clean connect-flash serve-static
swagger-ui-express pino pino-http winston debug dotenv lodash lodash-es ramda date-fns dayjs moment luxon uuid nanoid
ulid ms slugify validator class-validator class-transformer reflect-metadata rxjs react react-dom server-only big.js
bignumber.js decimal.js papaparse qs http-status http-status-codes http-errors celebrate joi yup next-axiom envalid
@nestjs/swagger @nestjs/throttler @nestjs/schedule @nestjs/terminus @nestjs/platform-express @nestjs/serve-static
@nestjs/cache-manager @nestjs/mapped-types @upstash/ratelimit @date-fns/utc @date-fns/tz zod-error base-x punycode
@sindresorhus/slugify lru-cache express-fileupload formidable busboy serve-favicon response-time connect-timeout
colors chalk express-useragent request-ip express-winston express-ejs-layouts express-flash
"""
_INERT_SCOPES = ("@sentry/", "@opentelemetry/", "@axiomhq/", "@react-email/", "@types/")
_KNOWN = {*_OF_NODE.split(), *_INERT.replace(".", "_").split(), GLOBAL}


def package_of(name: str) -> str:
    return "/".join(name.removeprefix("node:").split("/")[: 1 + name.startswith("@")])


def is_known(package: str) -> bool:
    return package in _KNOWN or package.startswith(_INERT_SCOPES)


def generated(name: str) -> Term | None:
    """Prisma writes its client into the project, where git usually ignores it."""
    return (
        libraries.library("@prisma/client")
        if re.search("generated.*(?:prisma|client)|prisma.*generated", name)
        else None
    )


def hook(packages: str, names: str, is_whole: bool = True) -> Callable[[Hook], Hook]:
    """A call is known by its package and its last name. `ANY` is every name that has no hook of its own.

    Unless the package is then modelled whole, its other calls stay blind spots.
    """

    def register(function: Hook) -> Hook:
        _KNOWN.update(packages.split() * is_whole)
        HOOKS.update({(package, name): function for package in packages.split() for name in names.split()})
        return function

    return register


def methods(kind: str) -> Callable[[Hook], Hook]:
    def register(function: Hook) -> Hook:
        METHODS[kind] = function
        terms.HANDLES.update({kind, "file"} - {"row"})
        return function

    return register


@functools.lru_cache(1 << 14)
def snake(name: str) -> str:
    """Columns are named as the rules expect them: `ownerId` is `owner_id`, and `_id` is `id`."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower().lstrip("_") or name


def option(options: Term, name: str, default: Term = terms.NONE) -> Term:
    return terms.spread(
        options,
        lambda each: terms.spread(
            terms.named(each).get(name, default), lambda one: default if one is terms.ABSENT else one
        ),
    )


def is_function(term: Term) -> bool:
    return term.kind in ("function", "bound", "partial", "native")


def partial(function: Term, *arguments: Term, **keywords: Term) -> Term:
    return terms.make("partial", function, terms.listing(arguments), terms.mapping(keywords), keeps=0)


def _first(m: Machine, arguments: list[Term], keywords: Keywords) -> Term:
    return arguments[0]


def giving(value: Term) -> Term:
    """A function that returns it."""
    return partial(terms.make("native", _first), value)
