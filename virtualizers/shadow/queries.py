"""Learns from a query's recorded answer, and answers a query if what was learned settles it."""

import functools
import itertools
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from virtualizers.shadow import statements
from virtualizers.shadow.evaluation import Evaluation, Known, compared, kinds
from virtualizers.shadow.knowledge import Knowledge, Result, Row, is_own
from virtualizers.shadow.statements import Expr, Select, Source, Unsettled

Outputs = tuple[tuple[str, Expr], ...]
Group = tuple[Known, list[Known] | None]
_MAX_JOINED = 100_000
_UNORDERED = "rows with no stated order come in the order in which they were seen"


def given(knowledge: Knowledge, outputs: Outputs, sources: tuple[Source, ...], answer: dict[str, Any]) -> list[Known]:
    """An answer's rows, with its columns in place of one `*`."""
    names = [column[0] for column in answer["columns"] or ()]
    if answer.get("made") == "value" or "error" in answer:
        raise Unsettled("its rows can't be read")
    exprs, tables = [expr for _, expr in outputs], {each.alias: each.table for each in sources}
    stars = [at for at, expr in enumerate(exprs) if expr[0] == "star"]
    if len(stars) == 1 and names and (source := exprs[stars[0]][1] or (len(sources) == 1 and sources[0].alias)):
        own = names[stars[0] :][: len(names) - len(exprs) + 1]
        exprs[stars[0] : stars[0] + 1] = [("col", source, name.lower()) for name in own]
        knowledge.starred[str(tables.get(source))] = own
    elif names and (stars or len(names) != len(exprs)):
        raise Unsettled("its columns can't be told apart")
    rows: list[Known] = [dict(zip(exprs, row, strict=True)) for row in answer["rows"]]
    for expr, value in (each for row in rows for each in row.items()):
        if expr[0] == "col" and value is not None and isinstance(table := tables.get(expr[1]), str):
            knowledge.samples.setdefault((table, expr[2]), value)
    return rows


def _bound(knowledge: Knowledge, source: Source, conditions: tuple[Expr, ...], so_far: Known) -> tuple[Expr, ...]:
    """As conditions on the source's table, with what is known of the other sources filled in."""
    known, declared = dict[Expr, Expr](), knowledge.tables[str(source.table)].columns
    for each in statements.columns(*conditions):
        if each[1] == source.alias or (not each[1] and each[2] in declared):
            known[each] = ("col", source.table, each[2])
        else:
            known[each] = statements.val(so_far[each]) if each in so_far else ("col", f"#{each[1]}", each[2])
    return tuple(statements.replaced(each, known) for each in conditions)


def _saw(knowledge: Knowledge, select: Select, source: Source, row: Known, origin: str) -> Row | None:
    table = str(source.table)
    declared = knowledge.tables[table].columns
    own = (each for each in row if each[0] == "col")
    cells = {each[2]: row[each] for each in own if each[1] == source.alias or (not each[1] and each[2] in declared)}
    if source.is_optional and all(value is None for value in cells.values()):
        return None
    inner = (one for each in select.sources if each is source or not each.is_optional for one in each.on)
    held = tuple(each for each in _bound(knowledge, source, (*select.where, *inner), row) if is_own(table, each))
    return knowledge.saw(table, knowledge.implied(table, table, held) | cells, origin, held)


def _learn_count(knowledge: Knowledge, select: Select, row: Known, origin: str) -> None:
    """From the one row of a count, or of an EXISTS."""
    for expr, value in row.items():
        inner = expr[1][1] if expr[0] == "exists" and not select.sources and not expr[1][1].is_grouped else select
        if len(inner.sources) != 1 or (table := inner.sources[0].alias) != inner.sources[0].table:
            continue
        counted = [("star", ""), *(("col", table, name) for name in knowledge.tables[table].primary)]
        if inner is not select and inner.limit == 1 and not inner.offset:
            knowledge.saw_count(table, inner.where, int(value), origin, is_all=not value)
        elif expr[0] == "count" and expr[1] in counted:
            knowledge.saw_count(table, inner.where, value, origin, is_all=True)
        elif expr[0] in statements.AGGREGATES and value is None and expr[1][:2] == ("col", table):
            if expr[1][2] in knowledge.tables[table].required:  # only no rows at all sum to NULL
                knowledge.saw_count(table, inner.where, 0, origin, is_all=True)


def _learn_children(knowledge: Knowledge, select: Select, rows: list[Known], seen: list[Any], origin: str) -> None:
    """A LEFT JOIN that nothing narrows gives all the children of each row."""
    child, found = select.sources[1], dict[tuple[Expr, ...], dict[Row | None, None]]()
    for row, each in zip(rows, seen, strict=True):
        found.setdefault(_bound(knowledge, child, child.on, row), {})[each] = None
    has_key = all(("col", child.alias, name) in rows[0] for name in knowledge.tables[str(child.table)].primary or [""])
    for conditions, children in found.items() if has_key else ():
        knowledge.saw_all(str(child.table), conditions, list(filter(None, children)), origin)


