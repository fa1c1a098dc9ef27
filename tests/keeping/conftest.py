import pytest

from tests.keeping.github import Remote
from tests.keeping.shop import recorded


@pytest.fixture(scope="package")
def original(tmp_path_factory):
    return recorded(tmp_path_factory.mktemp("shop"))


@pytest.fixture
def shop(original, tmp_path):
    return original.copy(tmp_path / "shop")


@pytest.fixture
def remote(tmp_path):
    with Remote(tmp_path / "remote") as served:
        yield served
