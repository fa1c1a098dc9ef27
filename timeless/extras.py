"""What each of the distribution's extras brings, for a one-line message where one is missing."""

import importlib.util

from timeless.errors import UnusableInput

_GRAPH = ("msgspec", "sqlglot", "tree_sitter", "tree_sitter_python", "tree_sitter_typescript", "yaml")
_SERVER = ("starlette", "uvicorn")
_MODULES = {
    "graph": _GRAPH,
    "debug": ("debugpy",),
    "demo": (*_GRAPH, *_SERVER, "argon2", "fastapi", "httpx", "jwt", "sqlalchemy"),
    "agents": (*_GRAPH, "anthropic", "openai"),
    "mcp": (*_GRAPH, *_SERVER, "httpx2", "jsonschema", "mcp"),
    "s3": ("obstore",),
    "ui": (*_GRAPH, *_SERVER, "jinja2"),
}


def require(*extras: str, by: str = "this") -> None:
    if missing := [each for each in extras if not all(map(importlib.util.find_spec, _MODULES[each]))]:
        advice = f"pip install 'path/to/checkout[{','.join(missing)}]'"
        raise UnusableInput(f"{by} needs the {' and the '.join(missing)} extra: {advice}")