def learn(knowledge: Knowledge, select: Select, answer: dict[str, Any], tables: set[str], origin: str) -> None:
    rows = given(knowledge, select.outputs, select.sources, answer)
    first, *rest = select.sources or [Source("", select)]
    is_one = (select.is_grouped and not select.group) or not select.sources
    is_keyed = not rest and knowledge.keys(first.alias, knowledge.implied(first.alias, first.alias, select.where))
    is_whole = answer["all"] and (select.limit is None or len(rows) < select.limit)
    is_whole = bool(is_whole or (rows and (is_one or is_keyed)))
    if not (origin and statements.is_volatile(select)):
        knowledge.results.append(Result(select, rows, is_whole, tables, origin))
    if is_one and rows:
        _learn_count(knowledge, select, rows[0], origin)
    if select.is_grouped:
        return
    stored = (each for each in select.sources if isinstance(each.table, str))
    seen = {each.alias: [_saw(knowledge, select, each, row, origin) for row in rows] for each in stored}
    if not is_whole or first.alias != first.table or select.offset or select.is_distinct:
        return
    own = [each for each in dict.fromkeys(seen[first.alias]) if each]
    if not rest and len(own) < len(rows):  # what was taken for a key is none
        knowledge.tables[first.alias].keys = []
        knowledge.forget(first.alias)
    elif not rest:
        knowledge.saw_all(first.alias, select.where, own, origin)
    elif all(each.is_optional for each in rest) and all(is_own(first.alias, each) for each in select.where):
        if all(knowledge.keys(first.alias, each.cells) for each in own):
            knowledge.saw_all(first.alias, select.where, own, origin)
        if rows and rest[0].alias in seen:
            _learn_children(knowledge, select, rows, seen[rest[0].alias], origin)


