"""Ways to hook a function, all of which reach names that were bound before `record` ran."""

import functools
import gc
import inspect
from collections.abc import Callable
from contextlib import suppress
from types import CellType, FunctionType, ModuleType
from typing import Any

from timeless import sites

Function = Callable[..., Any]
Hook = Callable[[Function], Function]  # takes the original, and returns what runs in its place

_IMMUTABLE_TYPE = 1 << 8
_unswept: dict[int, Function] = {}


def put(owner: type, name: str, value: Any) -> None:
    """Set an attribute of a class, also of one written in C, whose objects may exist already."""
    if not owner.__flags__ & _IMMUTABLE_TYPE:
        setattr(owner, name, value)
        return
    import ctypes

    gc.get_referents(vars(owner))[0][name] = value
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(owner))


def wrap_method(owner: type, name: str, hook: Hook) -> None:
    """Replace a method on its class."""
    stored = next(vars(base)[name] for base in owner.__mro__ if name in vars(base))
    kind = type(stored) if type(stored) in (classmethod, staticmethod) else None
    original = stored.__func__ if kind else getattr(owner, name)
    wrapper = functools.wraps(original)(hook(original))
    put(owner, name, kind(wrapper) if kind else wrapper)


def wrap_methods(owner: type, names: str, hook: Hook) -> None:
    """Replace those of several methods that this version of a class has."""
    for name in names.split():
        if hasattr(owner, name):
            wrap_method(owner, name, hook)


def on_subclasses(base: type, act: Callable[[type], None]) -> None:
    """Act once on each subclass: on those that exist now, and on a later one when it makes an object."""
    done: set[type] = set()

    def once(cls: type) -> None:
        for each in reversed(cls.__mro__):
            if issubclass(each, base) and each not in done:
                done.add(each)
                act(each)

    def init(original: Function) -> Function:
        def __init__(self: Any, *args: Any, **kwargs: Any) -> None:
            once(type(self))
            original(self, *args, **kwargs)

        return __init__

    wrap_method(base, "__init__", init)
    waiting = [base]
    while waiting:
        once(cls := waiting.pop())
        waiting += cls.__subclasses__()


def swap_code(function: Any, hook: Hook) -> None:
    """Change what a Python function does in place, so that every alias of it changes too."""
    code = function.__code__
    original = FunctionType(code, function.__globals__, None, function.__defaults__, function.__closure__)
    original.__kwdefaults__ = function.__kwdefaults__
    original.__dict__.update(function.__dict__)
    replacement = hook(original)
    # New code must have as many free variables as the old, and can reach ours only as a constant.
    cells = "".join(f"cell{index}, " for index in range(len(code.co_freevars)))
    define, give = ("async def", "return await") if inspect.iscoroutinefunction(original) else ("def", "return")
    source = (
        f"def outer({cells}):\n"
        f" {define} inner(*args, **kwargs):\n"
        f"  [{cells}]\n"
        "  hook = 'HOOK'\n"
        f"  {give} hook(*args, **kwargs)\n"
        " return inner"
    )
    scope: dict[str, Any] = {}
    exec(compile(source, sites.HOOK_FILE, "exec"), scope)
    jump = scope["outer"](*code.co_freevars).__code__
    constants = tuple(replacement if constant == "HOOK" else constant for constant in jump.co_consts)
    function.__code__ = jump.replace(co_consts=constants, co_name=code.co_name, co_qualname=code.co_qualname)
    function.__defaults__ = function.__kwdefaults__ = None
    function.__wrapped__ = original


def _like_builtin(original: Function, replacement: Function, home: ModuleType) -> Function:
    """A plain function would turn into a method when stored on a class; a builtin doesn't."""
    name = original.__name__
    members = {
        "__call__": staticmethod(replacement),
        "__module__": home.__name__,
        "_timeless": True,
        "__reduce__": lambda self: name,
        "__repr__": lambda self: repr(original),
    }
    builtin: Function = type("builtin_function_or_method", (), members)()
    vars(builtin).update(__name__=name, __qualname__=name, __doc__=original.__doc__, __wrapped__=original)
    return builtin


def rebind(home: ModuleType, name: str, hook: Hook, only_in: list[ModuleType] | None = None) -> None:
    """Replace a C function in its module, and in some others. Without those, `rebind_aliases` finds all its names."""
    original = getattr(home, name)
    builtin = _like_builtin(original, hook(original), home)
    setattr(home, name, builtin)
    if only_in is None:
        _unswept[id(original)] = builtin
    for scope in map(vars, only_in or ()):
        scope.update({alias: builtin for alias, value in scope.copy().items() if value is original})


def unhooked(function: Any) -> Any:
    """The C function for which `rebind` made a replacement."""
    return vars(function)["__wrapped__"] if type(function).__dict__.get("_timeless") else function


def rebind_aliases() -> None:
    """Point the app's globals, class attributes, defaults and closures at the replacements.

    Each search walks the whole heap, so one serves all the functions replaced since the last.
    """
    new = dict(_unswept)
    _unswept.clear()
    if not new:
        return
    ours = {id(vars(builtin)) for builtin in new.values()}
    holders = gc.get_referrers(*(vars(builtin)["__wrapped__"] for builtin in new.values()))
    ours |= {id(cell) for builtin in new.values() for cell in getattr(builtin.__call__, "__closure__", None) or ()}  # type: ignore[operator]
    unowned = []
    for holder in holders:
        if type(holder) is dict and id(holder) not in ours and "__module__" not in holder:
            if "__spec__" not in holder or not sites.is_off_tape(holder["__name__"]):
                holder.update({key: new[id(old)] for key, old in holder.copy().items() if id(old) in new})
        elif type(holder) in (dict, tuple, CellType) and id(holder) not in ours:
            unowned.append(holder)
    for owner in gc.get_referrers(*unowned, *_closures(unowned)):
        if type(owner) is FunctionType and not sites.is_off_tape(owner.__globals__.get("__name__", "")):
            _rebind_in_function(owner, new)
        elif issubclass(type(owner), type):
            for key, old in vars(owner).copy().items():
                if id(old) in new:
                    type.__setattr__(owner, key, new[id(old)])


def _closures(holders: list[Any]) -> list[Any]:
    cells = [holder for holder in holders if type(holder) is CellType]
    return [owner for owner in gc.get_referrers(*cells) if type(owner) is tuple] if cells else []


def _rebind_in_function(function: FunctionType, new: dict[int, Function]) -> None:
    if function.__defaults__:
        function.__defaults__ = tuple(new.get(id(old), old) for old in function.__defaults__)
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # an empty cell
            cell.cell_contents = new.get(id(cell.cell_contents), cell.cell_contents)
