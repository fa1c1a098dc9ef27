"""Makes the calls of `xmlrpc.client` a source. Install it with `pip install ./sdk_examples/xmlrpc_source`."""

from types import ModuleType
from typing import Any

from timeless import sdk


def question(proxy: Any, method: str, parameters: tuple[Any, ...]) -> dict[str, Any]:
    """The host is left out, since it comes from configuration."""
    return {"method": method, "parameters": parameters}


def install(client: ModuleType) -> None:
    sdk.add_source(client.ServerProxy, "_ServerProxy__request", question=question)
    sdk.add_type(client.DateTime, lambda moment: moment.value, lambda cls, text: cls(text))
    sdk.add_type(client.Binary, lambda binary: binary.data, lambda cls, data: cls(data))
