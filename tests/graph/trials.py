"""Compiles apps that are held in memory, and applies edits to them."""

import hashlib
import re
import textwrap
import tomllib

from sparda import compiler, gate, sources
from sparda.cache import Cache


def files_of(folder):
    found = sources.in_folder(folder, Cache())
    return {path: found.read(path).decode() for path in found.digests}


def held(files, cache):
    contents = {
        path: text if isinstance(text, bytes) else textwrap.dedent(text).encode() for path, text in files.items()
    }
    digests = {path: hashlib.sha1(data).hexdigest() for path, data in contents.items()}
    return sources.Sources(digests, {digests[path]: data for path, data in contents.items()}, cache)


def compiled(files, cache=None, is_draft=False):
    return compiler.compiled(held(files, cache or Cache()), is_draft)


def graph(files, cache=None):
    return compiled(files, cache).graph()


def edits_in(file):
    return tomllib.loads(file.read_text())["edit"]


def edited(files, edit):
    files = dict(files)
    for change in edit["change"]:
        if change.get("delete"):
            del files[change["file"]]
        elif "old" in change:
            count = files[change["file"]].count(change["old"])
            assert count == 1 or (count and change.get("all")), f"{change['old']!r} occurs {count} times"
            files[change["file"]] = files[change["file"]].replace(change["old"], change["new"])
        else:
            files[change["file"]] = change["new"]
    return files


def renamed(files, names):
    """Each of these identifiers becomes a meaningless one."""
    pattern = re.compile(rf"\b({'|'.join(names)})\b")
    return {path: pattern.sub(lambda match: f"zq{names.index(match[0])}", text) for path, text in files.items()}


def judged(before, after, cache=None):
    """What the gate would answer, with its reasons."""
    cache = cache or Cache()
    found, _ = gate.compare(held(before, cache), held(after, cache))
    blocking = [each for each in found.findings if each.blocks]
    return ("blocked", blocking) if blocking else ("undecided", found.doubts) if found.doubts else ("passed", [])
