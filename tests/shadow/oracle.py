"""A real database that gives events as the recorder makes them, and the shadow of such events."""

import sqlite3
from types import SimpleNamespace

from recorders import dbapi
from timeless.flights import model
from timeless.flights.model import Event, Failure, Flight
from virtualizers.shadow import effects
from virtualizers.shadow.database import Database

DONE = {"columns": None, "rows": [], "all": True, "count": -1}


def event(sql, parameters=(), answer=DONE, error=None, call="execute"):
    if sql in ("commit", "rollback"):
        return Event(model.DATABASE, sql, "", None, None, error, None, 0, 0)
    ask = dbapi.question(sql, parameters, call == "executemany")
    return Event(model.DATABASE, call, "", ask, None if error else answer, error, None, 0, 0)


def flight(events, second=0, facts=model.EMPTY):
    time_ns, empty = (1_800_000_000 + second) * 10**9, (model.NO_REQUEST, model.NO_RESPONSE, None)
    rest = (tuple(events), (), (), facts, model.Redaction(), model.Process())
    return Flight(f"flight{second}", time_ns, 0.0, 0, "", "", "", *empty, *rest)


def shadow(own, others=(), tables=model.EMPTY, is_fresh=lambda value: False):
    def touching(names):
        return [each for each in others if any(effects.tables(one) & names for one in each.events)]

    return Database(own, list(own.events), SimpleNamespace(tables=tables, touching=touching), is_fresh)


class Real:
    """Statements have `?` for a parameter. Without an address it is SQLite."""

    def __init__(self, address=None):
        self.is_sqlite = not address
        if address:
            import psycopg

            self.connection, self._errors = psycopg.connect(f"postgresql://{address}"), psycopg.Error
        else:
            self.connection, self._errors = sqlite3.connect(":memory:", isolation_level=None), sqlite3.Error
            self.connection.execute("PRAGMA foreign_keys = ON")

    def question(self, sql, parameters=(), call="execute"):
        return event(sql if self.is_sqlite else sql.replace("?", "%s"), parameters, None, call=call)

    def run(self, sql, parameters=(), call="execute", one=False):
        """`one` fetches only the first row."""
        asked = self.question(sql, parameters, call)
        if sql in ("commit", "rollback"):
            getattr(self.connection, sql)()
            return asked
        if self.is_sqlite and not self.connection.in_transaction:
            self.connection.execute("BEGIN")
        cursor = self.connection.cursor()
        try:
            getattr(cursor, call)(asked.ask["sql"], parameters)
        except self._errors as error:
            return asked._replace(error=Failure(type(error).__module__, type(error).__name__, str(error)))
        columns = dbapi._columns(cursor) or None
        rows = [list(row) for row in (cursor.fetchmany(1) if one else cursor.fetchall())] if columns else []
        answer = {"columns": columns, "rows": rows, "all": bool(columns) and not (one and rows)}
        last = {"last_id": getattr(cursor, "lastrowid", None)} if sql.startswith("INSERT") else {}
        return asked._replace(answer=answer | last | {"count": cursor.rowcount})
