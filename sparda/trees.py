"""The latest syntax trees. One takes about 25 times the memory of its text, far more than what is lowered from it."""

from typing import Any


class Kept:
    def __init__(self, room: int) -> None:
        """`room` is in bytes of text."""
        self._trees: dict[bytes, Any] = {}
        self._room = room

    def get(self, text: bytes) -> Any:
        if tree := self._trees.pop(text, None):
            self._trees[text] = tree
        return tree

    def add(self, text: bytes, tree: Any) -> Any:
        self._room -= len(text) * (text not in self._trees)
        self._trees[text] = tree
        while self._room < 0 and len(self._trees) > 1:
            del self._trees[oldest := next(iter(self._trees))]
            self._room += len(oldest)
        return tree
