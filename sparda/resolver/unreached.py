"""Names the part of a handler that no path leads to."""

from sparda import facts
from sparda.facts import BlindSpot
from sparda.logic import TRUE
from sparda.resolver.machine import BLIND, Event, Machine
from sparda.summary import Block, Node

_LEAVING = ("return", "raise", "break", "continue")


def note(m: Machine, last: Node, rest: Block) -> None:
    """Few handlers have dead code, so it is more likely that a test before it was misread."""
    # Lowering puts the names that a block hid back, as of its first line.
    rest = tuple(each for each in rest if each[1] >= last[1] and (each[0] != "return" or each[2][0] != "const"))
    is_left = last[0] in _LEAVING or m.frame.breaks or m.frame.continues
    if rest and not is_left and (summary := m.frame.scope.module.summary) and m.language.notes_dead_code:
        spot = BlindSpot(facts.UNREACHED, "the rest of a handler", "", 0, summary.digest(rest), "no path leads to it")
        m.frame.line = rest[0][1]
        m.frame.events.append(Event(BLIND, TRUE, m.step, spot))


def is_a_switch(tested: Node) -> bool:
    """A test of a constant, a setting or the method may have one outcome on purpose, as a `default` case has."""
    if tested[0] in ("name", "attr"):
        return bool(tested[-1].isupper() or tested[-1] == "method" or tested[-1].startswith("%switch"))
    return tested[0] != "const" and any(is_a_switch(each) for each in tested if type(each) is tuple and each)
