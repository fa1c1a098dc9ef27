"""What the lowering calls for JavaScript's own operators."""

from collections.abc import Callable

from sparda.node import builtins, catalog, chain, classes, folders, promises, world
from sparda.node.catalog import HOOKS, METHODS
from sparda.resolver import aliases, calls, conditions, folding, libraries, objects, terms
from sparda.resolver.machine import Call, Machine
from sparda.resolver.terms import NONE, UNKNOWN, Term, const, logic, plain

NAMED: dict[str, Callable[..., Term]] = {}
_KEEPS_ITSELF = "kysely"  # whose builders never change
_TYPES = {str: "string", int: "number", bool: "boolean", type(None): "undefined"}


def _intrinsic(name: str) -> Callable[[Callable[..., Term]], None]:
    def register(function: Callable[..., Term]) -> None:
        NAMED[name] = function

    return register


_intrinsic("%await")(promises.awaited)
_intrinsic("%merge")(builtins.merged)
_intrinsic("%keys")(builtins.keys)
_intrinsic("%item")(builtins.item)
_intrinsic("%tested")(promises.as_test)
_intrinsic("%unawaited")(lambda m, callee, *arguments: promises.unawaited(m, callee, arguments))
_intrinsic("%kept")(lambda m, callee, *arguments: promises.unawaited(m, callee, arguments, is_test=False))
_intrinsic("%moment")(promises.moment)
_intrinsic("%batched")(promises.batched)
_intrinsic("%beside")(promises.beside)
_intrinsic("%regex")(lambda m, source: terms.computed("regex", source))
_intrinsic("%property")(lambda m, function: terms.make("property", function))
_intrinsic("%classmethod")(lambda m, function: terms.make("classmethod", function))
_intrinsic("%finally")(lambda m, value, then: (promises.awaited(m, value), calls.call(m, then, [], {}))[0])


@_intrinsic("%built")
def _built(m: Machine, name: Term, before: Term, after: Term) -> Term:
    """`query.where(…)` as a statement."""
    is_same = [each.kind == "builder" for each in (*terms.present(before), *terms.present(after))]
    if all(is_same) and not any(_KEEPS_ITSELF in each.parts for each in terms.present(after)):
        aliases.change(m, ("name", plain(name)), before, after)
    return NONE


@_intrinsic("%or_blank")
def _or_blank(m: Machine, value: Term, blank: Term, operator: Term) -> Term:
    """A stored field that falls back on `""` or 0 is still that field. A case for each multiplies what follows."""

    def one(each: Term) -> Term:
        if each.kind == "attr" and each.taint & (terms.ROW | terms.CALLER) and not each.taint & terms.SECRET:
            return each
        is_kept = conditions.truth(each) if plain(operator) == "||" else logic.negate(conditions.equal(each, NONE))
        return terms.choose(folding.folded(is_kept), each, blank)

    return folding.bounded(m.narrowed(terms.spread(m.narrowed(value), one)))


@_intrinsic("%or_true")
def _or_true(m: Machine, value: Term) -> Term:
    """Elsewhere, to be unset is taken for being false. A switch that is on by default would then never be off."""

    def one(each: Term) -> Term:
        if each.kind == "const" or each is terms.NOTHING:
            return terms.YES if each in (NONE, terms.NOTHING) else each
        return terms.choose(logic.without(conditions.atom(f"{each} is unset"), conditions.truth(each)), terms.YES, each)

    return folding.bounded(terms.spread(m.narrowed(value), one))


@_intrinsic("%then")
def _then(m: Machine, value: Term, then: Term) -> Term:
    if value.kind == "when":
        holds = conditions.truth(value.parts[0])
        return m.fork(((holds, lambda: calls.call(m, then, [], {})), (logic.negate(holds), lambda: NONE)))
    return promises.awaited(m, calls.call(m, then, [promises.awaited(m, value)], {}))


def _required(m: Machine, name: Term = NONE, *_: Term) -> Term:
    modules, text = world.of(m).modules, libraries.text_of(name)
    if text is None:
        return terms.computed("missing", const("a module whose name is computed"))
    place = folders.within(text)
    found = modules.reference(m, *((m.frame.scope.module.path, text) if place is None else ("", f"./{place}")))
    return modules.whole(m, found.parts[0]) if found.kind == "file" else found


