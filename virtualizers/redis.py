"""Answers redis-py from the flight."""

from types import ModuleType
from typing import Any

from recorders import redis as recorder
from timeless import hooks
from timeless.replay.playback import running
from timeless.sources import instead
from virtualizers.stubs import inert


def _after(pipeline: Any, call: str) -> None:
    if call in ("WATCH", "UNWATCH"):
        pipeline.watching = call == "WATCH"
    elif call in ("MULTI", "PIPELINE"):
        pipeline.command_stack, pipeline.watching, pipeline.explicit_transaction = [], False, False


def _unanswered(self: Any, *args: Any, **options: Any) -> Any:
    """For start-up work that wasn't recorded: an empty cache, in which every write succeeds."""
    empty = {
        "PING": True,
        "SET": True,
        "HGETALL": {},
        "KEYS": [],
        "LRANGE": [],
        "SMEMBERS": set(),
        "EXISTS": 0,
    }
    return running() and empty.get(args[0])


def install(client: ModuleType) -> None:
    hooks.wrap_method(client.Redis, "execute_command", instead(_unanswered))
    inert(client.Pipeline, "immediate_execute_command")
    inert(client.Pipeline, "execute", [])
    recorder.install(client, _after)
