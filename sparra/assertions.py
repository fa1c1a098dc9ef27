"""The typed assertions of a contract. Models are shown the docstrings."""

from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct

Text = Annotated[str, Meta(pattern=r"\S", max_length=20_000)]
Line = Annotated[str, Meta(pattern=r"^[^\x00-\x1f]*\Z", max_length=4000)]
Path = Annotated[str, Meta(pattern=r"^/[^\x00-\x1f]*\Z", max_length=4000)]
Word = Annotated[str, Meta(pattern=r"^[^\x00]*\Z", max_length=20_000)]
Files = Annotated[dict[str, Annotated[str, Meta(max_length=200_000)]], Meta(max_length=20)]
NEW, PRESERVES = "new", "preserves"


class Typed(Struct, tag_field="kind", forbid_unknown_fields=True, kw_only=True, omit_defaults=True):
    says: Text
    claim: Literal["new", "preserves"] = "preserves"

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)


class Command(Typed, tag="command"):
    """An allowed build or test command exits with 0. `files` (path: text) are tests that are laid over the project
    first, and that the generator can't change."""

    run: Line
    files: Files = {}


class Delivered(Typed, kw_only=True):
    entry: Line = ""
    build: Line = ""


class Cli(Delivered, tag="cli"):
    """The delivered program, given `args`, `stdin` and the input `files`, exits with `exit` and prints all of
    `contains` and none of `lacks`. `entry` is its file or Python module, unless the project has configured one.
    `build` is an allowed command to run first."""

    args: Annotated[list[Word], Meta(max_length=100)] = []
    stdin: str = ""
    files: Files = {}
    exit: int = 0
    contains: list[Text] = []
    lacks: list[Text] = []


class Request(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """`expect` is the JSON answer, whose objects need only the keys that matter. `save` maps a name to a dotted path
    in the answer, and later requests use it as {{name}}. Cookies are kept. Redirects aren't followed."""

    path: Path
    status: Annotated[int, Meta(ge=100, le=599)]
    method: Literal["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"] = "GET"
    headers: dict[Line, Line] = {}
    json: Any = UNSET
    body: str = ""
    expect: Any = UNSET
    contains: list[Text] = []
    lacks: list[Text] = []
    save: dict[str, str] = {}


class Http(Delivered, tag="http"):
    """The web app is started afresh, and answers each request as stated. `entry` is `module:attribute` of an ASGI or
    WSGI app, a program that listens on $PORT, or an .html file, unless the project has configured one."""

    requests: Annotated[list[Request], Meta(min_length=1, max_length=30)]


class Action(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """`goto` takes a path as its target. `click`, `fill` and `press` take a Playwright selector, and the last two a
    `text` or a key. `sees` and `lacks` take a `text`."""

    do: Literal["goto", "click", "fill", "press", "sees", "lacks"]
    target: Line = ""
    text: str = ""


Actions = Annotated[list[Action], Meta(min_length=1, max_length=40)]


class Browser(Delivered, tag="browser"):
    """The web app, started as for `http`, is used in Chromium. The evaluator gets a screenshot."""

    actions: Actions
    phone: bool = False


class Apple(Typed, tag="apple"):
    """The configured app is built and used in a simulator. A target is an accessibility label or identifier, and
    there is no `goto` or `press`."""

    actions: Actions


class Recipe(Typed, tag="recipe"):
    """One of the project's configured recipes exits with 0."""

    name: Line


class Replay(Typed, tag="replay"):
    """A recorded failure is fixed, by the proof of `sparda heal`. `expect` may state `status` and `body`."""

    flight: Annotated[str, Meta(pattern=r"^[0-9a-f]{8,32}\Z")]
    expect: dict[str, Any] = {}


class Graph(Typed, tag="graph"):
    """The behaviour graph has this route, such as "GET /orders/{id}". It is `guarded` if only a caller with a
    credential gets its answer. `writes` are all the tables that it writes."""

    route: Annotated[str, Meta(pattern=r"^[A-Z]+ /\S*\Z")]
    guarded: bool | None = None
    writes: list[str] | None = None


class Judgement(Typed, tag="judgement"):
    """Only a model's opinion of `says`. It can fail a unit, and never passes one alone."""


Probe = Command | Cli | Http | Browser | Apple | Recipe | Graph
Assertion = Probe | Replay | Judgement
