from django.apps import AppConfig


class InspectionsConfig(AppConfig):
    name = "inspections"

    def ready(self) -> None:
        from core import jobs
        from inspections import limits
        from inspections.importing import builtin, registry

        limits.register()
        template = "inspections/import_result.html"
        jobs.register(
            "import", jobs.Kind("Import", "inspections.importing.job.run", "import", template=template)
        )
        jobs.register("demo", jobs.Kind("Simulated network", "inspections.demo.job.run", "import"))
        for format in builtin.FORMATS:
            registry.register(format)
