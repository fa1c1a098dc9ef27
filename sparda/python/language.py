"""Answers the resolver's questions for Python, by passing each to the adapter that knows."""

import builtins as python_builtins
import functools
import re
from collections.abc import Callable, Mapping

from sparda.facts import Step
from sparda.logic import TRUE, Formula
from sparda.python import (
    builtins,
    caches,
    catalog,
    credentials,  # noqa: F401 (for its hooks)
    django_orm,
    dynamic,
    marshalling,
    methods,
    models,
    oauth,  # noqa: F401 (for its hooks)
    outside,
    records,
    reflection,
    settings,
    sqlalchemy,
    web,
)
from sparda.python.world import Logged, World
from sparda.resolver import (
    calls,
    conditions,
    expressions,
    granting,
    libraries,
    notes,
    objects,
    requests,
    rows,
    statements,
    terms,
)
from sparda.resolver.machine import NOTED, Call, Keywords, Machine
from sparda.resolver.program import Model, Module
from sparda.resolver.terms import NONE, UNKNOWN, Term, const, plain

# Errors that a hook raises itself, with what else catches them. Any library call may raise the others.
_FORESEEN = {
    "InvalidTokenError": "PyJWTError DecodeError InvalidSignatureError ExpiredSignatureError JWTError JOSEError",
    "BadSignature": "BadData SignatureExpired BadTimeSignature",
    "DoesNotExist": "ObjectDoesNotExist",
    "NoResultFound": "SQLAlchemyError",
    "VerifyMismatchError": "VerificationError",
    "SignatureVerificationError": "WebhookVerificationError",
    "KeyError": "LookupError",
    "NotFound": "HTTPException",
    "Forbidden": "HTTPException",
    "Unauthorized": "HTTPException",
}
_ONLY_FORESEEN = {"HTTPException", "PermissionDenied", "Http404", "InvalidTokenError", "BadSignature", "DoesNotExist"}
_ONLY_FORESEEN |= {"PyJWTError", "JWTError", "ObjectDoesNotExist", "NoResultFound", "VerifyMismatchError"}
_WEB = frozenset(
    "fastapi starlette flask flask_restx flask_restful rest_framework rest_framework_nested flask_wtf".split()
)


