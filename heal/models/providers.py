"""Finds a provider's backend. An SDK takes seconds to import, so only the chosen one is loaded."""

import importlib

from heal.models.vocabulary import Backend
from timeless import extras
from timeless.errors import UnusableInput

PROVIDERS = ("anthropic", "openai")


def connect(provider: str, model: str | None, url: str | None = None, key: str | None = None) -> Backend:
    """What is None comes from the SDK's own variables."""
    if provider not in PROVIDERS:
        raise UnusableInput(f"{provider!r} is no provider: choose {' or '.join(PROVIDERS)}")
    extras.require("agents", by=provider)
    backend: Backend = importlib.import_module(f"heal.models.{provider}").Backend(model, url, key)
    return backend
