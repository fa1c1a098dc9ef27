"""How a model is told the form of its answer, and how that is read."""

import json
import re
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")
_MAX_LENGTH, _MAX_STARTS = 2**20, 50
_NOISE = {"title", "pattern", "maxLength", "discriminator", "additionalProperties"}


def _lean(node: Any, is_a_map: bool = False) -> Any:
    if isinstance(node, dict):
        kept = {key: each for key, each in node.items() if is_a_map or key not in _NOISE or isinstance(each, dict)}
        kept.pop("discriminator", None)
        return {key: _lean(each, key == "properties" and not is_a_map) for key, each in kept.items()}
    return list(map(_lean, node)) if isinstance(node, list) else " ".join(node.split()) if type(node) is str else node


def schema(shape: Any) -> str:
    return json.dumps(_lean(msgspec.json.schema(shape)), separators=(",", ":"))


def form(shape: Any) -> str:
    return f"End your turn with one JSON object, and nothing after it. It follows this schema:\n{schema(shape)}"


def parsed(text: str | None, shape: type[T]) -> T:
    """The answer's last object, since an earlier one may be quoted from the project. Raises ValueError."""
    if not text or len(text) > _MAX_LENGTH:
        raise ValueError("it is too long" if text else "there was none")
    found, end, tries, problem = None, 0, 0, "it holds no JSON object"
    for start in (each.start() for each in re.finditer(r'\{\s*"', text)):
        if start >= end and (tries := tries + 1) <= _MAX_STARTS:
            try:
                found, end = json.JSONDecoder().raw_decode(text, start)
            except (RecursionError, ValueError) as error:
                found, problem = None, f"its JSON is malformed: {error}"
                end = getattr(error, "pos", len(text))
    try:
        if found is not None and tries <= _MAX_STARTS:
            return msgspec.json.decode(json.dumps(found, ensure_ascii=False).encode(errors="replace"), type=shape)
    except (msgspec.DecodeError, RecursionError) as error:
        problem = str(error)
    raise ValueError(problem)
