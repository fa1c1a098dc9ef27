from contextlib import ExitStack

import pytest

from heal import sandbox
from tests.sparra.models import Models
from tests.sparra.project import Repo


@pytest.fixture
def scripted(tmp_path):
    """Gives a repository whose models follow a script."""
    if why := sandbox.lack():
        pytest.skip(why)
    with ExitStack() as stack:

        def made(*steps, settings="", files=None, name="one", **script):
            repo = Repo(tmp_path / name, settings, **files or {})
            repo.models = stack.enter_context(Models(*steps, **script))
            return repo

        yield made
