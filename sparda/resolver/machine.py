"""The state of a symbolic run. It follows all paths at once, and merges them where they meet."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, NamedTuple, Protocol, TypeVar

from sparda import facts
from sparda.facts import BlindSpot, Step
from sparda.logic import FALSE, TRUE, Formula
from sparda.resolver import conditions, flows, folding, roles, terms
from sparda.resolver.program import Class, Function, Module, Reading, Scope
from sparda.resolver.terms import NONE, UNKNOWN, Term, logic

Heap = dict[Term, dict[str, Term]]  # never changed in place, so that a branch can share it
Keywords = dict[str, Term]  # what isn't known by name is under "**"
Merge = Callable[[Formula, Term | None, Term | None], Term]
Result = TypeVar("Result")

EFFECT, GUARD, CALL, BLIND, MARK = "effect", "guard", "call", "blind", "mark"
NOTED = "?"  # starts the name of a field that only tells what may have been stored, on any path
PLACE = "place"  # the kind of a read that only gives line numbers
GAP = "gap"  # where middleware calls the handler
DENIALS = (401, 403)
REDIRECT = 302
_FEW_ENDS = 6
_MAX_PATH, _MAX_MARKED_PATH = 8, 14  # variables


class Event(NamedTuple):
    kind: str
    condition: Formula  # from the start of its function
    at: Step | None  # None in a sketch, whose events belong to the line that called it
    data: Any
    given: tuple[Term, ...] = ()  # the arguments of a flow, which its own events don't show


class Happening(NamedTuple):
    """An effect, before it has a route."""

    kind: str
    op: str
    target: str
    row: Term | None = None
    raw: tuple[tuple[str, Term], ...] = ()
    observable: bool = False
    commits: bool = False  # by itself, outside a declared transaction
    signs_up: bool = False
    scope: Formula = TRUE  # what holds of its rows
    grants: tuple[str, ...] = ()
    answer: tuple[int, dict[str, Any]] | None = None  # of a success: its status, and a schema of its body
    keys: tuple[tuple[str, Term], ...] = ()  # the foreign keys that it writes
    has_input: bool = False


class Exit(NamedTuple):
    path: Formula
    value: Term
    heap: Heap
    names: dict[str, Term]


class Change(NamedTuple):
    """What a call did to a list or dict that it was given."""

    path: Formula
    slot: int | str  # the argument's position, counted from the end, or its keyword
    old: Term
    new: Term


class Frame(Reading):
    """A call in progress. Once it has ended, it is the summary of that call."""

    def __init__(self, scope: Scope, function: Function | None = None, cls: Class | None = None) -> None:
        self.reads = {(PLACE, scope.module.path, "")}
        if (function or cls) and scope.module.whole:
            self.reads.add(scope.module.whole)
        self.scope, self.function, self.cls = scope, function, cls
        self.line = 0
        self.events: list[Event] = []
        self.returns: list[Exit] = []
        self.raises: list[Exit] = []
        self.breaks: list[Exit] = []
        self.continues: list[Exit] = []
        self.yields: list[Term] = []
        self.changes: list[Change] = []  # by the call that it has just made
        self.outer: tuple[str, ...] = ()
        self.test: Formula = TRUE  # what decided that the running branch is taken,
        self.test_line = 0  # and where
        self.risk: tuple[Formula, Term] | None = None  # the first call that could raise something unforeseen
        self.caught = UNKNOWN
        self.touched: set[Term] = set()  # whose fields it read or wrote,
        self.fields: set[tuple[Term, str]] = set()  # and which, where that is no object. No name stands for all
        self.inputs: dict[tuple[str, ...], dict[str, Any]] = {}  # the request's fields that it read, with their schemas
        self.is_guarded = False  # whether anything in it depends on who calls
        self.is_flow = False  # see `flows`
        self.may_protect = False
        self.is_handler = self.has_handler = False  # whether it is a route's handler, and whether it ran one
        self.is_cut = False  # whether a call never returned, or a test that the code leaves open had only one outcome
        self.weight = 0
        self.cut = 1 << 30  # the outermost call that recursion came back to


class Call(NamedTuple):
    """A call of something that the app doesn't define."""

    callee: Term
    arguments: list[Term]
    keywords: Keywords
    origin: str = ""  # its dotted name, through the objects and results that it came from
    name: str = ""
    receiver: Term = NONE

    def get(self, position: int | None, *names: str, default: Term = NONE) -> Term:
        if position is not None and position < len(self.arguments):
            return self.arguments[position]
        for name in names:
            if name in self.keywords:
                return self.keywords[name]
        return default

    @property
    def values(self) -> list[Term]:
        return [*self.arguments, *self.keywords.values()]


