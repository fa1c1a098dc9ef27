import pytest

from tests import services


@pytest.fixture(scope="package")
def postgres():
    with services.postgres() as address:
        yield address
