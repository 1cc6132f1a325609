from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from structures import modelling
from structures.engine.truss.standard import Standard, standard
from structures.management.base import Calculator, add_action
from structures.options import add_arguments, given_options


class Command(Calculator):
    help = "Analyse a truss, find its critical load or its remaining capacity, or size it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(required=True, metavar="ACTION")
        for action in "analyse", "critical", "size", "capacity":
            add_action(actions, action, f"truss-{action}").add_argument(
                "structure", type=Path, metavar="FILE.json"
            )
        maker = actions.add_parser("make", help="Write the file of a Pratt, Warren or Howe truss.")
        add_arguments(maker, Standard)
        maker.add_argument("--out", type=Path, metavar="FILE", required=True)

    def handle(self, *args: Any, **options: Any) -> None:
        if "calculation" in options:
            super().handle(**options)
        else:
            document = modelling.tidied(standard(Standard.checked(given_options(options))))
            options["out"].write_text(modelling.as_text(document), "utf-8")
