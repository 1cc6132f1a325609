from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from core import preferences
from structures.engine import definitions
from structures.engine.truss.standard import StandardTruss
from structures.management.base import CalculationCommand, add_action, add_options, typed_options


class Command(CalculationCommand):
    help = "Analyze a truss, find its critical load or its remaining capacity, or size it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(required=True, metavar="ACTION")
        for action in "analyse", "critical", "size", "capacity":
            add_action(actions, action, f"truss-{action}").add_argument(
                "structure", type=Path, metavar="FILE.json"
            )
        maker = actions.add_parser("make", help="Write the file of a Pratt, Warren or Howe truss.")
        add_options(maker, StandardTruss)
        maker.add_argument("--out", type=Path, metavar="FILE", required=True)

    def handle(self, *args: Any, **options: Any) -> None:
        if "calculation" in options:
            super().handle(**options)
        else:
            typed = typed_options(options)
            with preferences.using_units(StandardTruss.units_of(typed)):
                document = StandardTruss.from_document(typed).definition()
            options["out"].write_text(definitions.as_text(document), "utf-8")
