import pytest

from tests.fieldwork.cases import BRIDGES


@pytest.fixture
def inspector(run, login):
    """An inspector's client, with two bridges to inspect."""
    run.load(BRIDGES)
    return login("inspector", "inspector")


@pytest.fixture
def engineer(login):
    return login("engineer", "engineer")
