"""The folder that holds all of an installation's state."""

import os
import secrets
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock
from platformdirs import user_data_path


def find_home() -> Path:
    """SPANKEEP_HOME or the platform's user data folder, made private to its owner if it is new."""
    home = Path(os.environ.get("SPANKEEP_HOME") or user_data_path("spankeep", appauthor=False))
    home = home.expanduser().resolve()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(f"SPANKEEP_HOME cannot be {home}: {error.strerror}.") from error
    return home


def private_file(path: Path) -> Path:
    """Create an empty file that only its owner can read, unless it exists."""
    if not path.exists():
        path.touch(mode=0o600)
    return path


def secret_key(home: Path) -> str:
    with FileLock(home / "secret-key.lock"):
        path = private_file(home / "secret-key")
        if not path.read_text():
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text()
