from django.apps import AppConfig


class CoreConfig(AppConfig):
    name = "core"

    def ready(self) -> None:
        from core import access, views
        from core.models import Job

        access.limit(Job, views.own_jobs)