class Queries:
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self.evaluation = Evaluation(lambda select, outer: self.answer(select, outer)[1], knowledge.is_sqlite)

    def expanded(self, outputs: Outputs, sources: tuple[Source, ...]) -> Outputs:
        def own(source: Source) -> list[str]:
            if isinstance(source.table, Select):
                return [name for name, _ in self.expanded(source.table.outputs, source.table.sources)]
            if not (names := self._knowledge.starred.get(source.table) or self._knowledge.tables[source.table].columns):
                raise Unsettled(f"no flight saw all the columns of {source.table}")
            return names

        found: list[tuple[str, Expr]] = []
        for name, expr in outputs:
            starred = [each for each in sources if expr[1] in ("", each.alias)] if expr[0] == "star" else []
            listed = [(one, ("col", each.alias, one.lower())) for each in starred for one in own(each)]
            found += listed or [(name, expr)]
        return tuple(found)

    def _rows_of(self, source: Source, conditions: tuple[Expr, ...], so_far: Known, wanted: set[Expr]) -> list[Known]:
        used = {each[2] for each in wanted if each[1] in (source.alias, "")}
        if isinstance(source.table, Select):
            inner = source.table._replace(outputs=self.expanded(source.table.outputs, source.table.sources))
            if not (inner.is_distinct or inner.is_grouped):
                inner = inner._replace(outputs=tuple(each for each in inner.outputs if each[0].lower() in used))
            names, rows = self.answer(inner)
            return [{("col", source.alias, name.lower()): row[at] for at, name in enumerate(names)} for row in rows]
        bound = _bound(self._knowledge, source, conditions, so_far)
        found = self._knowledge.candidates(source.table, bound, used)
        kept = (row for row in found if self._knowledge.meets(source.table, row, bound) is not False)
        return [row.known(source.table, source.alias) for row in kept]

    def _joined(self, select: Select, sources: tuple[Source, ...], so_far: Known, wanted: set[Expr]) -> Iterator[Known]:
        if not sources:
            yield from [so_far] * self.evaluation.holds(select.where, so_far)
            return
        with suppress(Unsettled):
            if not self.evaluation.holds(select.where, so_far):
                return
        source = sources[0]
        conditions = source.on if source.is_optional else select.where
        rows = [{**so_far, **each} for each in self._rows_of(source, conditions, so_far, wanted)]
        if source.is_optional:
            rows = [each for each in rows if self.evaluation.holds(source.on, each)]
            rows = rows or [{**so_far, **{each: None for each in wanted if each[1] == source.alias}}]
        for row in rows:
            yield from self._joined(select, sources[1:], row, wanted)

    def _from_tables(self, select: Select, outer: Known) -> list[Known]:
        inner = (one for each in select.sources if not each.is_optional for one in each.on)
        select, own = select._replace(where=(*select.where, *inner)), {each.alias for each in select.sources}
        wanted = set(statements.all_columns(select))
        outer = {each: value for each, value in outer.items() if each[0] == "col" and each[1] not in own}
        leading = tuple(itertools.takewhile(lambda each: not each.is_optional, select.sources[:4]))
        problems = []
        for first in itertools.permutations(leading):  # any of the tables may be the one that is known
            try:
                found = self._joined(select, first + select.sources[len(first) :], outer, wanted)
                if len(rows := list(itertools.islice(found, _MAX_JOINED + 1))) > _MAX_JOINED:
                    raise Unsettled("it joins too many rows")
                return rows
            except Unsettled as problem:
                problems.append(problem)
        raise problems[0]

    def _grouped(self, select: Select, rows: list[Known], outer: Known) -> list[Group]:
        keys = [[self.evaluation.of(each, row) for each in select.group] for row in rows]
        groups: list[Group] = []
        for own in ([rows[at] for at in each] for each in kinds(keys) or [[]] * (not select.group)):
            # Where the rows of a group differ in a column, the database may give that of any.
            shared = {
                name: value
                for name, value in (own or [outer])[0].items()
                if all(row.get(name, row) == value for row in own)
            }
            shared |= {each: self.evaluation.of(each, own[0]) for each in select.group}
            groups += [(shared, own)] * self.evaluation.holds(select.having, shared, own)
        return groups

    def _finished(self, select: Select, groups: list[Group], is_sorted: bool = False) -> list[list[Any]]:
        value = self.evaluation.of

        def order(one: Group, other: Group) -> int:
            for expr, descends, nulls in select.order:
                first, second = value(expr, *one), value(expr, *other)
                if (first is None) != (second is None) and (nulls or self._knowledge.is_sqlite):
                    return -1 if (first is None) == (nulls == "first" if nulls else not descends) else 1
                if sign := compared(first, second):
                    return -sign if descends else sign
            if any(expr[0] != "val" for _, expr in select.outputs):
                self._knowledge.relied_on.add(_UNORDERED)
            return 0

        groups = groups if is_sorted else sorted(groups, key=functools.cmp_to_key(order))
        page = slice(select.offset, None if select.limit is None else select.offset + select.limit)
        kept = groups if select.is_distinct else groups[page]
        result = [[value(expr, *each) for _, expr in select.outputs] for each in kept]
        return [result[each[0]] for each in kinds(result)][page] if select.is_distinct else result

    def _from_result(self, select: Select, seen: Result, outer: Known) -> list[list[Any]]:
        """The recorded query with other columns, a narrower condition, or a lower limit."""
        before, are_groups = seen.select, seen.select.is_grouped
        if before.sources != select.sources or not set(before.where) <= set(select.where):
            raise Unsettled
        extra, is_like = [each for each in select.where if each not in before.where], True
        if are_groups or before.is_distinct:
            is_like = not extra and select.is_grouped == are_groups
            is_like &= (before.group, before.having) == (select.group, select.having)
            is_like &= not before.is_distinct or (select.is_distinct and before.outputs == select.outputs)
        is_sorted = before.order == select.order and select.is_grouped == are_groups and not extra
        is_enough = seen.is_whole or (select.limit is not None and select.limit <= len(seen.rows))
        is_page = is_sorted and is_enough and (before.offset, before.is_distinct) == (select.offset, select.is_distinct)
        is_page &= seen.is_whole or before.is_distinct or not select.is_distinct
        if not is_like or not (is_page or (seen.is_whole and not before.offset)):
            raise Unsettled
        held = {
            ("col", each.alias, name): value
            for each in (before.sources if not are_groups else ())
            for name, value in self._knowledge.implied(str(each.table), each.alias, before.where).items()
        }
        rows: list[Known] = [{**held, **row} for row in seen.rows]
        rows = [row for row in rows if self.evaluation.holds(extra, row)]
        if select.is_grouped and not are_groups:
            return self._finished(select, self._grouped(select, rows, outer))
        return self._finished(
            select._replace(offset=0) if is_page else select, [(row, None) for row in rows], is_sorted
        )

    def _from_witness(self, select: Select, outer: Known) -> list[list[Any]] | None:
        """One row is enough to say that there is one."""
        is_probe = select.limit == 1 and not select.offset and all(expr[0] == "val" for _, expr in select.outputs)
        if not is_probe or select.is_grouped or len(select.sources) != 1:
            return None
        table, bound = str(select.sources[0].table), _bound(self._knowledge, select.sources[0], select.where, outer)
        for row in self._knowledge.rows[table]:
            if self._knowledge.meets(table, row, bound):
                self._knowledge.rely_on([row])
                return [[expr[1].value for _, expr in select.outputs]]
        return None

    def _recalled(self, select: Select, outer: Known, is_own: bool) -> list[list[Any]] | None:
        for seen in reversed(self._knowledge.results):
            with suppress(Unsettled):
                if is_own != bool(seen.origin):
                    rows = self._from_result(select, seen, outer)
                    self._knowledge.relied_on.add(seen.origin)
                    return rows
        return None

    def answer(self, select: Select, outer: Known | None = None) -> tuple[list[str], list[list[Any]]]:
        select, outer = select._replace(outputs=self.expanded(select.outputs, select.sources)), outer or {}
        names = [name for name, _ in select.outputs]
        if (rows := self._recalled(select, outer, is_own=True)) is not None:
            return names, rows
        try:
            found = self._from_tables(select, outer)
            groups: list[Group] = [(row, None) for row in found]
            return names, self._finished(select, self._grouped(select, found, outer) if select.is_grouped else groups)
        except Unsettled:
            if (rows := self._from_witness(select, outer) or self._recalled(select, outer, is_own=False)) is None:
                raise
            return names, rows