REQUIRE = terms.lasting(calls.native(lambda m, arguments, keywords: _required(m, *arguments)))
_intrinsic("%import")(_required)


@_intrinsic("%new")
def _new(m: Machine, made: Term, *given: Term) -> Term:
    def one(cls: Term) -> Term:
        origin, arguments = libraries.origin(cls), list(given)
        call = Call(cls, arguments, {}, origin, origin.rpartition(".")[2], cls)
        if cls.kind == "class":
            return (
                METHODS["class"](m, call._replace(name="new"))
                if origin or classes.decorator(m, cls, "Entity")
                else None
            ) or classes.instance(m, cls, arguments)
        hook = METHODS.get(cls.kind) or HOOKS.get((origin.partition(".")[0], f"new:{call.name}"))
        if found := hook and hook(m, call._replace(name="new") if cls.kind in METHODS else call):
            return found
        if catalog.is_function(cls):
            return calls.call(m, cls, arguments, {"this": m.new(UNKNOWN)})
        return m.new(libraries.library(origin) if origin else cls, arguments)

    return m.over(made, one)


@_intrinsic("%caught")
def _caught(m: Machine, error: Term) -> Term:
    chain.interrupted(m, conditions.over(error, lambda each: int(each.kind == "op" and each.parts[0] == "error")))
    return terms.spread(error, lambda each: terms.computed("error") if each.kind == "op" else each)


@_intrinsic("%super")
def _super(m: Machine, this: Term) -> Term:
    owner = m.frame.function and m.frame.function.owner
    return terms.make("super", terms.make("class", owner), this) if owner else UNKNOWN


@_intrinsic("%construct")
def _construct(m: Machine, this: Term, *arguments: Term) -> Term:
    owner, cls = m.frame.function and m.frame.function.owner, objects.class_of(this)
    if owner and cls and (start := objects.member(m, cls.parts[0], "__init__", owner)):
        return calls.call(m, start, [this, *arguments], {})
    m.set_field(this, classes.PASSED_UP, terms.listing(arguments))
    return NONE


@_intrinsic("%rest")
def _rest(m: Machine, whole: Term, *taken: Term) -> Term:
    def one(each: Term) -> Term:
        if each.kind == "list":
            return terms.listing(each.parts[len(taken) :])
        return builtins.without(each, [str(plain(name)) for name in taken])

    return terms.spread(whole, one)


@_intrinsic("%in")
def _in(m: Machine, name: Term, whole: Term) -> Term:
    return terms.boolean(conditions.truth(builtins.item(m, whole, name)))


@_intrinsic("%instanceof")
def _instance_of(m: Machine, value: Term, cls: Term) -> Term:
    def test(each: Term) -> int:
        if each.kind == "object":
            own = each.parts[0]
            if cls.kind == "class":
                return int(own.kind == "class" and cls.parts[0] in own.parts[0].lineage)
            name = libraries.last_name(cls)
            is_error = name == "Error" or (name == "HttpException" and libraries.last_name(own).endswith("Exception"))
            return int(name in libraries.bases(own) or (is_error and libraries.last_name(own) != "Response"))
        is_never = each.kind in ("const", "dict", "row", "caller") or (cls.kind == "class" and each.kind == "op")
        return 0 if is_never else conditions.atom(f"{each} is a {libraries.last_name(cls) or 'class'}")

    return terms.boolean(conditions.over(value, test))


@_intrinsic("%typeof")
def _type_of(m: Machine, value: Term) -> Term:
    def one(each: Term) -> Term:
        if each.kind == "const" or each is terms.NOTHING:
            return const(_TYPES.get(type(plain(each)), "number"))
        if each.kind == "library" and each.parts[0].endswith(".window"):
            return const("undefined")
        is_object = each.kind in ("dict", "list", "row", "object", "caller", "request", "query")
        usual = const("object") if is_object else terms.make("op", "type", each, keeps=terms.INPUT)
        return const("function") if catalog.is_function(each) or each.kind == "class" else usual

    return terms.spread(value, one)
