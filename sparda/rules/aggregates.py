"""An aggregate is a table with those whose rows can't outlive its own."""

from collections.abc import Iterable

from sparda.facts import Invariant, Table

_PRINCIPALS = (
    "user",
    "account",
    "tenant",
    "organization",
    "organisation",
    "org",
    "team",
    "workspace",
    "project",
    "member",
    "customer",
)
_OF_MONEY, _OF_A_LOGIN = {"balance", "currency"}, {"email", "password", "username"}


class Aggregates:
    def __init__(self, tables: Iterable[Table]) -> None:
        self.invariants: dict[str, set[Invariant]] = {}
        listed = list(tables)
        modelled = {table.name for table in listed if table.source == "model"}
        for table in listed:
            if table.source == "model" or table.name not in modelled:
                self.invariants.setdefault(table.name, set()).update(table.invariants)
        of_money = {table.name for table in listed if _holds_money(table)}
        self.parents: dict[str, str] = {}
        for name, invariants in self.invariants.items():
            # Nearly all rows belong to a user or a tenant, and that makes none of them parts of one thing.
            owners = sorted(
                {
                    each.detail
                    for each in invariants
                    if each.cascades
                    and each.detail != name
                    and (each.detail in of_money or not _is_principal(each.detail))
                }
            )
            if len(owners) == 1 and owners[0] in self.invariants:
                self.parents[name] = owners[0]

    def root(self, table: str) -> str:
        chain = [table]
        while (parent := self.parents.get(chain[-1])) and parent not in chain:
            chain.append(parent)
        return min(chain) if parent else chain[-1]

    def role(self, table: str) -> str:
        return (
            "member"
            if self.root(table) != table
            else "aggregate_root"
            if table in self.parents.values()
            else "standalone"
        )

    def constrained(self, table: str) -> set[str]:
        kinds = ("unique", "check", "foreign_key", "not_null")
        return {name for each in self.invariants.get(table, ()) if each.type in kinds for name in each.fields}


def _holds_money(table: Table) -> bool:
    """Such an account is a thing that someone has, and nobody logs in to it."""
    is_account = table.name.removesuffix("s").endswith("account") and _OF_A_LOGIN.isdisjoint(table.columns)
    return is_account and not _OF_MONEY.isdisjoint(table.columns)


def _is_principal(table: str) -> bool:
    return table.removesuffix("s").endswith(_PRINCIPALS)
