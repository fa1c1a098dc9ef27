"""The secret and personal fields that a response has gained."""

import re
from collections.abc import Collection, Iterator

from sparda.facts import Effect, Route, Table
from sparda.rules.findings import Finding, about
from timeless.redaction import names

_NOT_PERSONAL = (None, names.Kind.PLAIN, names.Kind.CODE, names.Kind.PROSE)
_OF_ANYTHING = re.compile("(display|screen)_?name")  # a file or a team has one too
_OF_CREDENTIALS = re.compile("(api_?key|token|secret|credential)s?$")


def _is_sensitive(field: str, only_secrets: bool) -> bool:
    table, _, name = field.rpartition(".")
    kind = names.kind_of("password" if name == "hash" and names.about_people(field.partition(".")[0]) else name)
    if name in ("key", "hash", "value") and _OF_CREDENTIALS.search(table):
        return True
    if table and not names.about_people(table) and _OF_ANYTHING.fullmatch(name):
        return False
    # A bare `owner` or `user` is a reference to a person, and what it holds has names of its own.
    return kind in names.SECRETS or not (
        only_secrets or kind in _NOT_PERSONAL or (kind is names.Kind.NAME and "name" not in name.lower())
    )


def fields(route: Route, tables: Collection[Table]) -> Iterator[Effect]:
    """With every column of a table for its `*`."""
    for effect in (each for each in route.each_effect() if each.op == "field"):
        table, _, name = effect.target.rpartition(".")
        columns = [column for each in tables if each.name == table for column in each.columns] if name == "*" else []
        yield from [effect._replace(target=f"{table}.{column}") for column in columns] or [effect]


def exposed(before: list[Effect] | None, after: Route, tables: Collection[Table]) -> Iterator[Finding]:
    """A new route may send what is personal, and may issue a token. It may not send a stored secret."""
    known, is_new = {each.target.rpartition(".")[2] for each in before or ()}, before is None
    for effect in fields(after, tables):
        name = effect.target.rpartition(".")[2]
        if name not in known and (_is_sensitive(effect.target, is_new) or (name == "*" and not is_new)):
            is_stored = "token" not in name and any(name in table.columns for table in tables)
            if not is_new or "." in effect.target or name.isupper() or is_stored:
                fix = "Leave it out of the response, or of the model or serializer that shapes it."
                yield about(after, effect, "FIELD_EXPOSED", name, f"The response now holds `{effect.target}`.", fix)
