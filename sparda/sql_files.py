"""Compiles the tables that SQL files declare."""

import hashlib
import pickle
import re

from sparda import sql
from sparda.facts import BlindSpot, Pieces
from sparda.schema import Schema
from sparda.sources import Sources
from sparda.summary import Unreadable

_NAMED_QUERY = re.compile(r"(?m)^(?:--|/\*) ?(?:name:|:name|@name) ")  # as aiosql, PugSQL and PgTyped mark one


def compiled(sources: Sources, is_draft: bool) -> Pieces:
    schema, spots = Schema("sql"), []
    for path in filter(sources.is_product, sources.digests):
        if not path.lower().endswith(".sql") or path.lower().endswith(("down.sql", "rollback.sql")):
            continue
        schema.file = path
        try:
            text = sql.upwards(sources.read(path).decode("utf-8-sig", "replace"))
            if _NAMED_QUERY.search(text):
                digest = hashlib.sha256(" ".join(text.split()).encode()).hexdigest()[:10]
                why = "a library runs these queries by name, and which route runs which isn't followed"
                spots.append(BlindSpot("sql", path, path, 1, digest, why))
            spots += [
                BlindSpot("sql", path, path, line, "", "a statement that declares a table doesn't parse")
                for line in sql.declare(schema, text)[:1]
            ]
        except Unreadable as problem:
            spots.append(sources.unreadable(path, problem))
    return [], [pickle.dumps([*schema.tables(), *spots])]
