"""Boolean formulas as reduced ordered decision diagrams: two that mean the same are the same number."""

import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence

Formula = int
FALSE, TRUE = 0, 1
MAX_NODES = 500_000  # for one route, file or comparison
_MAX_REMEMBERED = 100_000
_LAST = 1 << 29  # the leaves come after every variable
Cube = tuple[tuple[int, bool], ...]
sys.setrecursionlimit(max(sys.getrecursionlimit(), 5000))  # diagrams and calls nest deep


class TooComplex(Exception):
    """The analysis ran past one of its limits. The message names it."""


class _Folding:
    """A closure that calls itself would be a cycle, and the collector is off during a compile."""

    __slots__ = ("_done", "_join", "_nodes")

    def __init__(self, nodes: list[tuple[int, Formula, Formula]], join: Callable[[int, Formula, Formula], Formula]):
        self._nodes, self._join, self._done = nodes, join, {FALSE: FALSE, TRUE: TRUE}

    def visit(self, node: Formula) -> Formula:
        if (found := self._done.get(node)) is None:
            variable, low, high = self._nodes[node]
            low = low if low <= TRUE else self.visit(low)
            found = self._done[node] = self._join(variable, low, high if high <= TRUE else self.visit(high))
        return found


class Logic:
    """An earlier variable sits nearer the root: a test tends to decide which of the later ones matter."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.nodes: list[tuple[int, Formula, Formula]] = [(_LAST, 0, 0), (_LAST, 1, 1)]
        self.marked = [False, False]  # whether a formula mentions a marked variable
        self.limit = MAX_NODES
        self._marks: dict[int, bool] = {}
        self._unique: dict[tuple[int, Formula, Formula], Formula] = {}
        self._both: dict[int, Formula] = {}  # by two formulas in one number
        self._either: dict[int, Formula] = {}
        self._picked: dict[tuple[Formula, Formula, Formula], Formula] = {}
        self._negations = {FALSE: TRUE, TRUE: FALSE}
        self._supports: dict[Formula, frozenset[int]] = {FALSE: frozenset(), TRUE: frozenset()}
        self._forced: dict[Formula, frozenset[tuple[int, bool]]] = {FALSE: frozenset(), TRUE: frozenset()}

    def begin_job(self) -> None:
        """Gives it room for its nodes, and forgets worked-out results once they take much memory."""
        self.limit = len(self.nodes) + MAX_NODES
        if len(self._both) + len(self._either) + len(self._picked) > _MAX_REMEMBERED:
            self._both, self._either, self._picked = {}, {}, {}
            self._supports = {FALSE: frozenset(), TRUE: frozenset()}
            self._forced = {FALSE: frozenset(), TRUE: frozenset()}

    def variable(self, marked: bool = False, is_first: bool = False) -> Formula:
        self._marks[variable := -1 - len(self._marks) if is_first else len(self._marks)] = marked
        return self.literal(variable)

    def is_marked(self, variable: int) -> bool:
        return self._marks[variable]

    def literal(self, variable: int) -> Formula:
        return self._node(variable, FALSE, TRUE)

    def _node(self, variable: int, low: Formula, high: Formula) -> Formula:
        if low == high:
            return low
        fresh, key = len(self.nodes), (variable, low, high)
        if (found := self._unique.setdefault(key, fresh)) == fresh:
            self.nodes.append(key)
            self.marked.append(self._marks[variable] or self.marked[low] or self.marked[high])
            if fresh > self.limit:
                raise TooComplex("its conditions are too entangled")
        return found

    def negate(self, formula: Formula) -> Formula:
        if (found := self._negations.get(formula)) is None:
            variable, low, high = self.nodes[formula]
            found = self._negations[formula] = self._node(variable, self.negate(low), self.negate(high))
            self._negations[found] = formula
        return found

    def both(self, one: Formula, other: Formula) -> Formula:
        if one > other:
            one, other = other, one
        if one <= TRUE or one == other:
            return one and other
        if (found := self._both.get(key := one << 32 | other)) is None:
            (a, a_low, a_high), (b, b_low, b_high) = self.nodes[one], self.nodes[other]
            if a < b:
                b_low = b_high = other
            elif b < a:
                a, a_low, a_high = b, one, one
            # Half of all branches end at once, and a call costs more than this test.
            low, high = a_low and b_low and self.both(a_low, b_low), a_high and b_high and self.both(a_high, b_high)
            found = self._both[key] = low if low == high else self._node(a, low, high)
        return found

    def meet(self, one: Formula, other: Formula) -> bool:
        """Whether both can hold. It makes no nodes, and ends at the first case."""
        waiting, seen, nodes = [(one, other)], set(), self.nodes
        while waiting:
            one, other = pair = waiting.pop()
            if one and other and pair not in seen:
                if one == other or TRUE in pair:
                    return True
                seen.add(pair)
                (a, a_low, a_high), (b, b_low, b_high) = nodes[one], nodes[other]
                if a < b:
                    b_low = b_high = other
                elif b < a:
                    a_low = a_high = one
                waiting += (a_low, b_low), (a_high, b_high)
        return False

    def either(self, one: Formula, other: Formula) -> Formula:
        if one == FALSE or other == FALSE:
            return one or other
        if one > other:
            one, other = other, one
        if one in (TRUE, other):
            return one
        if (found := self._either.get(key := one << 32 | other)) is None:
            (a, a_low, a_high), (b, b_low, b_high) = self.nodes[one], self.nodes[other]
            if a < b:
                b_low = b_high = other
            elif b < a:
                a, a_low, a_high = b, one, one
            low = self.either(a_low, b_low) if a_low and b_low else a_low or b_low
            high = self.either(a_high, b_high) if a_high and b_high else a_high or b_high
            found = self._either[key] = low if low == high else self._node(a, low, high)
        return found

    def without(self, one: Formula, other: Formula) -> Formula:
        return self.both(one, self.negate(other))

    def pick(self, test: Formula, then: Formula, otherwise: Formula) -> Formula:
        if test <= TRUE or then == otherwise:
            return then if test else otherwise
        nodes = self.nodes
        (a, a_low, a_high), (b, b_low, b_high), (c, c_low, c_high) = nodes[test], nodes[then], nodes[otherwise]
        if a < b and a < c and a_low + a_high == TRUE:
            return self._node(a, otherwise, then) if a_high else self._node(a, then, otherwise)
        if (found := self._picked.get(key := (test, then, otherwise))) is None:
            first = a if a <= b and a <= c else b if b <= c else c
            if a > first:
                a_low = a_high = test
            if b > first:
                b_low = b_high = then
            if c > first:
                c_low = c_high = otherwise
            low, high = self.pick(a_low, b_low, c_low), self.pick(a_high, b_high, c_high)
            found = self._picked[key] = self._node(first, low, high)
        return found

    def support(self, formula: Formula) -> frozenset[int]:
        if (found := self._supports.get(formula)) is None:
            # Only the root's is kept: a set for each node would take far more memory than the nodes.
            found = self._supports[formula] = frozenset(self.variables((formula,)))
        return found

    def variables(self, formulas: Iterable[Formula]) -> set[int]:
        nodes, known, waiting, seen, found = self.nodes, self._supports, list(formulas), {FALSE, TRUE}, set[int]()
        for node in waiting:
            if node not in seen:
                seen.add(node)
                if node in known:
                    found |= known[node]
                else:
                    variable, low, high = nodes[node]
                    found.add(variable)
                    waiting += low, high
        return found

    def forced(self, formula: Formula) -> frozenset[tuple[int, bool]]:
        """The variables that have one value wherever the formula holds."""
        if (found := self._forced.get(formula)) is None:
            variable, low, high = self.nodes[formula]
            found = (
                self.forced(low) & self.forced(high)
                if low and high
                else self.forced(low or high) | {(variable, not low)}
            )
            self._forced[formula] = found
        return found

    def fold(self, formula: Formula, join: Callable[[int, Formula, Formula], Formula]) -> Formula:
        """Rebuilds a formula from its leaves up."""
        return self.folding(join)(formula)

    def folding(self, join: Callable[[int, Formula, Formula], Formula]) -> Callable[[Formula], Formula]:
        """For many formulas, whose shared parts are then rebuilt once."""
        return _Folding(self.nodes, join).visit

    def hiding(self, is_hidden: Callable[[int], bool]) -> Callable[[Formula], Formula]:
        """`exists`, for many formulas."""
        return self.folding(
            lambda at, low, high: self.either(low, high) if is_hidden(at) else self._node(at, low, high)
        )

    def exists(self, formula: Formula, variables: Collection[int]) -> Formula:
        """What holds of the other variables, for some value of these."""
        if not (hidden := self.support(formula).intersection(variables)):
            return formula
        return self._hide(formula, hidden, max(hidden), {})

    def _hide(self, formula: Formula, hidden: frozenset[int], last: int, done: dict[Formula, Formula]) -> Formula:
        variable, low, high = self.nodes[formula]
        if variable > last:
            return formula
        if (found := done.get(formula)) is None:
            low = low if low <= TRUE else self._hide(low, hidden, last, done)
            if variable not in hidden:
                high = high if high <= TRUE else self._hide(high, hidden, last, done)
                found = self._node(variable, low, high)
            else:
                found = TRUE if TRUE in (low, high) else self.either(low, self._hide(high, hidden, last, done))
            done[formula] = found
        return found

    def given(self, formula: Formula, values: Mapping[int, bool]) -> Formula:
        if not (known := self.support(formula).intersection(values)):
            return formula
        return self._given(formula, values, max(known), {})

    def _given(self, formula: Formula, values: Mapping[int, bool], last: int, done: dict[Formula, Formula]) -> Formula:
        variable, low, high = self.nodes[formula]
        while variable in values:
            variable, low, high = self.nodes[formula := high if values[variable] else low]
        if variable > last:
            return formula
        if (found := done.get(formula)) is None:
            low, high = self._given(low, values, last, done), self._given(high, values, last, done)
            found = done[formula] = self._node(variable, low, high)
        return found

    def cover(self, one: Formula, other: Formula, whole: Formula) -> bool:
        """Whether the whole holds wherever the two do. It makes no nodes, and ends at the first case against."""
        waiting, seen, nodes = [(one, other, whole)], set(), self.nodes
        while waiting:
            one, other, whole = three = waiting.pop()
            if one and other and whole != TRUE and whole != one and whole != other and three not in seen:
                if one == other == TRUE:
                    return False
                seen.add(three)
                (a, a_low, a_high), (b, b_low, b_high), (c, c_low, c_high) = nodes[one], nodes[other], nodes[whole]
                first = min(a, b, c)
                if a > first:
                    a_low = a_high = one
                if b > first:
                    b_low = b_high = other
                if c > first:
                    c_low = c_high = whole
                waiting += (a_low, b_low, c_low), (a_high, b_high, c_high)
        return True

    def cubes(self, formula: Formula) -> Iterator[Cube]:
        """Conjunctions, each as short as it can be, whose disjunction is the formula."""
        rest = formula
        while rest != FALSE:
            cube, node = [], rest
            while node != TRUE:
                variable, low, high = self.nodes[node]
                cube.append((variable, high != FALSE))
                node = high or low
            for literal in list(cube):
                if self.given(formula, {at: value for at, value in cube if at != literal[0]}) == TRUE:
                    cube.remove(literal)
            yield tuple(cube)
            covered = TRUE
            for variable, value in cube:
                covered = (self.both if value else self.without)(covered, self.literal(variable))
            rest = self.without(rest, covered)

    def entries(self, formula: Formula, names: Sequence[int]) -> list[tuple[int, str]]:
        """Each is a variable's name and `low,high`, where 0 and 1 are false and true, and n + 2 is the nth entry."""
        found: list[tuple[int, str]] = []

        def add(variable: int, low: int, high: int) -> int:
            found.append((names[variable], f"{low},{high}"))
            return len(found) + 1

        self.fold(formula, add)
        return found

    def dump(self, formula: Formula) -> str:
        """As `variable,low,high;...`."""
        entries = self.entries(formula, range(len(self._marks)))
        return ";".join(f"{variable},{branches}" for variable, branches in entries) or str(formula)

    def load(self, text: str, variables: Callable[[int], Formula]) -> Formula:
        if "," not in text:
            return (FALSE, TRUE)[int(text)]
        built = [FALSE, TRUE]
        for entry in text.split(";"):
            variable, low, high = map(int, entry.split(","))
            built.append(self.pick(variables(variable), built[high], built[low]))
        return built[-1]
