"""Anthropic's Messages API."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import anthropic

from heal.models.tools import parsed
from heal.models.vocabulary import PATIENCE, Call, Ending, Fault, Picture, Reply, Request, Result, Turn, Usage
from timeless.errors import UnusableInput

DEFAULT_MODEL = "claude-opus-5-6"
_ENDINGS = {
    "max_tokens": Ending.OUTPUT_LIMIT,
    "model_context_window_exceeded": Ending.CONTEXT_FULL,
    "refusal": Ending.REFUSAL,
}
_TEXTS = {"text_delta": "text", "thinking_delta": "thinking", "signature_delta": "signature"}
_INPUTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def _blocks(turn: Turn) -> list[Any]:
    if isinstance(turn, Result):
        return [{"type": "tool_result", "tool_use_id": turn.call, "content": turn.text, "is_error": turn.failed}]
    if isinstance(turn, Picture):
        return [{"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": turn.png}}]
    return turn.native if isinstance(turn, Reply) else [{"type": "text", "text": turn}]


def _messages(turns: Sequence[Turn]) -> list[Any]:
    """The results of one reply's calls must share a message, and no message may be empty."""
    sides = itertools.groupby(filter(_blocks, turns), lambda turn: "assistant" if isinstance(turn, Reply) else "user")
    return [{"role": role, "content": [block for turn in side for block in _blocks(turn)]} for role, side in sides]


def _read(events: Iterable[Any], usage: Usage) -> Reply:
    """The SDK's own accumulator completes arguments that were cut short, and raises on malformed ones."""
    blocks: dict[int, dict[str, Any]] = {}
    arguments: dict[int, str] = defaultdict(str)
    inputs: dict[str, int] = {}
    reason = None
    for event in events:
        if event.type == "content_block_start":
            blocks[event.index] = event.content_block.to_dict()
        elif event.type == "content_block_delta" and event.delta.type == "input_json_delta":
            arguments[event.index] += event.delta.partial_json
            usage.characters += len(event.delta.partial_json)
        elif event.type == "content_block_delta" and (field := _TEXTS.get(event.delta.type)):
            blocks[event.index][field] = blocks[event.index].get(field, "") + getattr(event.delta, field)
            usage.characters += len(getattr(event.delta, field))
        elif event.type in ("message_start", "message_delta"):
            counts = (event.message if event.type == "message_start" else event).usage
            inputs |= {name: count for name in _INPUTS if (count := getattr(counts, name, None))}
            usage.input = sum(inputs.values())
            if event.type == "message_delta":
                reason, usage.output = event.delta.stop_reason, getattr(counts, "output_tokens", None) or 0
    if reason is None:
        raise Fault("the reply was cut short")
    calls = []
    for index, block in blocks.items():
        if block["type"] == "tool_use":
            calls.append(Call(block["id"], block["name"], arguments[index]))
            block["input"] = parsed(arguments[index]) or {}
    native = [block for block in blocks.values() if block["type"] != "text" or block["text"].strip()]
    text = "".join(block["text"] for block in native if block["type"] == "text")
    return Reply(_ENDINGS.get(reason, Ending.WHOLE), text, calls, native)


class Backend:
    def __init__(self, model: str | None, url: str | None, key: str | None) -> None:
        self._model = model or DEFAULT_MODEL
        try:
            self._client = client = anthropic.Anthropic(api_key=key, base_url=url, max_retries=0, timeout=PATIENCE)
        except anthropic.AnthropicError as error:
            raise UnusableInput(f"anthropic's credentials can't be used: {Fault(str(error))}") from None
        if not (client.api_key or client.auth_token or client.credentials):
            raise UnusableInput("anthropic needs a key: set ANTHROPIC_API_KEY")

    def reply(self, request: Request, usage: Usage) -> Reply:
        try:
            with self._client.messages.create(
                model=self._model,
                system=request.system,
                messages=_messages(request.turns),
                tools=[
                    {"name": tool.name, "description": tool.description, "input_schema": tool.schema}
                    for tool in request.tools
                ]
                or anthropic.omit,
                max_tokens=request.max_output,
                cache_control={"type": "ephemeral"},  # each request repeats all of the last one
                stream=True,
            ) as events:
                usage.began = True
                return _read(request.watched(events), usage)
        except anthropic.APIStatusError as error:
            status = error.status_code if error.status_code >= 300 else 0  # an error event comes in a 200
            code = error.error_code or error.type or ""
            raise Fault(error.api_message or error.message, status, code, error.response.headers) from None
        except anthropic.APIError as error:
            raise Fault(error.message) from None
        except anthropic.AnthropicError as error:  # a profile's token could not be had
            raise Fault(str(error), 401) from None
