"""What a response gives away: each part of it is an effect, under the condition on which it is sent."""

import re
from typing import Any

from sparda import facts
from sparda.logic import TRUE, Formula
from sparda.resolver import conditions, folding, notes, rows, shapes, terms, verifying
from sparda.resolver.machine import EFFECT, Happening, Machine
from sparda.resolver.terms import ABSENT, CALLER, ROW, Term, logic, plain

_MAX_TESTS = 20  # on the way into a value
_MAX_VISITS = 5000
_LINKS = re.compile(
    r"url_(path_)?for|reverse(_lazy)?|build_absolute_uri|url(encode|join|unparse)|quote(_plus)?|include_query_params"
    r"|(urlsafe_)?b(ase)?64_?encode|format|encodeURI(Component)?"
)


def _shows_its_parts(term: Term) -> bool:
    """A text does, and so does a link."""
    if term.kind == "call":
        return type(name := term.parts[0].parts[-1]) is str and bool(_LINKS.fullmatch(name.rpartition(".")[2]))
    return term.kind == "op" and term.parts[0] in ("text", "+")


class Walk:
    def __init__(self, m: Machine, is_filtered: bool) -> None:
        self._m, self._is_filtered = m, is_filtered
        self.parts: dict[tuple[str, str], Formula] = {}
        self.rows: dict[str, dict[Term, None]] = {}  # those that it sends, by table
        self._seen: set[tuple[Term, Formula, int]] = set()

    def add(self, op: str, target: str, formula: Formula) -> None:
        self.parts[op, target] = folding.any_of((self.parts.get((op, target), 0), formula))

    def visit(self, term: Term, formula: Formula, level: int) -> None:
        """At level 2 a value is sent with its names, at 1 it may be shown, and at 0 only something made of it is."""
        if formula and len(self._seen) > _MAX_VISITS:
            formula = TRUE  # a part that many others share would be visited for each way to it
        if (
            not formula
            or (term, formula, level) in self._seen
            or not (level == 2 or term.taint & (ROW | CALLER | terms.SECRET))
        ):
            return
        self._seen.add((term, formula, level))
        kind, formula = term.kind, folding.folded(formula, _MAX_TESTS, _MAX_TESTS)
        if kind == "choice":
            for held, value in terms.arms(term):
                self.visit(value, logic.both(formula, held), level)
        elif kind in ("row", "query", "caller"):
            self._rows(term, formula, level)
        elif kind == "dict":
            for key, value in terms.entries(term).items():
                self._field(plain(key), value, formula, level)
        elif kind == "object":
            self._object(term, formula, level)
        elif kind == "config" and level and term.taint & terms.SECRET and not self._is_filtered:
            self.add("field", term.parts[0], formula)
        elif kind == "op" and term.parts[0] == verifying.TOKEN:
            self.add("field", verifying.TOKEN, formula) if level else None
            self.visit(term.parts[1], formula, 0)
        else:
            if kind == "attr" and level and not self._is_filtered and (model := rows.model_of(term.parts[0])):
                self.add("field", f"{model.table}.{term.parts[1]}", formula)
            keeps = level if kind in ("list", "splat", "many", "generator") else min(level, 1) * _shows_its_parts(term)
            for part in term.parts:
                if type(part) is Term:
                    self.visit(part, formula, keeps)

    def visit_secrets(self, term: Term, formula: Formula) -> None:
        """Of a refusal or a redirect, which may well name a row."""
        if term.taint & terms.SECRET:
            kept, self.parts, self.rows = (self.parts, self.rows), {}, {}
            self.visit(term, formula, 1)
            found, (self.parts, self.rows) = self.parts, kept
            for (op, target), held in found.items():
                if op == "field" and conditions.is_secret_name(target):
                    self.add(op, target, held)

    def _rows(self, term: Term, formula: Formula, level: int) -> None:
        if not (model := rows.model_of(term)):
            return
        selected = (
            terms.items(term.parts[3])
            if term.kind == "query"
            else terms.items(self._m.field(term, rows.SELECTED)) * (level == 2)
        )
        if term.kind == "query":
            formula = logic.both(formula, term.parts[1])
        if not term.taint & CALLER and not (terms.is_new(term)):
            self.add("rows", model.table, formula)
            self.rows.setdefault(model.table, {})[term] = None
        for column in selected:
            self.visit(column, formula, level)
        if level == 2 and not selected and not self._is_filtered:
            for name in (name for name, column in model.columns.items() if not (column.related or column.is_hidden)):
                self.add("field", f"{model.table}.{name}", formula)

    def _field(self, name: object, value: Term, formula: Formula, level: int) -> None:
        is_data = any(each.kind != "const" for each in terms.present(value))  # whose default or zero says nothing more
        for held, each in terms.arms(value):
            is_column = each.kind == "attr" and rows.model_of(each.parts[0])
            is_message = each.kind == "const" and not self._is_filtered
            if each is not ABSENT and level == 2 and type(name) is str and name != "**" and not is_column:
                if not self._is_filtered and not (is_message and is_data):
                    self.add("key" if is_message else "field", name, logic.both(formula, held))
            self.visit(each, logic.both(formula, held), level)

    def _object(self, term: Term, formula: Formula, level: int) -> None:
        """Each language has its own kinds of responses and records."""
        raise NotImplementedError

    def shape(self, shaper: shapes.Shaper, term: Term, depth: int) -> shapes.Json | None:
        raise NotImplementedError


def sign_in(m: Machine) -> None:
    """The answer carries a session, so whatever led here is a protection."""
    m.emit(EFFECT, Happening(facts.RESPONSE, "session", ""))


def send(m: Machine, walk: Walk, value: Term, fields: tuple[str, ...] | None = None) -> None:
    """`fields` are those that a declared model lets through."""
    value, statuses, shape = m.narrowed(value), list[int](), dict[str, Any]()
    for formula, each in terms.arms(value):
        for held, code in terms.arms(m.language.status(m, each)):
            if plain(code, 0) < 300:
                succeeds = logic.both(formula, held)
                walk.add("success", "", succeeds)
                if type(plain(each)) is str:
                    walk.add("text", terms.checksum(plain(each)), succeeds)
                walk.visit(each, succeeds, 2)
                statuses.append(plain(code, 0) or 200)
                shape = shapes.merged(shape, shapes.Shaper(m, walk.shape).of(each)) if fields is None else shape
            else:
                walk.add("status", str(plain(code)), logic.both(formula, held))
                walk.visit_secrets(each, logic.both(formula, held))
    rows.consume(m, [value])
    notes.add(m, notes.Note(notes.SENT, value))
    shown = {walk.parts.get(("success", ""), 0): list(fields or ())}
    for (op, target), formula in walk.parts.items():
        if op == "field":
            shown.setdefault(formula, []).append(target)
        else:
            answer = (max(statuses), shape) if op == "success" else None
            sent = terms.listing(walk.rows[target]) if op == "rows" and target in walk.rows else None
            m.emit(EFFECT, Happening(facts.RESPONSE, op, target, sent, answer=answer), formula)
    for formula, names in shown.items():
        m.emit(EFFECT, Happening(facts.RESPONSE, "fields", "\n".join(names)), formula if names else 0)
