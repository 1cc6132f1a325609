from django.apps import AppConfig


class PlanningConfig(AppConfig):
    name = "planning"

    def ready(self) -> None:
        from core import jobs
        from inspections.importing import registry
        from planning import programme_file, services  # noqa: F401  The services listen to signals.

        jobs.register(
            "plan", jobs.Kind("Plan", "planning.making.job.run", "plan", template="planning/job_result.html")
        )
        registry.register(programme_file.FORMAT)
