import os
import secrets
from collections.abc import Callable

from django.contrib.auth.models import User
from django.db import IntegrityError


def create_first_user(say: Callable[[str], None]) -> None:
    if User.objects.exists():
        return
    chosen = os.environ.get("SPANKEEP_ADMIN_PASSWORD")
    password = chosen or secrets.token_urlsafe(12)
    try:
        User.objects.create_superuser("admin", password=password)
    except IntegrityError:  # Another web server started at the same time.
        return
    if chosen:
        say("Log in as admin, with the password in SPANKEEP_ADMIN_PASSWORD.")
    else:
        say(f"Log in as admin, password: {password}")
        say("It is shown only now; `spankeep changepassword admin` sets another.")
