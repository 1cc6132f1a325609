"""The portal as a WSGI application."""

import gc
import os

from django.core.wsgi import get_wsgi_application
from django.urls import reverse

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "spankeep.settings")
application = get_wsgi_application()
reverse("dashboard")  # This imports every view, which the first visitor would otherwise wait for.
gc.freeze()
