"""The pages that Django and Starlette show for a crash in debug mode, which no flight keeps."""

from types import ModuleType
from typing import Any

from timeless import hooks, tape
from timeless.flights import failures
from timeless.hooks import Function


def _noted(original: Function) -> Function:
    def page(*args: Any, **kwargs: Any) -> Any:
        if lane := tape.current():
            lane.tape.scratch[failures.DEBUG_PAGE] = True
        return original(*args, **kwargs)

    return page


def install_django(debug: ModuleType) -> None:
    hooks.swap_code(debug.technical_500_response, _noted)


def install_starlette(errors: ModuleType) -> None:
    hooks.wrap_method(errors.ServerErrorMiddleware, "debug_response", _noted)
