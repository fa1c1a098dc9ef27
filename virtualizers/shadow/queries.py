"""Learns from a query's recorded answer, and answers a query if what was learned settles it."""

import functools
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from virtualizers.shadow import statements
from virtualizers.shadow.evaluation import Evaluation, Known, compared, is_aggregate
from virtualizers.shadow.knowledge import Knowledge, Result, equalities
from virtualizers.shadow.statements import Expr, Select, Source, Unsettled, Value

Outputs = tuple[tuple[str, Expr], ...]
_MAX_JOINED = 100_000
_UNORDERED = "rows with no stated order come in the order in which they were seen"


def _is_grouped(select: Select) -> bool:
    return bool(select.group) or is_aggregate(*(expr for _, expr in select.outputs))


def _named(select: Select, names: list[str]) -> Outputs:
    """With the answer's columns in place of one `*`."""
    stars = [at for at, (_, expr) in enumerate(select.outputs) if expr[0] == "star"]
    if not stars and len(names) == len(select.outputs):
        return select.outputs
    source = stars and (select.outputs[stars[0]][1][1] or (len(select.sources) == 1 and select.sources[0].alias))
    if len(stars) != 1 or not source:
        raise Unsettled("its columns can't be told apart")
    own = names[stars[0] :][: len(names) - len(select.outputs) + 1]
    expanded = tuple((name, ("col", source, name.lower())) for name in own)
    return (*select.outputs[: stars[0]], *expanded, *select.outputs[stars[0] + 1 :])


def _cells(knowledge: Knowledge, select: Select, source: Source, row: Known) -> dict[str, Any]:
    declared = knowledge.tables[str(source.table)].columns
    own = (
        (expr[2], value)
        for expr, value in row.items()
        if expr[0] == "col" and (expr[1] == source.alias or (not expr[1] and expr[2] in declared))
    )
    cells = dict(own)
    if source.is_optional:
        return cells if any(value is not None for value in cells.values()) else {}
    held = equalities((*select.where, *source.on), source.alias)
    return {name: values[0] for name, values in held.items() if len(values) == 1} | cells


def learn(knowledge: Knowledge, select: Select, answer: dict[str, Any], tables: set[str], origin: str) -> None:
    names = [column[0] for column in answer["columns"] or ()]
    if answer.get("made") == "value" or "error" in answer:
        return
    outputs = _named(select, names) if names else select.outputs
    rows: list[Known] = [dict(zip((expr for _, expr in outputs), row, strict=True)) for row in answer["rows"]]
    is_one = _is_grouped(select) and not select.group
    is_whole = (answer["all"] and (select.limit is None or len(rows) < select.limit)) or (is_one and bool(rows))
    knowledge.results.append(Result(select, rows, is_whole, tables, origin))
    first = select.sources[0] if select.sources else Source("", select)
    if [expr[0] for _, expr in select.outputs] == ["star"] and len(select.sources) == 1 and names:
        knowledge.starred[str(first.table)] = names
    is_none = is_one and any(row.get(("count", ("star", ""))) == 0 for row in rows)
    if _is_grouped(select) and not is_none:
        return
    seen = {
        source.alias: [
            knowledge.saw(source.table, cells, origin)
            for row in ([] if is_none else rows)
            if (cells := _cells(knowledge, select, source, row)) or len(select.sources) == 1
        ]
        for source in select.sources
        if isinstance(source.table, str)
    }
    is_alone = all(each[1] == first.alias for each in statements.columns(*select.where))
    has_subquery = any(part[0] == "query" for each in select.where for part in statements.parts(each))
    if (
        is_whole
        and is_alone
        and first.alias == first.table
        and not (has_subquery or select.offset or select.is_distinct)
    ):
        own = list(dict.fromkeys(seen[first.alias]))
        are_keyed = len(seen[first.alias]) == len(rows) and all(
            knowledge.keyed(first.alias, each.cells) for each in own
        )
        if len(select.sources) == 1 or (are_keyed and all(each.is_optional for each in select.sources[1:])):
            knowledge.saw_all(first.alias, select.where, own, origin)