class Language(Protocol):
    """What the resolver asks of a language and its libraries. None means that the general rule applies."""

    starts_coroutines: bool  # whether an async function runs though nothing awaits it
    intrinsics: Mapping[str, Callable[..., Term]]  # what its operators are lowered to, by names that no code can have
    notes_dead_code: bool  # as a blind spot. Python's sketches leave out cases, such as an unpaginated list, on purpose
    most_errors: int  # that a handler tells apart
    follows_every_callback: bool  # in what it adds to a collection. Where they are everywhere, that costs too much

    def load(self, m: "Machine", importer: Module, name: str) -> Term: ...
    def builtin(self, m: "Machine", name: str) -> Term: ...
    def attribute(self, m: "Machine", owner: Term, name: str) -> Term | None: ...
    def inherited(self, m: "Machine", owner: Term, name: str) -> Term | None: ...
    def stored(self, m: "Machine", owner: Term, name: str, value: Term) -> bool: ...
    def construct(self, m: "Machine", cls: Term, arguments: list[Term], keywords: Keywords) -> Term | None: ...
    def call(self, m: "Machine", callee: Term, arguments: list[Term], keywords: Keywords) -> Term: ...
    def decorate(self, m: "Machine", decorator: Term, target: Term) -> Term: ...
    def mutate(self, m: "Machine", owner: Term, call: Call) -> tuple[Term, Term] | None: ...
    def operate(self, m: "Machine", operator: str, left: Term, right: Term) -> Term | None: ...
    def element(self, m: "Machine", collection: Term) -> tuple[Formula, Term]: ...
    def enter(self, m: "Machine", manager: Term) -> tuple[Term, bool]: ...
    def cast(self, m: "Machine", value: Term, annotation: Term) -> Term: ...
    def status(self, m: "Machine", value: Term) -> Term: ...
    def catches(self, m: "Machine", kind: Term, error: Term) -> bool: ...
    def is_foreseen(self, kind: Term) -> bool: ...


