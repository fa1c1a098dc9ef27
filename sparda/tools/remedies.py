"""Turns failed calls into antibodies. A remedy names fields, and never holds a value."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from sparda import documents
from sparda.tools import catalog, memory
from sparda.tools.catalog import Call, Tool
from sparda.tools.client import HEADER
from sparda.tools.memory import Antibody, Memory
from timeless.errors import UnusableInput

_USUAL = {
    401: f"It needs a valid credential, which the user gives in {HEADER}AUTHORIZATION or {HEADER}COOKIE.",
    403: "This credential has no right to it. Other arguments may name something that is its own.",
    404: "Take the id from another tool's output: sparda_grammar says from which.",
    409: "Something with these values exists already. Read it, or choose others.",
    429: "Wait before the next call.",
    400: "Correct the arguments as the response says.",
    500: "The fault is the app's, so don't repeat the call. timeless_flights lists the failure if it was recorded.",
}


class Remedies:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._failed: dict[str, tuple[Call, int]] = {}  # each tool's last call, if that failed

    def keep(self, tool: Tool, status: int, remedy: str, is_learned: bool, secrets: Iterable[str] = ()) -> Memory:
        new = Antibody(route=tool.endpoint.label, status=status, remedy=remedy, is_learned=is_learned)
        known = memory.load(self._root)
        both = memory.merged(known, Memory(version=documents.VERSION, antibodies=[new]), secrets=secrets)
        if both != known:
            memory.save(self._root, both)
        return both

    def after(self, call: Call, status: int) -> str:
        """Gives the remedy for a failure. A memory that can't be used costs only that."""
        tool, earlier = call.tool, self._failed.pop(call.tool.name, None)
        with suppress(UnusableInput):
            if 400 <= status < 600:
                self._failed[tool.name] = call, status
                usual = _USUAL.get(status) or _USUAL[status // 100 * 100]
                found = self.keep(tool, status, usual, False).antibody(tool.endpoint.key, status)
                return found.remedy if found else usual
            if earlier and status < 300:
                self._learn(call, *earlier)
        return ""

    def _learn(self, call: Call, failed: Call, status: int) -> None:
        old, new = (dict(catalog.leaves(each.arguments)) for each in (failed, call))
        changed = [name for name, _ in catalog.fields(call.tool.schema) if old.get(name) != new.get(name)]
        known = memory.load(self._root).antibody(call.tool.endpoint.key, status)
        if known and not known.is_learned and 0 < len(changed) <= 3:
            told = (
                f"{name} was {'given' if name not in old else 'changed' if name in new else 'left out'}"
                for name in changed
            )
            self.keep(call.tool, status, f"It worked once {' and '.join(told)}. {known.remedy}", True)