class Queries:
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self.evaluation = Evaluation(lambda select, outer: self.answer(select, outer)[1])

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
            found += [(one, ("col", each.alias, one.lower())) for each in starred for one in own(each)] or [
                (name, expr)
            ]
        return tuple(found)

    def _rows_of(self, source: Source, conditions: tuple[Expr, ...], so_far: Known, wanted: set[Expr]) -> list[Known]:
        if isinstance(source.table, Select):
            inner = source.table._replace(outputs=self.expanded(source.table.outputs, source.table.sources))
            if not (inner.is_distinct or _is_grouped(inner)):  # a count needs none of the columns
                used = {each[2] for each in wanted if each[1] in (source.alias, "")}
                inner = inner._replace(outputs=tuple(each for each in inner.outputs if each[0].lower() in used))
            names, rows = self.answer(inner)
            return [
                {("col", source.alias, name.lower()): value for name, value in zip(names, row, strict=True)}
                for row in rows
            ]
        declared = self._knowledge.tables[source.table].columns
        known = {each: statements.val(value) for each, value in so_far.items() if each[0] == "col"}
        for each in statements.columns(*conditions):
            if each[1] == source.alias or (not each[1] and each[2] in declared):
                known[each] = ("col", source.table, each[2])
        bound = tuple(statements.replaced(each, known) for each in conditions)
        return [row.known(source.table, source.alias) for row in self._knowledge.candidates(source.table, bound)]

    def _joined(self, select: Select, sources: tuple[Source, ...], so_far: Known, wanted: set[Expr]) -> Iterator[Known]:
        if not sources:
            yield from [so_far] * self.evaluation.holds(select.where, so_far)
            return
        with suppress(Unsettled):
            if so_far and not self.evaluation.holds(select.where, so_far):
                return
        source = sources[0]
        inner = tuple(each for one in sources if not one.is_optional for each in one.on)
        conditions = source.on if source.is_optional else (*select.where, *inner)
        found = ({**so_far, **each} for each in self._rows_of(source, conditions, so_far, wanted))
        rows = [each for each in found if self.evaluation.holds(source.on, each)]
        if source.is_optional and not rows:
            rows = [{**so_far, **{each: None for each in wanted if each[:2] == ("col", source.alias)}}]
        for row in rows:
            yield from self._joined(select, sources[1:], row, wanted)

    def _from_tables(self, select: Select, outer: Known) -> list[Known]:
        terms = (*(expr for _, expr in select.outputs), *(expr for expr, _ in select.order), *select.group)
        wanted = statements.columns(
            *terms, *select.where, *select.having, *(one for each in select.sources for one in each.on)
        )
        own = {each.alias for each in select.sources}
        outer = {each: value for each, value in outer.items() if each[0] == "col" and each[1] not in own}
        orders = [select.sources]
        if len(select.sources) == 2 and not select.sources[1].is_optional:  # either table may be the one that is known
            first, second = select.sources
            orders.append((second._replace(on=()), first._replace(on=second.on)))
        for sources in orders:
            try:
                rows = []
                for row in self._joined(select, sources, outer, wanted):
                    rows.append(row)
                    if len(rows) > _MAX_JOINED:
                        raise Unsettled("it joins too many rows")
                return rows
            except Unsettled:
                if sources is orders[-1]:
                    raise
        return []

    def _finished(
        self, select: Select, rows: list[Known], are_groups: bool = False, is_sorted: bool = False
    ) -> list[list[Any]]:
        value = self.evaluation.of
        groups: list[tuple[Known, list[Known] | None]] = [(row, None) for row in rows]
        if _is_grouped(select) and not are_groups:
            by_key: dict[tuple[Value, ...], list[Known]] = {} if select.group else {(): []}
            for row in rows:
                by_key.setdefault(tuple(Value(value(each, row)) for each in select.group), []).append(row)
            groups = [(each[0] if each else {}, each) for each in by_key.values()]
            groups = [each for each in groups if all(value(test, *each) for test in select.having)]

        def order(one: Any, other: Any) -> int:
            for expr, descends in select.order:
                if sign := compared(value(expr, *one), value(expr, *other)):
                    return -sign if descends else sign
            self._knowledge.relied_on.add(_UNORDERED)
            return 0

        groups = groups if is_sorted else sorted(groups, key=functools.cmp_to_key(order))
        end = None if select.limit is None else select.offset + select.limit
        kept = groups if select.is_distinct else groups[select.offset : end]
        result = [[value(expr, *each) for _, expr in select.outputs] for each in kept]
        return list({Value(row): row for row in result}.values())[select.offset : end] if select.is_distinct else result

    def _from_result(self, select: Select, seen: Result) -> list[list[Any]]:
        """The recorded query with other columns, a narrower condition, or a lower limit."""
        before, are_groups = seen.select, _is_grouped(seen.select)
        extra = [each for each in select.where if each not in before.where]
        is_like = before.sources == select.sources and set(before.where) <= set(select.where)
        if are_groups or before.is_distinct:
            is_like = is_like and not extra and _is_grouped(select) == are_groups and before[3:5] == select[3:5]
            is_like = is_like and (not before.is_distinct or (select.is_distinct and before.outputs == select.outputs))
        is_sorted = before.order == select.order and _is_grouped(select) == are_groups
        is_enough = seen.is_whole or (select.limit is not None and select.limit <= len(seen.rows))
        is_page = is_sorted and not extra and before.offset == select.offset and before[-1] == select[-1] and is_enough
        if not is_like or not (is_page or (seen.is_whole and not before.offset)):
            raise Unsettled
        held = {
            ("col", each.alias, name): values[0]
            for each in before.sources
            for name, values in equalities(before.where, each.alias).items()
            if len(values) == 1
        }
        rows: list[Known] = [{**held, **row} for row in seen.rows]
        rows = [row for row in rows if self.evaluation.holds(extra, row)]
        return self._finished(select._replace(offset=0) if is_page else select, rows, are_groups, is_sorted)

    def answer(self, select: Select, outer: Known | None = None) -> tuple[list[str], list[list[Any]]]:
        select = select._replace(outputs=self.expanded(select.outputs, select.sources))
        names = [name for name, _ in select.outputs]

        def recalled(is_own: bool) -> list[list[Any]] | None:
            for seen in reversed(self._knowledge.results):
                with suppress(Unsettled):
                    if is_own != bool(seen.origin):
                        rows = self._from_result(select, seen)
                        self._knowledge.relied_on.add(seen.origin)
                        return rows
            return None

        if (rows := recalled(is_own=True)) is not None:
            return names, rows
        try:
            return names, self._finished(select, self._from_tables(select, outer or {}))
        except Unsettled:
            if (rows := recalled(is_own=False)) is None:
                raise
            return names, rows
