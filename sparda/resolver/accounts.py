"""Tells the rows that someone can log in as from the others."""

import re
from collections.abc import Collection

from sparda.resolver import terms
from sparda.resolver.program import Model

_PASSWORD = re.compile("passw(or)?d|pwd?_?hash", re.I)
_OF_ACCOUNTS = re.compile("admin|auth|login|credential|password|identit", re.I)
_LOGS_IN = re.compile("e?_?mail(_?address)?|(user|nick|login)_?name|login|handle|phone(_?number)?|mobile", re.I)


def holds_accounts(table: str) -> bool:
    """Of people or of tenants."""
    return bool(terms.PEOPLE.search(table) or terms.TENANTS.search(table))


def is_a_sign_up(model: Model, given: Collection[str]) -> bool:
    """A link or a room may have a password too. `given` are the columns of a new row."""
    columns = (*model.columns, *given)
    if not (_PASSWORD.search(" ".join(columns)) or ("hash" in columns and terms.PEOPLE.search(model.table))):
        return False
    is_named = "name" in model.columns and model.columns["name"].is_unique
    is_called = terms.PEOPLE.search(model.table) or _OF_ACCOUNTS.search(model.table)
    return bool(is_named or is_called) or any(map(_LOGS_IN.fullmatch, columns))
