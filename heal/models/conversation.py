"""The loop in which a model calls tools until it ends its turn, within a limit of tokens."""

import base64
import itertools
import json
import math
import time
from collections.abc import Sequence

from heal.models import retries
from heal.models.tools import Tool, ToolError
from heal.models.vocabulary import (
    Backend,
    Call,
    Derailed,
    Ending,
    Fault,
    Limited,
    OutOfTokens,
    Picture,
    Reply,
    Request,
    Result,
    Turn,
    Usage,
    Watch,
)

MAX_STEPS = 50  # replies in one turn
MAX_OUTPUT = 32_000  # tokens in one reply, reasoning included
_MIN_OUTPUT = 256
_PICTURE_TOKENS = 1600
_MAX_OVERRUNS = 3
_OVERRUN = "Your reply reached the output limit and was discarded. None of its tool calls ran. Take smaller steps."


def _tokens(characters: int) -> int:
    """An estimate for what the provider hasn't counted. It errs high, as a limit should."""
    return math.ceil(characters / 3)


class Conversation:
    def __init__(
        self, backend: Backend, system: str, tools: Sequence[Tool], max_tokens: int, watch: Watch | None = None
    ) -> None:
        self._watch, self._pictures = watch or Watch(), list[Picture]()
        self._backend, self._system, self._max_tokens = backend, system, max_tokens
        self._tools = {tool.name: tool for tool in tools}
        self._turns: list[Turn] = []
        # The size of the next request, in tokens.
        self._size = _tokens(len(system + json.dumps([(tool.description, tool.schema) for tool in tools])))
        self.spent = 0

    def show(self, png: bytes) -> None:
        """It goes with the next request."""
        self._pictures.append(Picture(base64.b64encode(png).decode()))

    def say(self, message: str) -> str | None:
        """The model's closing words, or None if it was still at work after `MAX_STEPS`. Raises `Stopped`."""
        self._add(message.encode(errors="replace").decode())
        overruns = 0
        for _ in range(MAX_STEPS):
            reply = self._reply()
            if reply.ending is Ending.REFUSAL:
                raise Derailed(f"the model refused the task: {' '.join(reply.text.split())[:300] or 'no reason given'}")
            if reply.ending is Ending.CONTEXT_FULL:
                raise Derailed("the conversation has filled the model's context window")
            if reply.ending is Ending.OUTPUT_LIMIT:
                if (overruns := overruns + 1) == _MAX_OVERRUNS:
                    raise Derailed(f"{overruns} of the model's replies reached the output limit")
                self._add(_OVERRUN)
                continue
            self._turns.append(reply)
            if not reply.calls:
                return reply.text
            for call in reply.calls:
                self._add(self._run(call))
        return None

    def _add(self, turn: str | Result) -> None:
        self._turns.append(turn)
        self._size += _tokens(len(turn if isinstance(turn, str) else turn.text))

    def _run(self, call: Call) -> Result:
        try:
            if call.tool not in self._tools:
                raise ToolError(f"there is no such tool: use {', '.join(self._tools)}")
            return Result(call.id, self._tools[call.tool].run(call.arguments), failed=False)
        except ToolError as error:
            return Result(call.id, f"Error: {error}", failed=True)

    def _reply(self) -> Reply:
        self._turns += self._pictures
        self._size += _PICTURE_TOKENS * len(self._pictures)
        self._pictures, tries = [], itertools.count(1)
        while True:
            self._watch.asking()
            try:
                return self._request()
            except Fault as fault:
                try:
                    time.sleep(retries.pause(fault, next(tries)))
                except Limited as limit:
                    self._watch.limited(limit)
                    tries = itertools.count(1)

    def _request(self) -> Reply:
        room = self._max_tokens - self.spent - self._size
        if room < _MIN_OUTPUT:
            raise OutOfTokens(
                f"the token limit of {self._max_tokens} has no room for another request: {self.spent} spent"
            )
        request, usage = (
            Request(self._system, [*self._tools.values()], self._turns, min(room, MAX_OUTPUT), self._watch.receiving),
            Usage(),
        )
        try:
            reply = self._backend.reply(request, usage)
        except json.JSONDecodeError:  # both SDKs let this out when a stream ends inside an event
            raise Fault("the reply was cut short") from None
        finally:
            read, written = usage.input or self._size, usage.output or _tokens(usage.characters)
            self.spent += (read + written) * usage.began
            self._watch.spent((read + written) * usage.began)
        self._size = read + written * (reply.ending is Ending.WHOLE)
        return reply
