"""`flask run` sets the app's debug flag from the environment, whatever its settings say. So does its replay."""

import os
from types import ModuleType
from typing import Any

from recorders import flask as recorder


def install(flask: ModuleType) -> None:
    def set_flag(app: Any, **extra: Any) -> None:
        if os.environ.get("FLASK_RUN_FROM_CLI") == "true":
            app.debug = flask.helpers.get_debug_flag()

    recorder.install(flask)
    flask.request_started.connect(set_flag, weak=False)
