"""Imports the views before the first flight, as production's first request did."""

from contextlib import suppress
from types import ModuleType

from recorders.django import requests as recorder
from timeless.replay import apps


def _import_views() -> None:
    from django.conf import settings
    from django.urls import get_resolver

    if settings.configured and getattr(settings, "ROOT_URLCONF", None):
        resolver = get_resolver()
        with suppress(Exception):  # then the request meets it, as it would in production
            __import__(resolver.urlconf_name)
            resolver._populate()


def install(handlers: ModuleType) -> None:
    recorder.install(handlers)
    apps.after_import.append(_import_views)
