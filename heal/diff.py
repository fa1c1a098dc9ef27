"""What a candidate changes in the text of the app's Python files."""

import ast
import difflib
import functools
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from sparda.sources import Sources
from timeless.snapshots import BASE, CANDIDATE, Snapshots

# How a literal is used.
COMPARED, BOUND, LISTED, PLAIN = "compared", "bound", "listed", "plain"


class Literal(NamedTuple):
    value: Any
    use: str
    against: str = ""  # what it is compared with


class Code:
    """One file. One that doesn't parse has no statements: importing it is what says so."""

    def __init__(self, data: bytes) -> None:
        self.lines = [line.decode(errors="replace").strip() for line in data.splitlines()]
        try:
            with warnings.catch_warnings(action="ignore"):
                self.tree = ast.parse(data)
        except (MemoryError, RecursionError, SyntaxError, ValueError):
            self.tree = ast.parse("")

    def line(self, number: int) -> str:
        return self.lines[number - 1] if 0 < number <= len(self.lines) else ""

    def around(self, line: int) -> list[ast.stmt]:
        """The statements that hold a line, from its function inwards."""
        held = (each for each in ast.walk(self.tree) if isinstance(each, ast.stmt) and spans(each, line))
        found = sorted(held, key=lambda each: (each.lineno, -(each.end_lineno or 0)))
        starts = [at for at, each in enumerate(found) if isinstance(each, ast.FunctionDef | ast.AsyncFunctionDef)]
        return found[max(starts, default=0) :]

    def literals(self) -> Iterator[Literal]:
        uses: dict[ast.AST, tuple[str, str]] = {}
        for node in ast.walk(self.tree):  # parents first
            use = uses.get(node, (PLAIN, ""))
            if isinstance(node, ast.Constant) and type(node.value) in (int, float, str):
                yield Literal(node.value, *use)
            uses |= _uses(node, use)


def spans(node: ast.AST, line: int) -> bool:
    return bool(getattr(node, "lineno", 0) <= line <= (getattr(node, "end_lineno", 0) or 0))


def _uses(node: ast.AST, own: tuple[str, str]) -> dict[ast.AST, tuple[str, str]]:
    match node:
        case ast.Compare(left, [operator, *_], [right, *_] as others):
            use = BOUND if isinstance(operator, ast.Lt | ast.LtE | ast.Gt | ast.GtE) else COMPARED
            return {left: (use, ast.unparse(right))} | dict.fromkeys(others, (use, ast.unparse(left)))
        case ast.Match(subject, cases):
            values = (each for case in cases for each in ast.walk(case.pattern) if isinstance(each, ast.Constant))
            return dict.fromkeys(values, (COMPARED, ast.unparse(subject)))
        case ast.Call(ast.Name("min" | "max"), arguments):
            return dict.fromkeys(arguments, (BOUND, ""))
        case ast.Call(ast.Attribute(value, "startswith" | "endswith"), arguments):
            return dict.fromkeys(arguments, (COMPARED, ast.unparse(value)))
        case ast.Tuple(items) | ast.List(items) | ast.Set(items):
            return dict.fromkeys(items, own if own[0] == COMPARED and len(items) == 1 else (LISTED, own[1]))
        case ast.Dict(keys):
            return dict.fromkeys(filter(None, keys), (LISTED, ""))
        case ast.keyword(str(name), value) if re.fullmatch(
            r"(?:\w*_)?(?:id|pk)(?:__in|__exact)?", name
        ):  # an ORM's filter
            return {value: (COMPARED, name.partition("__")[0] if name.endswith(("__in", "__exact")) else name)}
        case ast.UnaryOp(operand=operand):
            return {operand: own}
        case ast.Expr(ast.Constant() as text):
            return {text: ("docstring", "")}
    return {}


class Diff:
    def __init__(self, snapshots: Snapshots, loaded: list[str]) -> None:
        """`loaded` are the files that the base's app is made of."""
        self._snapshots, self._loaded = snapshots, list(map(snapshots.relative, loaded))
        self.files = [name for name in snapshots.changed if name.endswith(".py") and Sources.is_product(name)]
        self.code = functools.cache(lambda side, name: Code(snapshots.text(side, name)))

    def _counted(self, side: str) -> Counter[Literal]:
        return Counter(each for name in self.files for each in self.code(side, name).literals())

    @functools.cached_property
    def literals(self) -> list[Literal]:
        """The new ones. One that has only moved, or is compared with something renamed, is not."""
        old = Counter(each[:2] for each in self._counted(BASE).elements())
        new = self._counted(CANDIDATE)
        more = Counter(each[:2] for each in new.elements()) - old
        return [each for each in new - self._counted(BASE) if more[each[:2]] and each.use != "docstring"]

    @functools.cached_property
    def _base(self) -> bytes:
        return b"\n".join(self._snapshots.text(BASE, name) for name in {*self._loaded, *self.files}).lower()

    def is_in_the_base(self, word: Any) -> bool:
        """Whether the base's code has this word or number anywhere."""
        text = str(word).strip().lower().encode(errors="replace")
        return text in self._base and re.search(rb"(?<!\w)%s(?!\w)" % re.escape(text), self._base) is not None

    def gained(self, pattern: str) -> list[Any]:
        """The matches that the changed files have more of."""
        old, new = (
            Counter(each for name in self.files for each in re.findall(pattern, "\n".join(self.code(side, name).lines)))
            for side in (BASE, CANDIDATE)
        )
        return list(new - old)

    def added(self, name: str) -> list[int]:
        """The lines that are new or changed, and begin a statement in a function."""
        old, new = self.code(BASE, name), self.code(CANDIDATE, name)
        steps = difflib.SequenceMatcher(None, old.lines, new.lines).get_opcodes()
        changed = {at + 1 for kind, _, _, start, end in steps if kind != "equal" for at in range(start, end)}
        functions = (each for each in ast.walk(new.tree) if isinstance(each, ast.FunctionDef | ast.AsyncFunctionDef))
        inner = (each for one in functions for part in one.body for each in ast.walk(part))
        silent = (ast.Global, ast.Nonlocal, ast.Try, ast.Pass)
        return sorted(
            changed
            & {
                each.lineno
                for each in inner
                if isinstance(each, ast.stmt) and not isinstance(each, silent) and not _is_docstring(each)
            }
        )


def _is_docstring(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
