from django.apps import AppConfig


class SpankeepConfig(AppConfig):
    name = "spankeep"

    def ready(self) -> None:
        from spankeep import celery  # noqa: F401  Tasks bind to the default application.
