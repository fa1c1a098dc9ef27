"""OpenAI's Responses API, and chat completions for the compatible servers that have only those."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import openai

from heal.models.tools import Tool, parsed
from heal.models.vocabulary import PATIENCE, Call, Ending, Fault, Picture, Reply, Request, Result, Turn, Usage
from timeless.errors import UnusableInput

DEFAULT_MODEL = "gpt-6.2-sol"
_NO_SUCH_ENDPOINT = (404, 405, 501)
_PASSING = ("server_error", "rate_limit_exceeded", "")  # the codes of a failed response that is worth a retry
_CHAT_ENDINGS = {"length": Ending.OUTPUT_LIMIT, "content_filter": Ending.REFUSAL}


def _function(tool: Tool) -> Any:
    return {"name": tool.name, "description": tool.description, "parameters": tool.schema}


def _items(turn: Turn, chat: bool) -> list[Any]:
    if isinstance(turn, Result) and chat:
        return [{"role": "tool", "tool_call_id": turn.call, "content": turn.text}]
    if isinstance(turn, Result):
        return [{"type": "function_call_output", "call_id": turn.call, "output": turn.text}]
    if isinstance(turn, Picture):
        url = f"data:image/png;base64,{turn.png}"
        in_chat = {"type": "image_url", "image_url": {"url": url}}
        part = in_chat if chat else {"type": "input_image", "image_url": url, "detail": "auto"}
        return [{"role": "user", "content": [part]}]
    return turn.native if isinstance(turn, Reply) else [{"role": "user", "content": turn}]


def _echoed(arguments: str) -> str:
    """Some servers parse the history, and would refuse every later request over one malformed call."""
    return arguments if parsed(arguments) else "{}"


def _failed(error: Any) -> Fault:
    code = getattr(error, "code", None) or ""
    return Fault(getattr(error, "message", None) or "the response failed", 0 if code in _PASSING else 400, code)


def _from_response(response: Any, items: list[dict[str, Any]]) -> Reply:
    parts = [part for item in items if item["type"] == "message" for part in item["content"]]
    reason = getattr(response.incomplete_details, "reason", None)
    ending = Ending.OUTPUT_LIMIT if response.status == "incomplete" else Ending.WHOLE
    if reason == "content_filter" or any(part["type"] == "refusal" for part in parts):
        ending = Ending.REFUSAL
    calls = []
    for item in items:
        if item["type"] == "function_call":
            calls.append(Call(item["call_id"], item["name"], item["arguments"]))
            item["arguments"] = _echoed(item["arguments"])
    return Reply(ending, "".join(part.get("text") or part.get("refusal") or "" for part in parts), calls, items)


def _read_response(events: Iterable[Any], usage: Usage) -> Reply:
    items = []
    for event in events:
        if isinstance(delta := getattr(event, "delta", None), str):
            usage.characters += len(delta)
        elif event.type == "response.output_item.done":
            items.append(event.item)
        elif event.type == "error":
            raise _failed(event)
        elif event.type in ("response.completed", "response.incomplete", "response.failed"):
            response = event.response
            if response.usage:
                usage.input, usage.output = response.usage.input_tokens or 0, response.usage.output_tokens or 0
            if event.type == "response.failed":
                raise _failed(response.error)
            return _from_response(response, [item.to_dict() for item in items or response.output or ()])
    raise Fault("the reply was cut short")


def _read_chat(chunks: Iterable[Any], usage: Usage) -> Reply:
    text, refusal, reason = "", "", None
    parts: dict[int, Call] = defaultdict(lambda: Call("", "", ""))
    for chunk in chunks:
        if chunk.usage:
            usage.input, usage.output = chunk.usage.prompt_tokens or 0, chunk.usage.completion_tokens or 0
        for choice in chunk.choices or ():
            reason = choice.finish_reason or reason
            text += getattr(choice.delta, "content", None) or ""
            refusal += getattr(choice.delta, "refusal", None) or ""
            for part in getattr(choice.delta, "tool_calls", None) or ():
                name, more = (getattr(part.function, field, None) or "" for field in ("name", "arguments"))
                old = parts[part.index]
                parts[part.index] = Call(old.id or part.id or "", old.tool or name, old.arguments + more)
        usage.characters = len(text) + sum(len(call.arguments) for call in parts.values())
    if reason is None:
        raise Fault("the reply was cut short")
    calls = list(parts.values())
    echoed = [
        {"id": call.id, "type": "function", "function": {"name": call.tool, "arguments": _echoed(call.arguments)}}
        for call in calls
    ]
    native = {"role": "assistant", "content": text, **({"tool_calls": echoed} if calls else {})}
    ending = Ending.REFUSAL if refusal else _CHAT_ENDINGS.get(reason, Ending.WHOLE)
    return Reply(ending, refusal or text, calls, [native] if text or calls else [])


class Backend:
    def __init__(self, model: str | None, url: str | None, key: str | None) -> None:
        self._model, self._has_responses = model or DEFAULT_MODEL, True
        try:
            self._client = openai.OpenAI(api_key=key, base_url=url, max_retries=0, timeout=PATIENCE)
            has_key = bool(self._client.api_key)
        except openai.OpenAIError:
            has_key = False
        if not has_key:
            raise UnusableInput("openai needs a key: set OPENAI_API_KEY, to any text if the server checks none")

    def _respond(self, request: Request, usage: Usage) -> Reply:
        with self._client.responses.create(
            model=self._model,
            instructions=request.system,
            input=[item for turn in request.turns for item in _items(turn, chat=False)],
            tools=[_function(tool) | {"type": "function", "strict": False} for tool in request.tools] or openai.omit,
            max_output_tokens=request.max_output,
            store=False,  # the conversation holds the user's code, and data from production
            stream=True,
        ) as events:
            usage.began = True
            return _read_response(request.watched(events), usage)

    def _chat(self, request: Request, usage: Usage) -> Reply:
        history = [item for turn in request.turns for item in _items(turn, chat=True)]
        with self._client.chat.completions.create(
            model=self._model,
            messages=[{"role": "system", "content": request.system}, *history],
            tools=[{"type": "function", "function": _function(tool)} for tool in request.tools] or openai.omit,
            max_completion_tokens=request.max_output,
            stream_options={"include_usage": True},
            stream=True,
        ) as chunks:
            usage.began = True
            return _read_chat(request.watched(chunks), usage)

    def _send(self, request: Request, usage: Usage) -> Reply:
        if self._has_responses:
            try:
                return self._respond(request, usage)
            except openai.APIStatusError as error:
                has_replied = any(isinstance(turn, Reply) for turn in request.turns)
                if has_replied or error.status_code not in _NO_SUCH_ENDPOINT or error.code == "model_not_found":
                    raise
            self._has_responses = False
        return self._chat(request, usage)

    def reply(self, request: Request, usage: Usage) -> Reply:
        try:
            return self._send(request, usage)
        except openai.APIStatusError as error:
            message = str(error.body.get("message", error.message)) if type(error.body) is dict else error.message
            raise Fault(message, error.status_code, error.code or error.type or "", error.response.headers) from None
        except openai.APIError as error:
            raise Fault(error.message, code=error.code or "") from None
