"""The walk through a whole flight."""

from typing import Any

from timeless.flights import model
from timeless.flights.model import Event, Failure, Flight, Request, Response
from timeless.flights.values import Instance
from timeless.redaction.names import Kind
from timeless.redaction.walk.caches import CacheWalk
from timeless.redaction.walk.http import HttpWalk
from timeless.redaction.walk.queries import QueryWalk
from timeless.redaction.walk.values import Side

# Besides statements and requests, these sources ask only in our own terms, such as a stream's number.
_BOOKKEEPING = frozenset({model.DATABASE, model.HTTP, model.CLOCK, model.MARK, model.WAIT, model.SERVER})
_EMPTY = {(model.DATABASE, "commit"), (model.DATABASE, "rollback"), (model.HTTP, "read"), (model.CLOCK, "time")}
_PROTOCOL = frozenset(
    """asgi http_version scheme server SERVER_PORT SERVER_PROTOCOL REMOTE_PORT wsgi.url_scheme wsgi.input_terminated
    module function block""".split()
)


class Walk(HttpWalk, QueryWalk, CacheWalk):
    def failure(self, failure: Failure | None, kind: Kind | None = None) -> Failure | None:
        return failure and failure._replace(
            message=self.text(failure.message),
            args=self.value(failure.args),
            state={name: self.value(value, "", kind) for name, value in failure.state.items()},
            cause=self.failure(failure.cause),
        )

    def operands(self, event: Event) -> dict[str, Any]:
        self.side = Side.OPERAND
        return {
            name: self.value(value, name, Kind.PASSWORD if name == "password" else Kind.OPERAND)
            for name, value in event.ask["secrets"].items()
        }

    def _ask(self, event: Event) -> Any:
        ask = event.ask
        self.side, self.place = Side.MADE, f"call of {event.call}"
        if type(ask) is not dict:
            return ask if event.source in _BOOKKEEPING else self.value(ask)
        if event.source == model.DATABASE and "sql" in ask:
            self.place = "query"
            return self.statement(ask, event.call == "executemany")
        if event.source == model.HTTP and "path" in ask:
            self.side, self.place = Side.SENT, "outbound URL"
            path, query = self.text(ask["path"]), self.form(ask["query"])
            headers, body = self.message(ask["headers"], ask["body"], "outbound request", ask["path"])
            url = {"origin": self.text(ask["origin"]), "path": path, "query": query}
            return ask | url | {"headers": [*map(list, headers)], "body": body}
        if event.source == model.CACHE:
            self.place = "cache command"
            return ask | {"arguments": self.arguments(event.call, ask["arguments"])}
        if event.source == model.KEY:
            plain = self.fields({name: value for name, value in ask.items() if name != "secrets"})
            return {"secrets": self.operands(event)} | plain
        return ask if event.source in _BOOKKEEPING else self.fields(ask)

    def _answer(self, event: Event) -> Any:
        answer = event.answer
        self.side, self.place = Side.GIVEN, f"result of {event.call}"
        if event.source == model.DATABASE and type(answer) is dict and type(event.ask) is dict:
            self.place = "row"
            return self.rows(answer, event.ask["sql"]) if "rows" in answer else answer
        if event.source == model.HTTP:
            if type(answer) is not dict:
                return answer
            parent = event.ask["path"] if type(event.ask) is dict else ""
            headers, body = self.message(answer["headers"], answer["body"], "outbound reply", parent)
            return answer | {"headers": [*map(list, headers)], "body": body}
        if event.source == model.KEY:
            is_payload = type(event.ask) is dict and event.ask.get("reveals")
            is_secret = type(answer) in (str, bytes, tuple) and not is_payload
            is_notice = type(answer) is bytes and answer.startswith(b'[["__json_message"')  # Django's flashes
            return self.value(answer, "", Kind.SECRET if is_secret else Kind.PROSE if is_notice else None)
        if event.source == model.CACHE and type(event.ask) is dict:
            self.place = "cache value"
            return self.reply(event.call, event.ask["arguments"], answer)
        if event.source == model.MARK:
            self.side, self.place = Side.MARKED, "call of sensitive"
            return self.value(answer, "", Kind.MARKED)
        if event.source in model.READS or event.source == model.SERVER:
            return answer
        name = event.call.rpartition(".")[2]
        # `load_user` gives a user and not a name, so only a bare value takes its kind from the function.
        return self.value(answer, name, None if type(answer) in (dict, Instance) else self.rules.kind(name))

    def event(self, event: Event) -> Event:
        if event.error is None and (event.source, event.call) in _EMPTY:
            return event
        ask, answer = self._ask(event), self._answer(event)
        self.side, self.place = Side.GIVEN, f"error of {event.call}"
        if event.source in (model.DATABASE, model.HTTP) and type(answer) is dict and "error" in answer:
            answer = answer | {"error": [*answer["error"][:2], *self.value(answer["error"][2:])]}
        # A bad signature's exception holds the token's payload, which may be compressed.
        error = self.failure(event.error, Kind.SECRET if event.source == model.KEY else None)
        return Event(*event[:3], ask, answer, error, *event[6:])

    def _told(self, request: Request, path: str) -> dict[str, Any]:
        """What the server said of the connection, or a job's inputs."""
        told = dict(request.server)
        for name in told.keys() - _PROTOCOL:
            if name == "raw_path" and told[name] == request.path.encode(errors="replace"):
                told[name] = path.encode(errors="replace")
            elif name == "client" and type(told[name]) is tuple:
                told[name] = (*map(self.value, told[name][:1]), *told[name][1:])
            elif told[name]:
                told[name] = self.value(told[name])
        return told

    def flight(self, flight: Flight) -> Flight:
        request, response = flight.request, flight.response
        self.side, self.place = Side.GIVEN, "URL"
        path, query = self.text(request.path), self.form(request.query, request.path)
        self.place = "connection"
        told = self._told(request, path)
        headers, body = self.message(request.headers, request.body, "request", request.path)
        request = Request(*request[:2], path, query, headers, body, request.chunks, request.whole, told)
        events = tuple(map(self.event, flight.events))
        self.side = Side.MADE
        headers, body = self.message(response.headers, response.body, "response")
        self.place = "exception"
        response = Response(response.status, headers, body, response.whole)
        return Flight(*flight[:7], request, response, self.failure(flight.exception), events, *flight[11:])
