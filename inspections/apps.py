from django.apps import AppConfig


class InspectionsConfig(AppConfig):
    name = "inspections"

    def ready(self) -> None:
        from core import jobs
        from inspections import limits, work
        from inspections.importing import builtin, registry, undoing

        limits.register()
        template = "inspections/import_result.html"
        jobs.register(
            "import", jobs.Kind("Import", "inspections.importing.job.run", "import", template=template)
        )
        handler, template = "inspections.importing.undoing.run", "inspections/undo_result.html"
        jobs.register("undo", jobs.Kind("Undo of an import", handler, "import", template=template))
        undoing.STEPS["work"] = work.undo
        jobs.register("demo", jobs.Kind("Simulated network", "inspections.demo.job.run", "import"))
        for format in builtin.FORMATS:
            registry.register(format)
