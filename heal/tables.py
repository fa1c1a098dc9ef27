"""The graph's tables, in the form that the shadow takes."""

from typing import Any

from sparda.facts import Graph, Table


def _declared(sources: list[Table]) -> dict[str, Any]:
    invariants = [each for table in sources for each in table.invariants]

    def fields(kind: str) -> list[list[str]]:
        found = ((*map(str.lower, each.fields),) for each in invariants if each.type == kind and each.fields)
        return list(map(list, dict.fromkeys(found)))

    columns = list(dict.fromkeys(name.lower() for table in sources for name in table.columns))
    parts = fields("primary_key")
    primary = list(dict.fromkeys(name for each in parts for name in each)) or ["id"]
    is_implicit = not parts and "id" not in columns and sources[0].source == "model"
    return {
        "columns": ["id"] * is_implicit + columns,
        "keys": [primary, *fields("unique")],
        "required": [name for each in fields("not_null") for name in each],
        "defaults": [name for each in fields("default") for name in each],
        "parents": {
            each.fields[0].lower(): each.detail.lower()
            for each in invariants
            if each.type == "foreign_key" and len(each.fields) == 1 and each.detail
        },
        "checks": list(dict.fromkeys(each.detail for each in invariants if each.type == "check" and each.detail)),
    }


def declared(graph: Graph) -> dict[str, dict[str, Any]]:
    """Models say how a table is now. Migrations count where there is none, since they also say how it once was."""
    found: dict[str, list[Table]] = {}
    for table in graph.tables:
        found.setdefault(table.name.lower(), []).append(table)
    return {name: _declared([one for one in each if one.source == "model"] or each) for name, each in found.items()}