class Python(World):
    follows_every_callback, starts_coroutines, notes_dead_code = True, False, False
    most_errors = 1000
    intrinsics: Mapping[str, Callable[..., Term]] = {}

    def load(self, m: Machine, importer: Module, name: str) -> Term:
        if importer.is_sketch:
            return libraries.library(name)
        m.frame.reads.add(("import", importer.path, name))
        if path := self.modules.find(importer.path, name):
            return self.modules.module(m, path)
        return (
            terms.computed("missing", const(name))
            if self.modules.is_own(importer.path, name)
            else libraries.library(name)
        )

    def builtin(self, m: Machine, name: str) -> Term:
        if hasattr(python_builtins, name) or name[0] == "%":
            return libraries.library(f"builtins.{name}")
        for star in m.frame.scope.module.stars:
            if star.kind == "library":
                return objects.attribute(m, star, name)
        # It may be imported only for a type checker.
        found = [each for each in self.classes_named(m, name.lower()) if each.parts[0].name == name]
        return found[0] if found else terms.computed("missing", const(name))

    def _of_library(self, m: Machine, owner: str, name: str) -> Term:
        package = owner.partition(".")[0]
        if owner == "django.conf.settings":
            return settings.of_django(m, name)
        if owner == "os.environ" and name not in ("get", "setdefault"):
            return builtins.setting(const(name), UNKNOWN) or UNKNOWN
        if (sketch := self.modules.sketch(m, package)) and name in sketch.scope.names:
            is_field = name.endswith(("Field", "Key")) and "db" in owner
            if not is_field and sketch.scope.names[name].kind not in ("member", "library"):
                return sketch.scope.names[name]
        return builtins.constant(owner, name) or libraries.library(f"{owner}.{name}")

    def attribute(self, m: Machine, owner: Term, name: str) -> Term | None:
        kind = owner.kind
        if kind in ("library", "attr") and name.isupper() and settings.is_flasks(owner):
            return settings.of_flask(m, name)
        if name == "rowcount":
            return owner if kind == "const" else m.field(owner, "the last result")
        if kind == "attr" and owner.parts[0].kind == "request" and (found := web.of_state(m, owner, name)):
            return found
        if name in ("items", "keys") and terms.is_settable(owner):  # a loop then sets each field by its name
            fields = {plain(each): conditions.attribute(owner, plain(each)) for each in owner.parts[2].parts}
            return terms.make("attr", terms.mapping(fields), name)
        if kind == "library":
            return self._of_library(m, owner.parts[0], name)
        if kind in ("request", "caller") and (found := web.attribute(m, owner, name)):
            return found
        if name in reflection.NAMES and (found := reflection.attribute(m, owner, name)):
            return found
        if kind in ("row", "caller"):
            return models.attribute(m, owner, model, name) if (model := rows.model_of(owner)) else None
        if kind in ("dict", "list"):
            return marshalling.of_result(owner, name)
        if kind == "class":
            return self._of_class(m, owner, name)
        if kind == "object":
            return records.attribute(m, owner, name)
        if kind == "query":
            if name in ("model", "items", "object_list"):
                return owner.parts[0].cls if name == "model" else owner
            if owner.parts[0].library == models.DJANGO:
                return django_orm.own_method(m, owner, name)
            return terms.make("op", sqlalchemy.COLUMNS, owner) if name in ("c", "columns") else None
        if name == "value" and (
            kind == "const"
            or (kind == "attr" and owner.taint & (terms.CALLER | terms.ROW) and not rows.model_of(owner))
        ):
            return owner
        return objects.attribute(m, owner.parts[0], name) if kind == "generic" else None

    def _of_class(self, m: Machine, cls: Term, name: str) -> Term | None:
        if name == "__name__":
            return const(cls.parts[0].name)
        if not (model := models.model(m, cls)):
            return records.attribute(m, cls, name)
        if model.library == models.DJANGO:
            return (
                libraries.library("django.DoesNotExist")
                if name == "DoesNotExist"
                else django_orm.manager(m, cls, model, name)
            )
        if name == "query" and not objects.member(m, cls.parts[0], name):
            return terms.query(model)
        return models.attribute(m, terms.row(model), model, name)

    def inherited(self, m: Machine, owner: Term, name: str) -> Term | None:
        if owner.kind == "module":
            m.frame.reads.add(("inside", owner.parts[0].path, name))
            path = self.modules.inside(owner.parts[0].path, name)
            return self.modules.module(m, path) if path else None
        if owner.kind != "object":
            return None
        if type(owner.parts[1]) is Model:
            return django_orm.of_manager(m, owner, name)
        if name == "authenticate" and any(each.endswith("Authentication") for each in libraries.bases(owner.parts[0])):
            base = objects.attribute(m, libraries.library("rest_framework"), "BaseAuthentication")
            return terms.make("bound", objects.attribute(m, base, name), owner, keeps=0)
        if name == "__class__":
            return owner.parts[0]  # type: ignore[no-any-return]
        return (
            terms.named(owner.parts[3]).get(name)
            if libraries.package(owner) not in _WEB or name == "status_code"
            else None
        )

    def stored(self, m: Machine, owner: Term, name: str, value: Term) -> bool:
        if settings.is_flasks(owner):
            settings.set_for_flask(m, name, value)
        if owner is requests.session():
            web.keep_in_session(m, name, value)
        if owner is requests.session() or settings.is_flasks(owner):
            return True
        if not (model := rows.model_of(owner)):
            if owner.kind == "attr" and rows.model_of(owner.parts[0]):  # a part of a JSON column
                notes.add(m, notes.Note(notes.STORED, owner.parts[0], owner.parts[1], value))
            return False
        is_new = terms.is_new(owner)
        if model.library == models.ALCHEMY and not is_new and (name in model.columns or name == "**"):
            rows.write(m, "update", owner, {name: value})
        elif name[0] != "_":
            notes.add(m, notes.Note(notes.STORED, owner, name, value))
        # Only what a later test or write may depend on is worth remembering.
        is_chosen = value.taint & terms.INPUT and not value.taint & terms.CALLER
        is_chosen = is_chosen or (is_new and value.kind == "row" and not value.taint & terms.CALLER)
        if (is_chosen or granting.is_a_promotion(name, value)) and (name in model.columns or name == "**"):
            m.set_field(owner, NOTED + name, value)
        return not value.taint & terms.CALLER and (name in model.columns or name == "**")

    def construct(self, m: Machine, cls: Term, arguments: list[Term], keywords: Keywords) -> Term | None:
        if model := models.model(m, cls):
            return terms.new_row(
                model,
                {name: records.as_values(m, value) if name == "**" else value for name, value in keywords.items()},
            )
        if (
            arguments[:1] != []
            and arguments[0].kind == "class"
            and any(name.endswith("QuerySet") for name in libraries.bases(cls))
        ):
            return terms.query(model) if (model := models.model(m, arguments[0])) else None
        if libraries.package(cls) in _WEB and m.is_setting_up:
            return self._made(m, calls.instantiate(m, cls, arguments, keywords))
        return records.construct(m, cls, arguments, keywords)

    def _made(self, m: Machine, made: Term) -> Term:
        if m.is_setting_up and libraries.package(made) in _WEB:
            self.objects.append((made, m.step or Step("", "", 0)))
        return made

    def _note(self, m: Machine, call: Call, target: Term | None = None) -> None:
        owner = call.receiver
        while owner.kind == "attr" and owner.parts[1] in ("router", "dependencies", "routes"):
            call, owner = (
                call._replace(name=call.name if owner.parts[1] == "router" else f"{owner.parts[1]}.{call.name}"),
                owner.parts[0],
            )
        if m.is_setting_up and (owner.kind == "object" or libraries.last_name(owner) == "namespace"):
            self.log.setdefault(owner, []).append(Logged(call, target, m.path, m.step or Step("", "", 0)))

    def call(self, m: Machine, callee: Term, arguments: list[Term], keywords: Keywords) -> Term:
        if callee.kind == "wrapped":
            dynamic.passes(m, callee.parts[1], "decorator")
            return calls.call(m, callee.parts[0], arguments, keywords)
        if callee.kind == "once":  # what it does is the process's work, and no request's
            return m.derived(callee, lambda: calls.call(m, callee.parts[0], [], {}))
        if callee.kind == "generic":
            return calls.call(m, callee.parts[0], arguments, keywords)
        if callee.kind in ("input", "query"):
            return callee
        origin = libraries.origin(callee)
        receiver, name = callee.parts if callee.kind == "attr" else (NONE, origin.rpartition(".")[2])
        call = Call(callee, arguments, keywords, origin, name, receiver)
        is_again = callee.kind in ("call", "object")  # what a library gave is being called
        if len(arguments) == 1 and not keywords and arguments[0].kind in ("function", "wrapped") and is_again:
            return self.decorate(m, callee, arguments[0])
        if (is_again and origin in ("starlette.config.Config", "environ.Env")) or origin.startswith(
            ("os.environ.get", "environ.Env.")
        ):
            if found := builtins.setting(call.get(0, "key"), call.get(2 if "starlette" in origin else 1, "default")):
                return found
        if (
            origin.startswith("flask.")
            and origin.endswith(f".config.{name}")
            and (found := settings.flask_method(m, call))
        ):
            return found
        self._note(m, call)
        hook = None if is_again else catalog.HOOKS.get((origin.partition(".")[0], name))
        return (hook and hook(m, call)) or self._method(m, call) or self._unhooked(m, call)

    def _method(self, m: Machine, call: Call) -> Term | None:
        owner = call.receiver
        if call.callee.kind != "attr":
            return None
        if owner.kind == "query":
            return (django_orm.of_query if owner.parts[0].library == models.DJANGO else sqlalchemy.of_query)(m, call)
        if (model := rows.model_of(owner)) and model.library == models.DJANGO:
            hook = catalog.HOOKS["django", "check_password"] if call.name == "check_password" else django_orm.of_row
            if found := hook(m, call):
                return found
        if call.name == "get" and owner.kind == "call" and owner.taint & terms.CALLER and len(call.arguments) == 1:
            return objects.item(m, owner, call.get(0))
        if call.name == "_get_current_object":  # of werkzeug's proxies
            return owner
        if owner.kind == "request" and call.name == "setdefault":
            return objects.item(m, owner, call.get(0))
        if owner.kind == "attr" and owner.parts[0].kind == "request" and call.name == "update":
            for name, value in (terms.named(call.get(0)) | call.keywords).items():
                m.set_field(owner, name, value)
            return NONE
        if call.name == "__init__":
            codes = [each for each in call.arguments[:2] if type(plain(each)) is int]
            for name, value in ({"status_code": codes[0]} if codes else {}).items() | call.keywords.items():
                m.set_field(owner, name, value)
            return NONE
        return (
            (sqlalchemy.of_column(m, call) if owner.taint & terms.ROW else None)
            or sqlalchemy.of_record(m, call)
            or (records.method(m, call) if owner.kind in ("class", "object", "row") else None)
            or (
                sqlalchemy.of_session(m, call)
                if owner.kind not in ("const", "list", "dict", "input", "caller")
                else None
            )
            or methods.method(m, call)
        )

    def _unhooked(self, m: Machine, call: Call) -> Term:
        if found := None if m.is_setting_up else outside.handed_over(m, call) or outside.of_unknown(m, call):
            return found
        if found := dynamic.call(m, call):
            return found
        rows.consume(m, call.values)
        if call.callee.kind in ("library", "attr") and call.origin and re.match("[A-Z]", call.name):
            return self._made(m, m.new(libraries.library(call.origin), call.arguments, call.keywords))
        result = libraries.opaque(call)
        if not call.origin.startswith(("logging.", "builtins.")):
            m.frame.risk = m.frame.risk or (m.path, result)
        return result

    def decorate(self, m: Machine, decorator: Term, target: Term) -> Term:
        if decorator.kind in ("function", "bound", "partial", "native", "class") or objects.class_of(decorator):
            made = calls.call(m, decorator, [target], {})
            if m.is_setting_up and made.kind == "function" and made is not target:
                m.fields.setdefault(made, {}).setdefault("decorates", target)  # also where it doesn't use `wraps`
            return made
        origin = libraries.origin(decorator)
        package, name = origin.partition(".")[0], origin.rpartition(".")[2]
        marked = {
            "dataclass": self.dataclasses,
            "computed_field": self.computed_fields,
            "post_dump": self.after_dump,
            "declared_attr": self.declared_attributes,
        }
        marked.get(name, set()).add(target)
        if package in ("pydantic", "sqlmodel") and name.endswith("validator"):
            named = map(libraries.text_of, libraries.made_with(decorator).arguments)
            self.validators[target] = tuple(filter(None, named)) or ("*",)
        if (hook := catalog.HOOKS.get((package, name))) and (decorator.kind == "library" or name == "atomic"):
            return hook(m, Call(decorator, [target], {}, origin, name)) or target
        if package in marshalling.RESTFUL and name in ("marshal_with", "marshal_list_with"):
            return marshalling.decorated(m, decorator, target)
        if name in ("lru_cache", "cache") and target.kind == "function" and not target.parts[0].parameters:
            return terms.make("once", target)
        if found := caches.decorated(m, decorator, target):
            return found
        callee = decorator.parts[0] if decorator.kind == "call" else decorator
        if callee.kind == "attr":
            if callee.parts[0].kind == "property":
                return callee.parts[0]  # type: ignore[no-any-return]
            self._note(
                m, libraries.made_with(decorator)._replace(receiver=callee.parts[0], name=callee.parts[1]), target
            )
        if catalog.is_known(package) or target.kind not in ("function", "wrapped") or name in ("task", "actor"):
            return target
        wrapped = terms.make("wrapped", target, decorator)
        if m.is_setting_up:
            m.fields[wrapped] = m.fields.get(target, {}) | {"__wrapped__": target}
        return wrapped

    def mutate(self, m: Machine, owner: Term, call: Call) -> tuple[Term, Term] | None:
        return methods.mutate(m, owner, call)

    def operate(self, m: Machine, operator: str, left: Term, right: Term) -> Term | None:
        if operator == "[]":
            return self._item(m, left, right)
        if operator == "%" and type(text := plain(left)) is str and right.kind != "dict":
            pieces, given = re.split("%[sdr]", text), [*(right.parts if right.kind == "list" else [right]), const("")]
            return expressions.text([part for pair in zip(map(const, pieces), given, strict=False) for part in pair])
        if operator in ("&", "-") and "list" in (left.kind, right.kind):
            return (
                methods.overlap(m, "intersection" if operator == "&" else "difference", left, right)
                if operator == "&" or left.kind == "list"
                else None
            )
        if operator not in ("|", "&", "~"):
            return None
        if any(each.kind == "class" and "BasePermission" in libraries.bases(each) for each in (left, right)):
            return calls.method(m, libraries.library("rest_framework"), "_combined", [const(operator), left, right], {})
        return django_orm.operate(operator, left, right) or sqlalchemy.operate(operator, left, right)

    def _item(self, m: Machine, owner: Term, key: Term) -> Term | None:
        if owner.kind == "query":
            return rows.first(m, owner) if plain(key) == 0 else owner
        if owner.kind == "class":
            return (
                (objects.attribute(m, owner, plain(key)) if type(plain(key)) is str else key)
                if records.is_enum(owner)
                else owner
            )
        if owner.kind == "library" and (
            libraries.last_name(owner)[0].isupper() or owner.parts[0].startswith("builtins.")
        ):
            return terms.make("generic", owner, *(key.parts if key.kind == "list" else [key]))
        if libraries.origin(key) == "builtins.slice" and owner.kind == "list":
            bounds = [plain(each) for each in key.parts[1].parts]
            return (
                terms.listing(owner.parts[slice(*bounds)])
                if all(type(each) in (int, type(None)) for each in bounds) and bounds[2] != 0
                else owner
            )
        return None

    def element(self, m: Machine, collection: Term) -> tuple[Formula, Term]:
        if collection.kind == "class" and records.is_enum(collection):
            collection = terms.make("generator", terms.listing(records.enum_members(m, collection)))
        return statements.element(m, collection)

    def enter(self, m: Machine, manager: Term) -> tuple[Term, bool]:
        if manager.kind == "generator":
            return terms.among(statements.elements(m, manager.parts[0]) or [(TRUE, UNKNOWN)]), False
        if (cls := objects.class_of(manager)) and (
            found := objects.member(m, cls.parts[0], "__enter__") or objects.member(m, cls.parts[0], "__aenter__")
        ):
            return calls.call(m, found, [manager], {}), False
        name = manager.parts[0].parts[-1] if manager.kind == "call" else ""
        return manager, type(name) is str and name.rpartition(".")[2] in (
            "atomic",
            "begin",
            "begin_nested",
            "transaction",
        )

    def cast(self, m: Machine, value: Term, annotation: Term) -> Term:
        kind, _ = records.unwrapped(m, annotation)
        if value.kind in ("call", "op") and (model := models.model(m, kind)):
            row = terms.row(model, terms.mapping({"from": value}))
            return terms.choose(conditions.truth(value), row, NONE) if value is not UNKNOWN else row
        if value is UNKNOWN and kind.kind == "library" and libraries.package(kind) in ("sqlalchemy", "sqlmodel"):
            return terms.make("call", kind, terms.EMPTY, terms.NO_KEYWORDS)
        return value

    def status(self, m: Machine, value: Term) -> Term:
        return web.status(m, value)

    def catches(self, m: Machine, kind: Term, error: Term) -> bool:
        raised = error.parts[0] if error.kind == "object" else error
        if kind.kind == "class":
            return raised.kind == "class" and kind.parts[0] in raised.parts[0].lineage
        name, names = libraries.last_name(kind), libraries.bases(raised)
        if name in web.STATUS_OF and libraries.package(raised) == "werkzeug":
            return bool(web.STATUS_OF[name] == plain(web.status(m, error)))
        return name in ("Exception", "BaseException", *names) or any(name in _also(each) for each in names)

    def is_foreseen(self, kind: Term) -> bool:
        return kind.kind == "class" or libraries.last_name(kind) in _ONLY_FORESEEN


@functools.cache
def _also(error: str) -> list[str]:
    return _FORESEEN.get(error, "").split()
