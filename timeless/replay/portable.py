"""Makes what a replay did fit to be stored: it holds this machine's settings, and a flight must not."""

from timeless.flights import container, model
from timeless.flights.model import Event, Flight, Response
from timeless.redaction import encodings
from timeless.redaction.configuration import CONFIGURED
from timeless.replay import aliases
from timeless.replay.matching import Matcher
from timeless.replay.results import scrubbed
from timeless.replay.runner import Run

# Redaction's walk finds a secret under any escape, and would escape the brackets of CONFIGURED. It leaves a word alone.
_PLACEHOLDER = "qzxplaceholderforsecretxzq"


def _without_key(event: Event) -> Event:
    if event.source != model.KEY or type(event.ask) is not dict or "key" not in event.ask["secrets"]:
        return event
    return event._replace(ask=event.ask | {"secrets": event.ask["secrets"] | {"key": CONFIGURED}})


def _response(response: Response, hidden: list[str]) -> Response:
    headers, body = scrubbed(response.headers, hidden), response.body
    stream = encodings.inflated(body) if isinstance(body, bytes) and model.header(headers, "content-encoding") else None
    contents = stream[0] if stream else body
    if (clean := scrubbed(contents, hidden)) != contents:
        body = encodings.deflated(clean, *stream[1:]) if stream else clean
        # Another machine's secret has another length.
        headers = tuple((name, CONFIGURED if name.lower() == "content-length" else value) for name, value in headers)
    return response._replace(headers=headers, body=body)


def replayed(run: Run) -> Flight:
    """A flight of the code that was replayed. What the recording answered stays as it was recorded."""
    assert run.replayed
    original, known = container.load(run.task.file), run.facts["secrets"] | run.facts["personal"]
    settings, matcher = original.redaction.settings, Matcher(original)
    # Where a machine has no value of its own, the app was given the flight's stand-in.
    secrets = [
        value
        for value in run.facts["secrets"].values()
        if value not in settings.values() and not matcher.is_from_flight(value, whole=True)
    ]
    pairs = [(known[name], stand_in) for name, stand_in in settings.items() if name in known]
    hidden = [_PLACEHOLDER, *secrets]
    # The last pair has the walk run even with no secrets, so that a binary body becomes a digest on every machine.
    flight = aliases.applied(run.replayed, [*pairs, *((each, _PLACEHOLDER) for each in (*secrets, _PLACEHOLDER * 2))])
    recorded = dict(enumerate(run.facts["recorded"]))
    events = [
        _without_key(event._replace(ask=scrubbed(event.ask, hidden)))
        if (index := recorded.get(at)) is None
        else original.events[index]._replace(lane=event.lane, site=event.site)
        for at, event in enumerate(flight.events)
    ]
    crash = flight.exception
    return original._replace(
        events=tuple(events),
        response=_response(flight.response, hidden),
        exception=crash and crash._replace(message=scrubbed(crash.message, hidden)),
        redaction=original.redaction._replace(masks=tuple(dict.fromkeys((*original.redaction.masks, CONFIGURED)))),
    )
