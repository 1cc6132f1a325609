"""The portal as a WSGI application."""

import gc
import os
from pathlib import Path

from django.apps import apps
from django.core.wsgi import get_wsgi_application
from django.template.loader import get_template
from django.urls import reverse

from assets import counties


def warm_up() -> None:
    """Load the views, the templates and the county names, which first visitors would otherwise wait for."""
    reverse("dashboard")
    for app in "core", "inspections", "fieldwork", "forecasting", "portal":
        folder = Path(apps.get_app_config(app).path) / "templates"
        for path in folder.glob(f"{app}/*.html"):
            get_template(path.relative_to(folder).as_posix())
    counties.all_names()


os.environ.setdefault("DJANGO_SETTINGS_MODULE", "spankeep.settings")
application = get_wsgi_application()
warm_up()
gc.freeze()
