"""The scripted provider, with the faults of a real one.

    with Scripted(Error(429), Cut(call("read_file", path="main.py")), call("replace", ...), text("Done.")) as server:
        subprocess.run(command, env=clean_environment(**server.environment("openai")))
    assert "refused" in server.told(-1)

A request past the end gets a 400. A round of the fixer ends at a `text`. With `responses=False` the server lacks
OpenAI's Responses API.
"""

import json
from typing import NamedTuple

from sdk_examples.scripted import KEY, Handler, Provider, Reply, event


class Cut(NamedTuple):
    """All of a reply's content, and then no end. `how`: "quietly", "mid-event", "dropped" or "overloaded"."""

    reply: Reply
    how: str = "quietly"


class Error(NamedTuple):
    status: int
    retry_after: object = 0  # None sends no header
    code: str = ""  # the message; "quota" also gets the provider's code for that


class _Faulty(Handler):
    def _error(self, message, code=""):
        if self.path == "/v1/messages":
            details = {"details": {"error_code": "enforced_spend_limit_reached"}} if code == "quota" else {}
            return {"type": "error", "error": {"type": "api_error", "message": message, **details}}
        return {"error": {"message": message, "code": "insufficient_quota" if code == "quota" else None}}

    def respond(self, body):
        if self.path == "/v1/responses" and not self.server.responses:
            return self.send(404, "text/plain", "Not Found")
        self.server.requests.append((self.path, body))
        if isinstance(step := self.server.step(body), Error):
            error = self._error(f"{step.code or 'scripted'}{f' {KEY}' * (step.status == 401)}", step.code)
            headers = [] if step.retry_after is None else [("retry-after", step.retry_after)]
            return self.send(step.status, "application/json", json.dumps(error), headers)
        reply, how = step if isinstance(step, Cut) else (step, "")
        content, end = self.stream(reply)
        ends = {"": end, "mid-event": end[: end.index("{") + 9] + "\n\n", "overloaded": event(self._error("busy"))}
        return self.send(200, "text/event-stream", content + ends.get(how, ""), missing=how == "dropped")


class Scripted(Provider):
    handler = _Faulty

    def __init__(self, *steps, responses=True):
        super().__init__(*steps)
        self.responses = responses

    def step(self, body):
        return self.steps.pop(0) if self.steps else Error(400, code="the script has ended")

    def told(self, index):
        """The text of what is new in a request: the last message, or the last tool's result."""
        body = self.requests[index][1]
        last = (body.get("messages") or body["input"])[-1]
        last = last["content"][-1] if type(last.get("content")) is list else last
        return last.get("text") or last.get("content") or last["output"]
