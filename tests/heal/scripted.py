"""A model provider on loopback that answers from a script, in Anthropic's and OpenAI's wire formats.

    with Scripted(Error(429), Cut(call("read_file", path="main.py")), call("replace", ...), text("Done.")) as server:
        subprocess.run(command, env=clean_environment(**server.environment("openai")))
    assert "refused" in server.told(-1)

Each request takes the next step, and one past the end gets a 400. A round of the fixer ends at a `text`. `requests`
keeps each request's path and JSON body. With `responses=False` the server lacks OpenAI's Responses API. A whole reply
reports INPUT and OUTPUT tokens.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import NamedTuple

INPUT, OUTPUT = 1000, 50
KEY = "dummy-key-for-a-scripted-server"


class Reply(NamedTuple):
    text: str = ""
    calls: tuple = ()  # pairs of a tool's name and its arguments, as text
    ending: str = "whole"  # or "limit", or "refusal"
    thought: str = ""  # opaque reasoning, which must come back


class Cut(NamedTuple):
    """All of a reply's content, and then no end. `how`: "quietly", "mid-event", "dropped" or "overloaded"."""

    reply: Reply
    how: str = "quietly"


class Error(NamedTuple):
    status: int
    retry_after: object = 0  # None sends no header
    code: str = ""  # the message; "quota" also gets the provider's code for that


def text(words):
    return Reply(words)


def call(tool, /, **arguments):
    return Reply(calls=((tool, json.dumps(arguments)),))


def _halves(whole):
    return whole[: len(whole) // 2], whole[len(whole) // 2 :]


def _messages(reply, serial):
    """Like the next two, gives the events with a reply's content, and then those that end it."""
    usage = {"input_tokens": INPUT - 400, "cache_read_input_tokens": 400, "output_tokens": 1}
    events = [{"type": "message_start", "message": {"id": f"msg_{serial}", "content": [], "usage": usage}}]
    blocks = []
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


def _responses(reply, serial):
    items = [{"type": "reasoning", "summary": [], "encrypted_content": reply.thought}] if reply.thought else []
    if reply.text:
        kind, field = ("refusal", "refusal") if reply.ending == "refusal" else ("output_text", "text")
        items.append({"type": "message", "role": "assistant", "content": [{"type": kind, field: reply.text}]})
    events = [{"type": "response.created", "response": {"id": f"resp_{serial}", "status": "in_progress"}}]
    for index, (name, arguments) in enumerate(reply.calls):
        events += ({"type": "response.function_call_arguments.delta", "delta": half} for half in _halves(arguments))
        items.append(
            {"type": "function_call", "call_id": f"call_{serial}_{index}", "name": name, "arguments": arguments}
        )
    events += ({"type": "response.output_item.done", "item": item} for item in items)
    response = {"status": "completed", "output": items, "usage": {"input_tokens": INPUT, "output_tokens": OUTPUT}}
    if reply.ending == "limit":
        response |= {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    return events, [{"type": f"response.{response['status']}", "response": response}]


def _chat(reply, serial):
    deltas = [{"refusal" if reply.ending == "refusal" else "content": half} for half in _halves(reply.text)]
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


def _event(data):
    name = f"event: {data['type']}\n" if type(data) is dict and "type" in data else ""
    return f"{name}data: {data if type(data) is str else json.dumps(data)}\n\n"


class _Handler(BaseHTTPRequestHandler):
    def _send(self, status, media, body, headers=(), missing=0):
        self.send_response(status)
        for name, value in [("content-type", media), ("content-length", len(body.encode()) + missing), *headers]:
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body.encode())

    def _error(self, message, code=""):
        if self.path == "/v1/messages":
            details = {"details": {"error_code": "enforced_spend_limit_reached"}} if code == "quota" else {}
            return {"type": "error", "error": {"type": "api_error", "message": message, **details}}
        return {"error": {"message": message, "code": "insufficient_quota" if code == "quota" else None}}

    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["content-length"])))
        if self.path not in _FORMATS or (self.path == "/v1/responses" and not server.responses):
            return self._send(404, "text/plain", "Not Found")
        server.requests.append((self.path, body))
        step = server.steps.pop(0) if server.steps else Error(400, code="the script has ended")
        if isinstance(step, Error):
            error = self._error(f"{step.code or 'scripted'}{f' {KEY}' * (step.status == 401)}", step.code)
            headers = [] if step.retry_after is None else [("retry-after", step.retry_after)]
            return self._send(step.status, "application/json", json.dumps(error), headers)
        reply, how = step if isinstance(step, Cut) else (step, "")
        content, end = ("".join(map(_event, part)) for part in _FORMATS[self.path](reply, len(server.requests)))
        ends = {"": end, "mid-event": end[: end.index("{") + 9] + "\n\n", "overloaded": _event(self._error("busy"))}
        return self._send(200, "text/event-stream", content + ends.get(how, ""), missing=how == "dropped")

    def log_message(self, *args):
        pass


class Scripted(HTTPServer):
    def __init__(self, *steps, responses=True):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.steps, self.responses, self.requests = list(steps), responses, []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def environment(self, provider):
        url = f"http://127.0.0.1:{self.server_port}{'/v1' * (provider == 'openai')}"
        return {f"{provider.upper()}_API_KEY": KEY, f"{provider.upper()}_BASE_URL": url}

    def told(self, index):
        """The text of what is new in a request: the last message, or the last tool's result."""
        body = self.requests[index][1]
        last = (body.get("messages") or body["input"])[-1]
        last = last["content"][-1] if type(last.get("content")) is list else last
        return last.get("text") or last.get("content") or last["output"]
