"""The Celery application."""

from celery import Celery

app = Celery("spankeep", include=["core.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()