class Machine:
    def __init__(self, language: Language) -> None:
        self.language = language
        self.frame = Frame(Module("", None, "", is_sketch=True).scope)
        self.path: Formula = TRUE
        self.heap: Heap = {}
        self.is_setting_up = True  # imports and factories, whose changes last
        self.fields: Heap = {}  # what set-up left in objects
        self.rebound: dict[tuple[Scope, str], Term] = {}  # and what its functions gave to names that outlive them
        self.classes: list[Term] = []
        self.stack: list[Hashable] = []
        self.summaries: dict[Hashable, list[Any]] = {}
        self.has_run: set[tuple[str, int]] = set()  # the functions that set-up called
        self.steps = self.serial = 0
        self.gaps: dict[int, Frame] = {}  # the running route's handler, by the id of the heap that it starts from
        self.unfinished: list[Frame] = []  # the calls that were running when a limit was passed
        self.is_deferred = False  # whether this is background work, which can no longer refuse the request
        self.handlers: set[tuple[str, int]] = set()  # the file and line of each route's
        self._derived: dict[Hashable, tuple[Any, Reading]] = {}

    def apart(self, frame: Frame, run: Callable[[], Result], is_setting_up: bool = True) -> Result:
        """Runs something that is the same whoever needs it first."""
        saved = self.frame, self.path, self.heap, self.is_setting_up, self.stack, self.steps
        self.frame, self.path, self.heap, self.is_setting_up, self.stack = frame, TRUE, {}, is_setting_up, []
        self.steps = 0
        try:
            return run()
        finally:
            self.frame, self.path, self.heap, self.is_setting_up, self.stack, self.steps = saved

    def derived(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        if key not in self._derived:
            frame = Frame(self.frame.scope)
            self._derived[key] = self.apart(frame, compute), frame
        result: Result
        result, reading = self._derived[key]
        self.frame.reads.add(reading)
        return result

    def forget(self) -> None:
        """When settings change, which any call may have read."""
        self.summaries, self._derived = {}, {}

    # Events

    @property
    def step(self) -> Step | None:
        frame = self.frame
        if frame.scope.module.is_sketch:
            return None
        return Step(frame.function.name if frame.function else "module", frame.scope.module.path, frame.line)

    def emit(self, kind: str, data: Any, condition: Formula = TRUE) -> None:
        if condition := logic.both(self.path, condition):
            self.frame.events.append(Event(kind, condition, self.step, data))
            self.frame.is_guarded |= logic.marked[condition]

    def blind(self, kind: str, name: str, why: str, digest: str = "") -> None:
        self.emit(BLIND, BlindSpot(kind, name, "", 0, digest, why))

    def refuses(self, status: Term, test: Formula, line: int = 0) -> None:
        """Notes that the running branch, which this test led to, turns the request down."""
        codes = tuple(terms.plain(code, 0) for code in terms.present(status))
        is_denial = any(code in DENIALS for code in codes) or bool(roles.refused_for(test, codes))
        if self.frame.is_flow:
            is_denial |= flows.may_turn_away(test)
            self.frame.may_protect |= is_denial and not self.is_deferred
        elif test > TRUE:
            step = self.step
            self.frame.events.append(
                Event(GUARD, self.path, step and step._replace(line=line or step.line), (test, codes))
            )
            self.frame.is_guarded |= is_denial or logic.marked[test] or folding.links(test)

    def throw(self, error: Term) -> Term:
        frame = self.frame
        if self.path:
            self.refuses(self.language.status(self, error), frame.test, frame.test_line)
            frame.raises.append(self.exit(error))
        return UNKNOWN

    def require(self, formula: Formula, error: Term) -> None:
        """A library's check, which raises unless it holds."""
        if self.frame.is_flow and formula:
            self._passed_over(formula)
        elif failing := logic.without(self.path, formula):
            self.refuses(self.language.status(self, error), logic.negate(formula))
            self.frame.raises.append(Exit(failing, error, self.heap, dict(self.frame.scope.names)))
        self.path = logic.both(self.path, int(formula > FALSE) if self.frame.is_flow else formula)

    def _passed_over(self, formula: Formula) -> None:
        """A flow takes every branch."""
        tests = [conditions.atoms[each] for each in folding.tests_in(formula)]
        if flows.may_protect(formula) and not self.is_deferred:
            self.frame.may_protect = True
        elif names := [each.text for each in tests if each.kind in (facts.CALLER, facts.CREDENTIAL)]:
            self.blind("flow", min(names), "a long function tests this, and what follows from it isn't traced")

    # Paths

    def exit(self, value: Term = NONE) -> Exit:
        """Ends the running path, which goes on elsewhere."""
        taken = Exit(self.path, value, self.heap, dict(self.frame.scope.names))
        self.path = FALSE
        return taken

    def fork(self, branches: Iterable[tuple[Formula, Callable[[], Term | None]]]) -> Term:
        """Runs each branch under its formula, and gives what they gave."""
        path, heap, scope = self.path, self.heap, self.frame.scope
        names, ends, formulas, is_whole = scope.names, [], [], True
        for formula, run in branches:
            if self.frame.is_flow and formula > TRUE:
                self._passed_over(formula) if logic.marked[formula] else None
                formula = TRUE
            self.path = start = logic.both(path, formula)
            if start:
                self.heap, scope.names = heap, names.copy()
                value = run() or NONE
                is_whole = is_whole and self.path == start
                if self.path:
                    ends.append(Exit(self.path, value, self.heap, scope.names))
                    formulas.append(formula)
        return self.join(ends, formulas, path if is_whole else FALSE)

    def over(self, term: Term, act: Callable[[Term], Term | None]) -> Term:
        if term.kind != "choice":
            return act(term) or NONE
        return self.fork([(formula, lambda value=value: act(value)) for formula, value in terms.arms(term)])

    def join(self, ends: list[Exit], formulas: list[Formula] | None = None, path: Formula = FALSE) -> Term:
        """Goes on from where any of these ended, which is `path` if that is known."""
        if len(ends) <= 1:
            self.path, value, self.heap, self.frame.scope.names = (
                ends[0] if ends else (FALSE, UNKNOWN, self.heap, self.frame.scope.names)
            )
            return value
        if self.frame.is_flow:
            self.path, value, self.heap, names = ends[-1]
            for end in ends[:-1]:
                if not self.is_deferred and not self.frame.may_protect:
                    pairs = [(end.value, value), *((each, names.get(name, each)) for name, each in end.names.items())]
                    self.frame.may_protect = any(
                        flows.differ_in_scope(*pair) for pair in pairs if pair[0].kind == "query"
                    )
                value, names = flows.blend(end.value, value), _merged(TRUE, end.names, names, _blended)
                self.heap = self.heap if end.heap is self.heap else _merged_heaps(TRUE, end.heap, self.heap, _blended)
            self.frame.scope.names = names
            return value
        self.path = path or folding.any_of([end.path for end in ends])
        if formulas is None:
            shared = dict(logic.forced(self.path))
            formulas = [folding.folded(logic.given(end.path, shared)) for end in ends]
        _, _, heap, names = ends[-1]
        for formula, end in zip(formulas[-2::-1], ends[-2::-1], strict=True):
            names = _merged(formula, end.names, names, _either, only_shared=True)
            if end.heap is not heap:
                heap = _merged_heaps(formula, end.heap, heap, _either)
        self.heap, self.frame.scope.names = heap, names
        return folding.bounded(_one_of(formulas, [end.value for end in ends]))

    def shorten_path(self) -> None:
        """Between statements. What a long path says of the values is applied before it is folded away."""
        if len(logic.support(self.path)) > (_MAX_MARKED_PATH if logic.marked[self.path] else _MAX_PATH):
            scope = self.frame.scope
            scope.names = {name: narrowed(value, self.path) for name, value in scope.names.items()}
            self.path = folding.folded(self.path)

    def narrowed(self, term: Term) -> Term:
        """Without the values that the running path rules out."""
        if term.kind != "choice" or self.path <= TRUE:
            return term
        return _narrowed(term, self.path)

    # Fields

    def _touch(self, owner: Term, name: str) -> None:
        self.frame.touched.add(owner)
        if owner.kind != "object":
            self.frame.fields.add((owner, name))

    def field(self, owner: Term, name: str) -> Term | None:
        """It is `ABSENT` on the paths that didn't set it."""
        self._touch(owner, name)
        if (found := self.heap.get(owner)) and name in found:
            return self.narrowed(found[name])
        found = self.fields.get(owner)
        return found.get(name) if found else None

    def fields_of(self, owner: Term) -> dict[str, Term]:
        """Those that the request has set."""
        self._touch(owner, "")
        return self.heap.get(owner, {})

    def set_field(self, owner: Term, name: str, value: Term) -> None:
        if self.is_setting_up:
            fields = self.fields.setdefault(owner, {})
            fields[name] = terms.choose(self.path, value, fields[name]) if name in fields else value
        else:
            self._touch(owner, name)
            self.heap = {**self.heap, owner: {**self.heap.get(owner, {}), name: value}}

    def new(self, cls: Term, arguments: Iterable[Term] = (), keywords: Keywords | None = None) -> Term:
        self.serial += 1
        identity = (self.frame.scope.module.path, self.frame.line, self.serial * self.is_setting_up)
        given = terms.listing(arguments), terms.mapping(keywords or {})
        adds = terms.DERIVED * bool((given[0].taint | given[1].taint) & terms.CALLER)
        return terms.make("object", cls, identity, *given, adds=adds, keeps=~(terms.CALLER | terms.REQUEST))


def narrowed(term: Term, path: Formula) -> Term:
    return _narrowed(term, path) if term.kind == "choice" else term


@terms.memo
def _narrowed(choice: Term, path: Formula) -> Term:
    left = [arm for arm in terms.arms(choice) if logic.meet(path, arm[0])]
    return choice if 2 * len(left) == len(choice.parts) or not left else terms.among(left)


def is_of_the_request(owner: Term) -> bool:
    """An object that this request made. It is in the heap of just those paths that made it."""
    return (
        owner.kind == "object"
        and owner.parts[0].kind == "class"
        and type(owner.parts[1]) is tuple
        and not owner.parts[1][2]
    )


def _one_of(formulas: list[Formula], values: list[Term]) -> Term:
    value = values[-1]
    if len(values) > _FEW_ENDS and value.kind == "dict" and formulas[-1] > TRUE:
        # After many early returns comes the large result, into whose every field each of their tests would be copied.
        formulas, values = [logic.negate(formulas[-1])], [_one_of([*formulas[:-2], TRUE], values[:-1]), value]
    for at in range(len(values) - 2, -1, -1):
        if values[at] is not value:
            value = folding.bounded_inside(terms.choose(formulas[at], values[at], value))
    return value


def _merged_heaps(formula: Formula, one: Heap, other: Heap, merge: Merge) -> Heap:
    merged = one | other
    for owner, fields in merged.items():
        if fields is not one.get(owner) or owner not in other:
            if (owner in one and owner in other) or not is_of_the_request(owner):
                merged[owner] = _merged(formula, one.get(owner, {}), other.get(owner, {}), merge)
    return merged


@terms.memo
def _either(formula: Formula, one: Term | None, other: Term | None) -> Term:
    return folding.bounded(terms.choose(formula, one or terms.ABSENT, other or terms.ABSENT))


def _blended(formula: Formula, one: Term | None, other: Term | None) -> Term:
    return flows.blend(one or terms.ABSENT, other or terms.ABSENT)


def _merged(
    formula: Formula, one: dict[str, Term], other: dict[str, Term], merge: Merge, only_shared: bool = False
) -> dict[str, Term]:
    """With `only_shared`, a name that one side lacks keeps the other's value."""
    if one is other or one == other:
        return one
    merged = one | other
    differing = [name for name, value in one.items() if value is not merged[name]]
    for name in differing if only_shared else differing + list(one.keys() ^ other.keys()):
        if name[:1] != NOTED:
            merged[name] = merge(formula, one.get(name), other.get(name))
    return merged
