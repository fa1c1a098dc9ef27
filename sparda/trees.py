"""The latest syntax trees. One takes about 25 times the memory of its text, far more than what is lowered from it."""

from typing import Any

_ROOM = 2 << 20  # bytes of text


class _Kept:
    def __init__(self) -> None:
        self._trees: dict[tuple[bytes, object], Any] = {}
        self._size = 0

    def get(self, text: bytes, grammar: object = None) -> Any:
        if tree := self._trees.pop((text, grammar), None):
            self._trees[text, grammar] = tree
        return tree

    def add(self, text: bytes, tree: Any, grammar: object = None) -> Any:
        self._size += len(text) * ((text, grammar) not in self._trees)
        self._trees[text, grammar] = tree
        while self._size > _ROOM and len(self._trees) > 1:
            del self._trees[oldest := next(iter(self._trees))]
            self._size -= len(oldest[0])
        return tree


kept = _Kept()
