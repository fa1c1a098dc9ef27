"""A coroutine that nothing awaits never runs, and is true."""

import pytest

from tests.graph.projects import verdict

GUARDS = """
import asyncio
async def allows():
    return me.is_admin
async def demand():
    if not me.is_admin:
        abort(403)
class Policy:
    async def demand(self):
        await demand()
"""
WRITE = "\ndb.delete(db.get(Project, key))"


@pytest.mark.parametrize(
    "check",
    [
        "await demand()",
        "await Policy().demand()",
        "if not await allows():\n    abort(403)",
        "if not (me.is_invited and await allows()):\n    abort(403)",
        "may = await allows()\nif not may:\n    abort(403)",
        "assert await allows()",
    ],
)
def test_a_check_that_loses_its_await_is_blocked(check):
    assert verdict("fastapi", GUARDS + check + WRITE, GUARDS + check.replace("await ", "") + WRITE)[0] == "blocked"


@pytest.mark.parametrize(
    "check",
    [
        "pending = demand()\nawait pending",
        "pending = demand()\nawait asyncio.gather(pending)",
        "await asyncio.wait_for(demand(), 1)",
        "asyncio.run(demand())",
        "from asgiref.sync import async_to_sync\nasync_to_sync(demand)()",
        "pending = demand()\nasync def later():\n    await pending\nawait later()",
    ],
)
def test_one_that_is_awaited_later_stays(check):
    assert verdict("fastapi", f"{GUARDS}await demand(){WRITE}", GUARDS + check + WRITE) == ("passed", [])
