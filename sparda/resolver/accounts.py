"""Tells the rows that someone can log in as from the others."""

import re
from collections.abc import Collection

from sparda.resolver import terms
from sparda.resolver.program import Model

_PASSWORD = re.compile("passw(or)?d|pwd?_?hash", re.I)
_OF_ACCOUNTS = re.compile("admin|auth|login|credential|password|identit", re.I)
_LOGS_IN = re.compile("e?_?mail(_?address)?|(user|nick|login)_?name|login|handle|phone(_?number)?|mobile", re.I)


def is_a_password(table: str, column: str) -> bool:
    return bool(_PASSWORD.search(column) or (column == "hash" and terms.PEOPLE.search(table)))


def is_a_sign_up(model: Model, given: Collection[str]) -> bool:
    """A link or a room may have a password too. `given` are the columns of a new row."""
    columns = (*model.columns, *given)
    if not any(is_a_password(model.table, each) for each in columns):
        return False
    is_named = "name" in model.columns and model.columns["name"].is_unique
    is_called = terms.PEOPLE.search(model.table) or _OF_ACCOUNTS.search(model.table)
    return bool(is_named or is_called) or any(map(_LOGS_IN.fullmatch, columns))
