from django.apps import AppConfig


class ForecastingConfig(AppConfig):
    name = "forecasting"

    def ready(self) -> None:
        from core import jobs
        from forecasting import factors, scheduling  # noqa: F401  Scheduling listens to signals.
        from inspections.importing import registry

        for name in "forecast", "backfill", "backtest":
            handler = f"forecasting.running.jobs.{name}"
            jobs.register(
                name, jobs.Kind(name.title(), handler, "forecast", "long", "forecasting/job_result.html")
            )
        registry.register(factors.FORMAT)
