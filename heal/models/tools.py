"""Offers a Python function to a model, and runs the model's calls of it."""

import inspect
import json
from collections.abc import Callable
from typing import Any

_TYPES = {str: "string", int: "integer", bool: "boolean"}


class ToolError(Exception):
    """A call that the model should correct. The message goes back to it."""


class Tool:
    """The function's name, docstring and annotations are what the model is told."""

    def __init__(self, function: Callable[..., str]) -> None:
        self._function, self._signature = function, inspect.signature(function)
        self.name, self.description = function.__name__, inspect.getdoc(function) or ""
        parameters = self._signature.parameters
        self.schema: dict[str, Any] = {
            "type": "object",
            "properties": {name: {"type": _TYPES[each.annotation]} for name, each in parameters.items()},
            "required": [name for name, each in parameters.items() if each.default is each.empty],
            "additionalProperties": False,
        }

    def run(self, arguments: str) -> str:
        if (given := parsed(arguments)) is None:
            raise ToolError("the arguments are not a valid JSON object")
        # Some models spell out an optional argument as null.
        given = {name: value for name, value in given.items() if value is not None}
        try:
            self._signature.bind(**given)
        except TypeError as error:
            raise ToolError(str(error)) from None
        for name, value in given.items():
            if type(value) is not (wanted := self._signature.parameters[name].annotation):
                raise ToolError(f"{name} must be of type {_TYPES[wanted]}")
        return self._function(**given)


def parsed(arguments: str) -> dict[str, Any] | None:
    try:
        given = json.loads(arguments or "{}")
        json.dumps(given, ensure_ascii=False).encode()  # a lone surrogate could be neither written nor sent back
    except (ValueError, RecursionError):
        return None
    return given if type(given) is dict else None
