"""The rows that a query brings along: by Sequelize's `include`, Mongoose's `populate`, and TypeORM's relations."""

import posixpath
import re
from collections.abc import Iterator
from functools import reduce

from sparda.logic import TRUE, Formula
from sparda.node import world
from sparda.node.catalog import option, snake
from sparda.node.modules import forced
from sparda.node.stores import columns, declaring, filters, tables
from sparda.node.stores.columns import Path
from sparda.node.stores.tables import Declared
from sparda.resolver import conditions, libraries, terms
from sparda.resolver.machine import Machine
from sparda.resolver.program import Model
from sparda.resolver.terms import NONE, YES, Term, logic, plain
from sparda.sources import Sources

SEARCH = "search"  # the kind of a job's read of which files declare a model, or associate some
_NAMES = re.compile(rb"""(?:model(?:<[^(]*>)?\(\s*["']|class\s+)(\w+)""")
TABLES = re.compile(rb"const\s+(\w+)\s*=\s*(?:[\w.]*[tT]able|relations)\(")
OF_DRIZZLE = "(drizzle)"
_ASSOCIATES = re.compile(rb"\.(belongsTo|belongsToMany|hasOne|hasMany|associate)\(")
_MAX_DEPTH = 5


def files(sources: Sources, name: str) -> list[str]:
    """Those that may declare the model of this name. With no name, those that may associate models."""
    scripts = (path for path in sources.digests if path.endswith(("js", "ts")) and sources.is_product(path))
    if name == OF_DRIZZLE:
        return [path for path in scripts if sources.found(path, TABLES)]
    if name:
        return [path for path in scripts if name in sources.found(path, _NAMES)]
    return [path for path in scripts if sources.found(path, _ASSOCIATES)]


def _near(m: Machine, model: Model, name: str) -> list[str]:
    """Of the same package, the nearest first."""
    modules, here = world.of(m).modules, getattr(model, "file", "")
    m.frame.reads.add((SEARCH, name, ""))
    root = modules.packages.root_of(posixpath.dirname(here))
    own = (each for each in files(modules.sources, name) if modules.packages.root_of(posixpath.dirname(each)) == root)
    return sorted(own, key=lambda each: -len(posixpath.commonpath([each, here])))


def _named(m: Machine, model: Model, name: str) -> Model:
    """No import need lead to a model that is referred to by its name."""

    def search() -> Model:
        for path in _near(m, model, name):
            names = world.of(m).modules.module(m, path).scope.names
            values = [forced(m, each) or NONE for each in list(names.values())]
            classes = (declaring.of_class(m, each) for each in values if each.kind == "class")
            for found in filter(None, (m.fields.get(declaring.registry(path), {}).get(name), *classes)):
                if isinstance(found.parts[0], Declared) and found.parts[0].spelled == name:
                    return found.parts[0]
        return tables.by_name(m, name)

    return m.derived((SEARCH, model, name), search)


def nearby(m: Machine, name: str) -> Model:
    """As Nest injects one by its class's name."""
    here = m.frame.scope.module.path
    return _named(m, m.derived((SEARCH, here), lambda: Declared("", "", file=here)), name)


def _model(m: Machine, owner: Model, target: Term, name: str) -> Model:
    if (found := declaring.of_class(m, target) or target).kind == "model":
        model: Model = found.parts[0]
        return model
    text = libraries.text_of(target)
    return _named(m, owner, text) if text else tables.by_name(m, name)


def _links(model: Model) -> dict[str, Term]:
    return model.links if isinstance(model, Declared) else {}


def _along(m: Machine, model: Model, path: Path) -> Model:
    """A part that is no relation leads into a nested document."""
    waiting = ""
    for name in path:
        waiting = f"{waiting}.{name}".lstrip(".")
        if target := _links(model).get(waiting):
            model, waiting = _model(m, model, target, name), ""
    return tables.by_name(m, path[-1]) if waiting else model


def _shown(model: Model, names: list[str], path: Path, is_serialised: bool = True) -> list[Term]:
    """Of a model that isn't known, any column may be sent."""
    found = columns.listed(model, names, path) or columns.of(model, ["*"], path)
    return found if is_serialised else list(columns.unveiled(model, terms.listing(found)).parts)


def _each(given: Term) -> list[Term]:
    found = [one for each in terms.present(given) for one in (terms.items(each) if each.kind == "list" else [each])]
    return [each for each in found if plain(each, True) and each is not terms.NOTHING]


def _path(text: str) -> Path:
    return tuple(snake(each) for each in text.split("."))


