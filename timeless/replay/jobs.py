"""Runs a recorded job again: a decorated function, or a `with` block on its own."""

import ast
import functools
import inspect
import sys
from collections.abc import Callable
from types import CodeType, FunctionType
from typing import Any, NoReturn

from timeless import blocks
from timeless.flights.model import Response
from timeless.flights.values import Dropped
from timeless.recording import jobs
from timeless.replay import asgi, wsgi
from timeless.replay.client import Client
from timeless.replay.playback import Playback
from timeless.replay.results import INCOMPLETE, Result
from timeless.replay.startup import Startup
from timeless.tape import On


def _absent(playback: Playback, name: str, dropped: Dropped) -> Any:
    """Stands for an input that couldn't be recorded, and ends the replay once the job uses it."""

    def used(*_: Any, **__: Any) -> None:
        playback.lacks(f"the job uses its input `{name}`, and {dropped.reason}")

    methods = "getattr setattr call getitem iter len bool str enter aenter"
    return type("Absent", (), {f"__{method}__": used for method in methods.split()})()


def _renamed(code: CodeType, function: str) -> CodeType:
    """Reads of the clock are keyed by the name of the function that the block stands in."""
    constants = tuple(_renamed(each, function) if isinstance(each, CodeType) else each for each in code.co_consts)
    return code.replace(co_qualname=code.co_qualname.replace("block", function, 1), co_consts=constants)


def _block(block: blocks.Block, module: Any, inputs: dict[str, Any]) -> Callable[[], Any]:
    if isinstance(block.scope, ast.Module):
        vars(module).update(inputs)
        return functools.partial(exec, compile(ast.Module(block.body, []), module.__file__, "exec"), vars(module))
    names = [name for name in inputs if name.isidentifier()]
    is_async = any(isinstance(n, ast.Await | ast.AsyncWith | ast.AsyncFor) for s in block.body for n in ast.walk(s))
    # The loop gives `continue` and `break` something to leave.
    tree: Any = ast.parse(f"{'async ' * is_async}def block({', '.join(names)}):\n for _ in [0]: pass")
    earlier = [each for each in block.scope.body if isinstance(each, ast.Import | ast.ImportFrom | ast.Global)]
    imported = {alias.asname or alias.name for each in earlier for alias in each.names if isinstance(alias, ast.alias)}
    tree.body[0].body[0].body = block.body
    tree.body[0].body[:0] = earlier
    code = next(each for each in compile(tree, module.__file__, "exec").co_consts if isinstance(each, CodeType))
    given = (None if name in imported else inputs[name] for name in names)
    return functools.partial(FunctionType(_renamed(code, block.function), vars(module)), *given)


def _target(playback: Playback) -> Callable[[], Any]:
    request = playback.flight.request
    told, module = request.server, sys.modules[request.server["module"]]

    def missing(why: str) -> NoReturn:
        playback.stop(Result(INCOMPLETE, f"the job can't be run again: {why}"))

    inputs = {
        name: _absent(playback, name, value) if type(value) is Dropped else playback.thaw(value)
        for name, value in told["inputs"].items()
    }
    if "block" in told:
        found = blocks.in_file(module.__file__ or "")
        wanted = [block for block in found if (block.function, block.number) == (told["function"], told["block"])]
        if not wanted and len(found) != 1:
            missing(f"{told['function']} in {told['module']} has no such `with timeless.flight(...)` block")
        return _block((wanted or found)[0], module, inputs)
    functions = jobs.declared.get(request.path) or missing(f"importing {told['module']} declares no job of this name")
    function = next((each for each in functions if each.__qualname__ == told["function"]), functions[0])
    signature = inspect.signature(function)
    if unknown := inputs.keys() - signature.parameters.keys():
        missing(f"{function.__qualname__} no longer takes {', '.join(sorted(unknown))}")
    bound = inspect.BoundArguments(signature, inputs)
    return functools.partial(function, *bound.args, **bound.kwargs)


def play(app: Any, playback: Playback, startup: Startup) -> Response:
    target = _target(playback)

    def respond(client: Client, result: Any) -> None:
        client.status, client.headers = 200, jobs.HEADERS
        client.sent += jobs.body_of(None if "block" in playback.flight.request.server else result)
        client.responded()

    async def run(app: Any, client: Client, state: dict[str, Any]) -> None:
        try:
            with On(playback.lane):
                respond(client, await target())
        except BaseException as error:
            playback.crashed(error)

    if inspect.iscoroutinefunction(target):
        return asgi.play(app, playback, startup, run)
    return wsgi.play(app, playback, startup, lambda app, client: respond(client, target()))
