import gc
import os
from pathlib import Path

import pytest
from django.core.cache import cache
from django.test import Client
from hypothesis import settings as hypothesis_settings

from core import preferences
from core.models import Access, AgencySettings, Role
from tests.helpers import Commands, network_table
from tests.snapshots import snapshot
from tests.world import build

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _default_preferences():
    preferences.activate(preferences.Preferences)


@pytest.fixture
def shared():
    """The folder of public sample files, which is no part of the project."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("The sample files are not in ../shared.")
    return folder


@pytest.fixture
def run(db, settings, tmp_path):
    """Runs commands on an empty store."""
    settings.MEDIA_ROOT = tmp_path / "files"
    cache.clear()
    return Commands(tmp_path)


@pytest.fixture
def network(run):
    """Forty made-up bridges with a forecast."""
    snapshot("network", lambda: (run.load(network_table()), run("forecast", "--model", "markov", "--no-bpm")))
    return run


@pytest.fixture
def metric_units(_default_preferences):
    """Numerical code writes meters."""
    with preferences.using_units("metric"):
        yield


@pytest.fixture
def metric(db):
    """An agency that works in meters."""
    AgencySettings.objects.create(pk=1, name="Roads", units="metric")


@pytest.fixture
def staff(client, django_user_model):
    """A client that is logged in."""
    client.user = django_user_model.objects.create_superuser("admin", "admin@example.org")
    client.force_login(client.user)
    return client


@pytest.fixture
def login(db, django_user_model):
    """Makes a client with a role, and perhaps a limit: login("inspector", districts=["North"])."""

    def make(role, name=None, **limit):
        client = Client()
        client.user = django_user_model.objects.create_user(
            name or f"{role}-{django_user_model.objects.count()}"
        )
        Access.objects.create(user=client.user, role=Role[role.upper()], **limit)
        client.force_login(client.user)
        return client

    return make


@pytest.fixture
def world(run):
    return snapshot("world", lambda: build(run))


def pytest_collection_modifyitems(items):
    """On another database, run the tests that use it, except the slow ones and those of the sample files."""

    def wanted(test):
        stores = "db" in test.fixturenames or test.get_closest_marker("django_db")
        return stores and "shared" not in test.fixturenames and not test.get_closest_marker("slow")

    if os.environ.get("SPANKEEP_TEST_DATABASE_URL"):
        items[:] = filter(wanted, items)
    gc.freeze()  # With torch loaded, every collection would otherwise search a million objects.
    gc.set_threshold(100_000)