def populated(m: Machine, model: Model, given: Term, select: Term = NONE, start: Path = ()) -> Iterator[Term]:
    for each in _each(given) if len(start) < _MAX_DEPTH else ():
        for text in (libraries.text_of(option(each, "path", each)) or "(unknown)").split():
            path, stated = _path(text), option(each, "model")
            related = _along(m, model, path) if stated is NONE else _model(m, model, stated, path[-1])
            yield from _shown(related, columns.names_in([option(each, "select", select)]), (*start, *path))
            yield from populated(m, related, option(each, "populate"), NONE, (*start, *path))


def _associated(m: Machine, model: Model) -> dict[str, Term]:
    """All files that associate are run, or the answer would depend on which had been."""
    m.derived((SEARCH, model), lambda: [world.of(m).modules.module(m, each) for each in _near(m, model, "")])
    return _links(model)


def named(m: Machine, model: Model, name: str) -> Model | None:
    """The model of one of Sequelize's associations."""
    target = _associated(m, model).get(name)
    return _model(m, model, target, name) if target else None


def included(m: Machine, model: Model, given: Term, start: Path = (), is_plain: bool = False) -> Iterator[Term]:
    """Sequelize's `toJSON` makes included rows plain, without a call of their own `toJSON`."""
    is_plain |= not (isinstance(model, Declared) and model.keeps_instances)
    for each in _each(given) if len(start) < _MAX_DEPTH else ():
        links, stated = _associated(m, model), option(each, "association", each)
        alias = libraries.text_of(option(each, "as", option(stated, "as", stated)))
        target = option(stated, "model", stated)
        if option(each, "all") is not NONE:
            found = {name: _model(m, model, one, name) for name, one in links.items()}
        elif (declaring.of_class(m, target) or target).kind == "model":
            own = _model(m, model, target, "")
            names = (name for name, one in links.items() if _model(m, model, one, name).table == own.table)
            found = {snake(alias or next(names, own.table)): own}
        else:
            found = {(name := snake(alias or "(unknown)")): _model(m, model, links.get(name, NONE), name)}
        for name, related in found.items():
            if (shown := option(each, "attributes")) is not terms.EMPTY:
                yield from _shown(related, columns.attributes(shown), (*start, name), not is_plain)
            yield from included(m, related, option(each, "include"), (*start, name), is_plain)


def required(m: Machine, model: Model, given: Term, depth: int = 0) -> Formula:
    """An `include` with a `where` is an inner join, unless it says otherwise. Only one that names the caller counts."""

    def one(each: Term) -> Formula:
        where, stated = option(each, "where"), option(each, "required")
        if each.kind != "dict" or stated is terms.NO or (where is NONE and stated is not YES):
            return TRUE
        alias = snake(libraries.text_of(option(each, "association", option(each, "as"))) or "(unknown)")
        related = _model(m, model, option(each, "model", _associated(m, model).get(alias, NONE)), alias)
        found = filters.formula(where, terms.row(related), False)
        inner = required(m, related, option(each, "include"), depth + 1)
        return logic.both(found if logic.marked[found] else TRUE, inner)

    listed = given.parts if given.kind == "list" else [given]
    return reduce(logic.both, (conditions.over(each, one) for each in listed if depth < _MAX_DEPTH), TRUE)


def _asked(given: Term, start: Path = ()) -> Iterator[Path]:
    for each in _each(given):
        yield from [_path(plain(each))] if type(plain(each)) is str else ()
        for name, inner in terms.named(each).items():
            if plain(inner, True):
                yield from ((*start, snake(name)), *_asked(inner, (*start, snake(name))))


def _eager(m: Machine, model: Model, start: Path) -> Iterator[Path]:
    for name in sorted(model.eager) if isinstance(model, Declared) and len(start) < _MAX_DEPTH else ():
        yield from ((*start, name), *_eager(m, _along(m, model, (name,)), (*start, name)))


def loaded(m: Machine, model: Model, options: Term) -> Iterator[Term]:
    """By one of TypeORM's `find` methods."""
    paths = list(_asked(option(options, "relations")))
    if option(options, "loadEagerRelations", YES) is not terms.NO:
        paths += [each for path in ((), *paths) for each in _eager(m, _along(m, model, path), path)]
    for path in dict.fromkeys(paths):
        select = option(options, "select")
        for name in path:
            select = next((each for key, each in terms.named(select).items() if snake(key) == name), NONE)
        yield from joined(m, model, path, columns.names_in([select]))


def joined(m: Machine, model: Model, path: Path, names: list[str]) -> list[Term]:
    return _shown(_along(m, model, path), names, path)
