"""Answers the resolver's questions for JavaScript, by passing each to the adapter that knows."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from sparda.facts import Step
from sparda.logic import Formula, TooComplex
from sparda.node import builtins, catalog, classes, folders, modules, outside, sending, web
from sparda.node.catalog import ANY, GLOBAL, HOOKS, METHODS, snake
from sparda.node.intrinsics import NAMED, REQUIRE
from sparda.node.world import Logged, World
from sparda.resolver import calls, conditions, libraries, objects, rows, statements, terms
from sparda.resolver.machine import NOTED, Call, Keywords, Machine
from sparda.resolver.program import Module
from sparda.resolver.terms import ABSENT, CALLER, NONE, ROW, Term, const, plain

# What a server has, where a laptop differs.
_DEPLOYED = {"NODE_ENV": "production", "VERCEL": "1", "VERCEL_ENV": "production"}
_STATUSES = re.compile(r"(?:HttpStatus|StatusCodes|http-status)(?:\.status)?$")


def _globals(m: Machine) -> Term:
    """Where a file keeps a client between reloads. What another put there would turn on the order of loading."""
    return terms.make("op", "the globals of", const(m.frame.scope.module.path))


class Node(World):
    follows_every_callback, starts_coroutines, notes_dead_code = False, True, True
    most_errors = 3
    intrinsics: Mapping[str, Callable[..., Term]] = NAMED

    def load(self, m: Machine, importer: Module, name: str) -> Term:
        found = self.modules.reference(m, importer.path, name)
        return found if found.kind != "op" else terms.make("unresolved", name)

    def builtin(self, m: Machine, name: str) -> Term:
        if name in ("__dirname", "__filename"):
            return folders.own_place(m, name)
        if name == "require":
            return REQUIRE
        return libraries.library(GLOBAL if name in (GLOBAL, "global") else f"{GLOBAL}.{name}")

    def _of_library(self, m: Machine, owner: str, name: str) -> Term:
        if name in ("default", "%all"):
            return libraries.library(owner)
        if owner.endswith("process.env"):
            return const(_DEPLOYED[name]) if name in _DEPLOYED else builtins.setting(const(name))
        if _STATUSES.search(owner) and (code := web.code_of(name)):
            return const(code)
        if name.isupper() or (name[0].isupper() and owner.startswith("@prisma/client.") and owner.count(".") == 1):
            if owner.startswith("@prisma/client.") and not owner.endswith(".Prisma"):
                return const(name)  # a member of one of the schema's enums
        if owner == GLOBAL and name[0].islower() and name not in ("fetch", "crypto", "process"):
            return terms.spread(m.field(_globals(m), name) or NONE, lambda each: NONE if each is ABSENT else each)
        return libraries.library(f"{owner}.{name}")

    def attribute(self, m: Machine, owner: Term, name: str) -> Term | None:
        kind = owner.kind
        if kind == "library":
            return self._of_library(m, owner.parts[0], name)
        if kind in ("lazy", "file", "unresolved"):
            return self.inherited(m, owner, name)
        if read := self.readers.get(kind):
            return read(m, owner, name)
        if kind == "request":
            return web.attribute(m, owner, name)
        if kind == "dict":
            return builtins.of_object(m, owner, name)
        if kind == "class" or objects.class_of(owner):
            if found := classes.attribute(m, owner, name):
                return found
        if kind == "row" and (link := owner.parts[0].columns.get(snake(name))) and link.related and link.key:
            return terms.row(link.related.parts[0], terms.mapping({"id": conditions.attribute(owner, link.key)}))
        if kind == "row" and name in ("dataValues", "_doc"):
            return sending.as_plain(m, owner)
        if name in ("length", "size") and kind != "object":
            return builtins.length(m, owner)
        if terms.is_settable(owner) and name not in builtins.METHODS and const(snake(name)) not in owner.parts[2].parts:
            return NONE  # a schema took it out
        if kind == "op" and owner.parts[0] == builtins.WITHOUT:
            return objects.attribute(m, owner.parts[1], name)
        if owner.taint & CALLER and name not in builtins.METHODS and (found := web.of_holder(owner, snake(name))):
            return found
        if owner.taint & (ROW | CALLER) and kind in ("row", "caller", "attr", "call", "op"):
            if name not in builtins.METHODS and (column := snake(name)) != name:
                return m.field(owner, column) or web.of_caller(owner, column) or conditions.attribute(owner, column)
        return web.of_caller(owner, name)

    def inherited(self, m: Machine, owner: Term, name: str) -> Term | None:
        if owner.kind == "lazy":
            return modules.forced(m, terms.make("member", owner, name))
        if owner.kind == "file":
            return self.modules.export(m, owner.parts[0], name)
        if owner.kind == "unresolved":
            return modules.missing(owner.parts[0])
        return web.of_error(m, owner, name) if owner.kind == "object" else None

    def stored(self, m: Machine, owner: Term, name: str, value: Term) -> bool:
        if sending.is_plain(owner):
            objects.store(m, owner.parts[1], name, value)
            return True
        if owner is web.SESSION:
            web.keep_in_session(m, name, value)
        if owner is libraries.library(GLOBAL):
            m.set_field(_globals(m), name, value)
        if owner.kind == "library" or owner is web.SESSION:
            return True
        if owner.kind == "request" and name == "query":
            return web.parses_each_query_anew(m)
        if owner.kind == "response":
            return name != "statusCode"
        if (column := snake(name)) != name and owner.taint & (ROW | CALLER):
            objects.store(m, owner, column, value)
            return True
        if owner.kind == "row" and value is not NONE and not value.taint & CALLER and name in owner.parts[0].columns:
            m.set_field(owner, NOTED + name, value)
            return True
        return False

    def construct(self, m: Machine, cls: Term, arguments: list[Term], keywords: Keywords) -> Term | None:
        return classes.instance(m, cls, arguments)

    def call(self, m: Machine, callee: Term, arguments: list[Term], keywords: Keywords) -> Term:
        """JavaScript takes any arguments, so a hook may meet some that it has no meaning for."""
        try:
            return self._call(m, callee, arguments)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise TooComplex(
                f"a call of {libraries.origin(callee) or 'a method'} isn't understood: {error!r}"
            ) from error

    def _call(self, m: Machine, callee: Term, arguments: list[Term]) -> Term:
        origin = libraries.origin(callee)
        receiver, name = callee.parts if callee.kind == "attr" else (NONE, origin.rpartition(".")[2])
        call = Call(callee, arguments, {}, origin, name, receiver)
        for held, asked in ((callee, call._replace(name="", receiver=callee)), (receiver, call)):
            if (method := METHODS.get(held.kind)) and (found := method(m, asked)):
                return found
        if name in ("call", "apply", "bind") and catalog.is_function(receiver):
            given = list(call.get(1, default=terms.EMPTY).parts) if name == "apply" else arguments[1:]
            return catalog.partial(receiver, *given) if name == "bind" else calls.call(m, receiver, given, {})
        if m.is_setting_up and receiver.kind in ("object", "call"):
            self.log.setdefault(receiver, []).append(Logged(call, m.path, m.step or Step("", "", 0)))
        if name == "update" and receiver.kind == "op" and receiver.parts[0] == "digest":
            return terms.computed("digest", *receiver.parts[1:], call.get(0), adds=receiver.taint & terms.SECRET)
        package = origin.partition(".")[0]
        hook = HOOKS.get((package, name)) or HOOKS.get((package, ANY))
        found = hook(m, call) if hook else None
        return found or (builtins.method(m, call) if callee.kind == "attr" else None) or outside.unhooked(m, call)

    def decorate(self, m: Machine, decorator: Term, target: Term) -> Term:
        return target

    def mutate(self, m: Machine, owner: Term, call: Call) -> tuple[Term, Term] | None:
        return builtins.mutate(m, owner, call)

    def operate(self, m: Machine, operator: str, left: Term, right: Term) -> Term | None:
        if operator == "[]" and left.kind == "query":
            return rows.first(m, left) if plain(right) == 0 else rows.element(m, left)[1]
        return None

    def element(self, m: Machine, collection: Term) -> tuple[Formula, Term]:
        return statements.element(m, collection)

    def enter(self, m: Machine, manager: Term) -> tuple[Term, bool]:
        return manager, False

    def cast(self, m: Machine, value: Term, annotation: Term) -> Term:
        return value

    def status(self, m: Machine, value: Term) -> Term:
        return web.status(m, value)

    def catches(self, m: Machine, kind: Term, error: Term) -> bool:
        return True

    def is_foreseen(self, kind: Any) -> bool:
        return False
