"""Makes what a replay did fit to be stored: it holds this machine's settings, and a flight must not."""

from timeless.flights import container, model
from timeless.flights.model import Event, Flight
from timeless.redaction.configuration import CONFIGURED
from timeless.replay import aliases
from timeless.replay.results import scrubbed
from timeless.replay.runner import Run


def _without_key(event: Event) -> Event:
    if event.source != model.KEY or type(event.ask) is not dict or "key" not in event.ask["secrets"]:
        return event
    return event._replace(ask=event.ask | {"secrets": event.ask["secrets"] | {"key": CONFIGURED}})


def replayed(run: Run) -> Flight:
    """A flight of the code that was replayed. What the recording answered stays as it was recorded."""
    assert run.replayed
    original, known = container.load(run.task.file), run.facts["secrets"] | run.facts["personal"]
    pairs = [(known[name], stand_in) for name, stand_in in original.redaction.settings.items() if name in known]
    flight, secrets = aliases.applied(run.replayed, pairs), run.facts["secrets"].values()
    recorded = dict(enumerate(run.facts["recorded"]))
    events = [
        _without_key(event._replace(ask=scrubbed(event.ask, secrets)))
        if (index := recorded.get(at)) is None
        else original.events[index]._replace(lane=event.lane, site=event.site)
        for at, event in enumerate(flight.events)
    ]
    crash = flight.exception
    return original._replace(
        events=tuple(events),
        response=model.Response(*scrubbed(tuple(flight.response), secrets)),
        exception=crash and crash._replace(message=scrubbed(crash.message, secrets)),
        redaction=original.redaction._replace(masks=tuple(dict.fromkeys((*original.redaction.masks, CONFIGURED)))),
    )
