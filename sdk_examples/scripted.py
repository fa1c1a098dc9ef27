"""A model provider on loopback that answers from a script, in Anthropic's and OpenAI's wire formats."""

import json
import threading
from collections.abc import Iterable
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any, NamedTuple, Self

INPUT, OUTPUT = 1000, 50  # the tokens that each reply reports
KEY = "dummy-key-for-a-scripted-server"
Events = tuple[list[Any], list[Any]]  # those with a reply's content, and those that end it


class Reply(NamedTuple):
    text: str = ""
    calls: tuple[tuple[str, str], ...] = ()  # a tool's name, and its arguments as text
    ending: str = "whole"  # or "limit", or "refusal"
    thought: str = ""  # opaque reasoning, which must come back


def text(words: str) -> Reply:
    return Reply(words)


def call(tool: str, /, **arguments: Any) -> Reply:
    return Reply(calls=((tool, json.dumps(arguments)),))


def _halves(whole: str) -> tuple[str, str]:
    return whole[: len(whole) // 2], whole[len(whole) // 2 :]


def _messages(reply: Reply, serial: int) -> Events:
    usage = {"input_tokens": INPUT - 400, "cache_read_input_tokens": 400, "output_tokens": 1}
    events: list[Any] = [{"type": "message_start", "message": {"id": f"msg_{serial}", "content": [], "usage": usage}}]
    blocks: list[tuple[dict[str, Any], str, str, str]] = []
    if reply.thought:
        blocks.append(({"type": "thinking", "thinking": ""}, "signature_delta", "signature", reply.thought))
    blocks.append(({"type": "text", "text": ""}, "text_delta", "text", reply.text))
    for index, (name, arguments) in enumerate(reply.calls):
        block = {"type": "tool_use", "id": f"call_{serial}_{index}", "name": name, "input": {}}
        blocks.append((block, "input_json_delta", "partial_json", arguments))
    for index, (block, kind, field, whole) in enumerate(blocks):
        deltas = ({"type": kind, field: half} for half in _halves(whole))
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events += ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        events.append({"type": "content_block_stop", "index": index})
    reasons = {"whole": "tool_use" if reply.calls else "end_turn", "limit": "max_tokens", "refusal": "refusal"}
    end = {"type": "message_delta", "delta": {"stop_reason": reasons[reply.ending]}, "usage": {"output_tokens": OUTPUT}}
    return events, [end, {"type": "message_stop"}]


def _responses(reply: Reply, serial: int) -> Events:
    items: list[Any] = (
        [{"type": "reasoning", "summary": [], "encrypted_content": reply.thought}] if reply.thought else []
    )
    if reply.text:
        kind, field = ("refusal", "refusal") if reply.ending == "refusal" else ("output_text", "text")
        items.append({"type": "message", "role": "assistant", "content": [{"type": kind, field: reply.text}]})
    events: list[Any] = [{"type": "response.created", "response": {"id": f"resp_{serial}", "status": "in_progress"}}]
    for index, (name, arguments) in enumerate(reply.calls):
        events += ({"type": "response.function_call_arguments.delta", "delta": half} for half in _halves(arguments))
        items.append(
            {"type": "function_call", "call_id": f"call_{serial}_{index}", "name": name, "arguments": arguments}
        )
    events += ({"type": "response.output_item.done", "item": item} for item in items)
    response: dict[str, Any] = {
        "id": f"resp_{serial}",
        "status": "completed",
        "output": items,
        "usage": {"input_tokens": INPUT, "output_tokens": OUTPUT, "total_tokens": INPUT + OUTPUT},
    }
    if reply.ending == "limit":
        response |= {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    return events, [{"type": f"response.{response['status']}", "response": response}]


def _chat(reply: Reply, serial: int) -> Events:
    deltas: list[Any] = [{"refusal" if reply.ending == "refusal" else "content": half} for half in _halves(reply.text)]
    for index, (name, arguments) in enumerate(reply.calls):
        deltas.append({"tool_calls": [{"index": index, "id": f"call_{serial}_{index}", "function": {"name": name}}]})
        deltas += ({"tool_calls": [{"index": index, "function": {"arguments": half}}]} for half in _halves(arguments))
    reason = "length" if reply.ending == "limit" else "tool_calls" if reply.calls else "stop"
    return [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas], [
        {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]},
        {"choices": [], "usage": {"prompt_tokens": INPUT, "completion_tokens": OUTPUT}},
        "[DONE]",
    ]


_FORMATS = {"/v1/messages": _messages, "/v1/responses": _responses, "/v1/chat/completions": _chat}


def event(data: Any) -> str:
    name = f"event: {data['type']}\n" if type(data) is dict and "type" in data else ""
    return f"{name}data: {data if type(data) is str else json.dumps(data)}\n\n"


class Handler(BaseHTTPRequestHandler):
    server: "Provider"

    def send(
        self, status: int, media: str, body: str, headers: Iterable[tuple[str, Any]] = (), missing: int = 0
    ) -> None:
        self.send_response(status)
        for name, value in [("content-type", media), ("content-length", len(body.encode()) + missing), *headers]:
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body.encode())

    def stream(self, reply: Reply) -> list[str]:
        return ["".join(map(event, part)) for part in _FORMATS[self.path](reply, len(self.server.requests))]

    def respond(self, body: Any) -> None:
        self.server.requests.append((self.path, body))
        if self.server.steps:
            self.send(200, "text/event-stream", "".join(self.stream(self.server.steps.pop(0))))
        else:
            self.send(400, "text/plain", "the script has ended")

    def do_POST(self) -> None:
        body, self.path = json.loads(self.rfile.read(int(self.headers["content-length"]))), self.path.partition("?")[0]
        self.respond(body) if self.path in _FORMATS else self.send(404, "text/plain", "Not Found")

    def log_message(self, format: str, *args: Any) -> None:
        pass


class Provider(HTTPServer):
    """Each request takes the next step. `requests` keeps each one's path and body."""

    handler = Handler

    def __init__(self, *steps: Any) -> None:
        super().__init__(("127.0.0.1", 0), self.handler)
        self.steps, self.requests = list(steps), list[tuple[str, Any]]()

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        self.shutdown()
        self.server_close()

    def environment(self, provider: str) -> dict[str, str]:
        url = f"http://127.0.0.1:{self.server_port}{'/v1' * (provider == 'openai')}"
        return {f"{provider.upper()}_API_KEY": KEY, f"{provider.upper()}_BASE_URL": url}
