"""Modules that an app finds by listing a folder, as Sequelize's generated `models/index.js` does."""

import posixpath

from sparda.node import world
from sparda.node.catalog import hook
from sparda.resolver import libraries, terms
from sparda.resolver.machine import Call, Machine
from sparda.resolver.terms import Term, const

READ = "folder"
TOP = "/<project>/"  # where the sources are taken to be


def own_place(m: Machine, name: str) -> Term:
    """`__dirname` or `__filename`."""
    file = TOP + m.frame.scope.module.path
    return const(file if name == "__filename" else posixpath.dirname(file))


def within(text: str | None) -> str | None:
    """The path among the sources that a text names, if it does."""
    place = posixpath.normpath(text or ".") + "/"
    return place.removeprefix(TOP).rstrip("/") if place.startswith(TOP) else None


def entries(files: set[str], folder: str) -> list[str]:
    start = f"{folder}/" * bool(folder)
    return sorted({each.removeprefix(start).partition("/")[0] for each in files if each.startswith(start)})


@hook("path", "join resolve basename")
def _path(m: Machine, call: Call) -> Term | None:
    texts = [libraries.text_of(each) if each.kind == "const" else None for each in call.arguments]
    if not texts or None in texts or within(texts[0]) is None:
        return None
    whole = posixpath.normpath("/".join(map(str, texts[: 1 if call.name == "basename" else None])))
    return const(posixpath.basename(whole) if call.name == "basename" else whole)


@hook("fs", "readdirSync")
def _listed(m: Machine, call: Call) -> Term | None:
    if not m.is_setting_up or len(call.arguments) != 1 or (folder := within(libraries.text_of(call.get(0)))) is None:
        return None
    m.frame.reads.add((READ, folder, ""))
    return terms.listing(map(const, entries(world.of(m).modules.packages.files, folder)))
