"""What a route's own refusals ask of the fields of a request."""

from collections.abc import Collection

from sparda import facts
from sparda.logic import Formula
from sparda.resolver import conditions, folding, terms
from sparda.resolver.shapes import Json
from sparda.resolver.terms import Term, logic

Limits = dict[str, Json]  # by a field's name, what is added to its schema


def _is_a_field(term: Term) -> bool:
    return term.kind == "attr" and bool(term.taint & terms.INPUT) and not term.taint & terms.ROW


def _is_a_bound(test: conditions.Atom) -> bool:
    if test.relation == "==":
        size, stated = test.operands
        return size.kind == "op" and size.parts[0] == "length" and bool(terms.plain(stated))
    return test.relation in ("<", "<=", "in", "truth")


def _tested(refusal: Formula) -> set[str]:
    """Those that it holds to a bound, a list or a pattern."""
    atoms = [conditions.atoms[each] for each in folding.tests_in(refusal) | folding.forgotten_in(refusal)]
    given = (one for each in atoms if _is_a_bound(each) for one in each.operands)
    fields = (part for each in given if not each.taint & terms.ROW for part in terms.inside(each, terms.INPUT))
    return {each.parts[1] for each in fields if _is_a_field(each)}


def _listed(refusal: Formula) -> Limits:
    """Those of which it spares some values and refuses any other. A role's are kept."""
    compared: dict[str, dict[int, str]] = {}
    for at in logic.support(refusal):
        if (test := conditions.atoms[at]).relation == "==" and _is_a_field(field := test.operands[0]):
            if test.operands[1].kind == "const":
                compared.setdefault(field.parts[1], {})[at] = str(terms.plain(test.operands[1]))
    found: Limits = {}
    for name, values in compared.items():
        unlisted = logic.given(refusal, dict.fromkeys(values, False))
        cases = {value: logic.given(refusal, {each: each == at for each in values}) for at, value in values.items()}
        if spared := [value for value, refused in cases.items() if logic.without(unlisted, refused)]:
            found[name] = {facts.TESTED: True} | ({"enum": sorted(spared)} if facts.ROLE.search(name) else {})
    return found


@terms.memo
def _of(refusal: Formula) -> Limits:
    found: Limits = {name: {facts.TESTED: True} for name in _tested(refusal)}
    for formula in (refusal, *folding.forced_by(refusal, folding.forgotten)):
        found |= _listed(formula)
    return found


def _narrowed(schema: Json, limit: Json) -> Json:
    listed = [each for each in schema.get("enum", ()) if each in limit.get("enum", ())]
    return schema | limit | ({"enum": listed} if listed else {})


def _marked(schema: Json, limits: Limits, name: str = "") -> Json:
    if "properties" in schema:
        return schema | {"properties": {key: _marked(each, limits, key) for key, each in schema["properties"].items()}}
    if "properties" in schema.get("items", ()):
        return schema | {"items": _marked(schema["items"], limits)}
    # A field that nothing declares has no limit that a test could stand in for.
    return _narrowed(schema, limits[name]) if name in limits and (schema or "enum" in limits[name]) else schema


def added(inputs: tuple[Json, ...], refusals: Collection[Formula]) -> tuple[Json, ...]:
    limits: Limits = {}
    for name, limit in (pair for each in refusals for pair in _of(each).items()) if inputs else ():
        limits[name] = _narrowed(limits.get(name, {}), limit)
    return tuple(
        each | {"schema": _marked(each["schema"], limits, each["name"])} if "schema" in each else each
        for each in inputs
    )
