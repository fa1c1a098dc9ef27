"""Works out the changes that `init` and `remove` make."""

import secrets
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from sparda import documents, state, writing
from sparda.injection import marks, places
from sparda.project import Project
from sparda.tools import manifest, memory
from sparda.tools.backend import Backend
from sparda.tools.manifest import Entry, Manifest
from timeless.errors import UnusableInput


class Plan(NamedTuple):
    changes: dict[Path, bytes | None]
    notes: list[str]


def marked(found: Project) -> list[str]:
    sources = found.sources
    return [each for each in sources.digests if sources.is_product(each) and sources.found(each, marks.MARKED)]


def _without_router(found: Project) -> Plan:
    plan = Plan({}, [])
    for path in marked(found):
        if not marks.is_generated(data := writing.contents(file := found.root / path) or b""):
            plan.changes[file] = marks.removed(data, path)
        elif marks.is_edited(data):
            plan.notes.append(f"{path} was edited, and so is left as it is")
        else:
            plan.changes[file] = None
    return plan


def _entries(backend: Backend, notes: list[str]) -> dict[str, Entry]:
    for name in sorted(backend.settings.tools.keys() - backend.tools.keys()):
        notes.append(f"{name} is dropped, since its route is gone")
    for name, tool in backend.tools.items():
        if tool.entry.enabled and not tool.is_enabled:
            notes.append(f"{name} is turned off, since it now {tool.endpoint.writes}")
    if backend.unread and notes:  # a choice that is dropped now would be lost for a fault that will pass
        raise UnusableInput(f"{backend.why_unread}. Mend that first, or delete the tool by hand, or else {notes[0]}")
    if backend.unread:
        notes.append(f"a route that may call into this counts as a write: {backend.why_unread}")
    if unknown := len(backend.table.offered) - len(backend.callable):
        notes.append(f"{unknown} routes have no tool, since a part of their paths is known only at run time")
    return {
        name: replace(
            tool.entry, route=tool.endpoint.label, enabled=tool.is_enabled, writes=tool.writes, schema=tool.fingerprint
        )
        for name, tool in backend.every_tool.items()
    }


def _inject(backend: Backend, plan: Plan) -> places.Placement:
    root, entry = backend.root, backend.root / backend.settings.backend
    now = writing.contents(entry) if entry.is_file() else None
    bare = plan.changes.get(entry) or now or b""
    found = places.placement(backend.project.sources, backend.routes, bare)
    there = writing.contents(root / found.file)
    if there is not None and not marks.is_generated(there):
        raise places.Unplaceable(f"{found.file} exists, and isn't ours")
    if there is None or there.splitlines()[0].strip() != found.code.splitlines()[0]:
        plan.changes.update({root / found.file: found.code} if there is None or not marks.is_edited(there) else {})
    else:  # as it is, since a formatter or git may have had their way with it
        plan.changes.pop(root / found.file, None)
    if found.entry and now and now != bare:
        del plan.changes[entry]
    elif found.entry:
        plan.changes.update({root / state.BACKUPS / f"{backend.settings.backend}.orig": bare, entry: found.entry})
    return found


def setting_up(backend: Backend, may_inject: bool) -> tuple[Manifest, Plan]:
    root, plan = backend.root, _without_router(backend.project)
    settings = replace(backend.settings, router="", tools=_entries(backend, notes := list[str]()))
    plan.notes.extend(notes)
    own: dict[Path, bytes | None] = state.ignoring(root)
    try:
        if may_inject:
            settings.router = _inject(backend, plan).router
            own[root / state.SECRET] = writing.contents(root / state.SECRET) or secrets.token_hex(32).encode()
    except places.Unplaceable as why:
        plan.notes.append(f"no router is injected, since {why}. Calls go straight to the app's URL")
    if not (root / manifest.NAME).exists() or manifest.load(root) != settings:
        own[root / manifest.NAME] = documents.encoded(settings)
    known = memory.load(root)
    if (left := memory.about(known, backend.callable)) != known:
        own[root / state.MEMORY] = documents.encoded(left)
    return settings, plan._replace(changes=writing.needed(own | plan.changes))


def removal(found: Project) -> Plan:
    root, plan = found.root, _without_router(found)
    compiled = [each for file in plan.changes for each in file.parent.glob(f"__pycache__/{places.PYTHON_ROUTER}.*")]
    folder = root / state.FOLDER
    own = (
        []
        if folder.resolve() != root.resolve() / state.FOLDER
        else [each for each in folder.rglob("*") if not each.is_dir()]
    )
    plan.changes.update(dict.fromkeys((*compiled, *sorted(own), root / state.REPORT, root / manifest.NAME)))
    return plan._replace(changes=writing.needed(plan.changes))


def apply(root: Path, plan: Plan) -> None:
    writing.apply(plan.changes, root / state.FOLDER)
    for file in (each for each, data in plan.changes.items() if data is None):
        for folder in (each for each in file.parents if root in each.parents):
            with suppress(OSError):
                folder.rmdir()
