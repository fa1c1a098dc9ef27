"""A Django app in one file. Serve it with `gunicorn sdk_examples.django_notes:app`.

In a usual project, the two lines go at the end of `wsgi.py` or `asgi.py`.
"""

import os
from typing import Any

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connection, models
from django.http import HttpResponse, JsonResponse
from django.urls import path

import timeless

settings.configure(
    SECRET_KEY=os.environ["SECRET_KEY"],
    ALLOWED_HOSTS=["127.0.0.1", "localhost"],
    ROOT_URLCONF=__name__,
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "notes.db"}},
    MIDDLEWARE=["django.contrib.sessions.middleware.SessionMiddleware"],
    SESSION_ENGINE="django.contrib.sessions.backends.signed_cookies",
)
app = timeless.record(get_wsgi_application())


class Note(models.Model):  # type: ignore[misc]
    shelf = models.TextField()
    email = models.EmailField()
    text = models.TextField()

    class Meta:
        app_label = "notes"


if Note._meta.db_table not in connection.introspection.table_names():
    with connection.schema_editor() as editor:
        editor.create_model(Note)


def notes(request: Any, shelf: str) -> Any:
    if request.method == "GET":
        found = Note.objects.filter(shelf=shelf, email=request.session["email"])
        return JsonResponse([note.text for note in found], safe=False)
    request.session["email"] = request.POST["email"]
    Note.objects.create(shelf=shelf, email=request.POST["email"], text=request.POST["text"])
    return HttpResponse(status=201)


urlpatterns = [path("shelves/<shelf>", notes)]
