from django.apps import AppConfig


class InspectionsConfig(AppConfig):
    name = "inspections"

    def ready(self) -> None:
        from core import jobs
        from inspections import limits
        from inspections.elements import storing
        from inspections.formats import elements, fhwa, table
        from inspections.importing import bridges
        from inspections.importing.registry import Format, register

        limits.register()
        template = "inspections/import_result.html"
        jobs.register(
            "import", jobs.Kind("Import", "inspections.importing.job.run", "import", template=template)
        )
        jobs.register("demo", jobs.Kind("Simulated network", "inspections.demo.job.run", "import"))
        register(Format(fhwa.LAYOUT, fhwa.read, bridges.store, "an FHWA delimited file (STATE_CODE_001, …)"))
        register(Format(table.LAYOUT, table.read, bridges.store, table.EXPECTS))
        register(Format(elements.LAYOUT, elements.read, storing.store, elements.EXPECTS))
