"""Craft workshops: enrolments, waiting lists and certificates."""

import os

from django.core.wsgi import get_wsgi_application

import timeless

os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
app = timeless.record(get_wsgi_application())
