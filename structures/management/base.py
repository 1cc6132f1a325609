"""What the commands that calculate have in common."""

from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Any, BinaryIO

from django.core.files import File

from assets.lookup import by_number
from assets.models import Bridge
from core.commands import Command, add_json_option, check_writable
from core.errors import Refused
from core.tables.writing import write_file
from structures import describing, printing
from structures.engine import documents
from structures.methods import METHODS
from structures.models import Calculation
from structures.options import add_arguments, given_options
from structures.starting import Request, new_entry

ROWS_PRINTED = 40


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    """A refusal names the file."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise Refused(f"Cannot read {path}: {error.strerror}.") from None
    with file:
        try:
            yield file
        except Refused as refusal:
            raise Refused(f"{path.name}: {refusal}") from None


def stored(key: int | None) -> Calculation | None:
    if key is None:
        return None
    if not (found := Calculation.objects.filter(pk=key).first()):
        raise Refused(f"There is no calculation {key}.")
    return found


def add_method(parser: ArgumentParser, name: str) -> None:
    """Its options. The command adds `structure`, `parent`, and an argument named after each slot."""
    method = METHODS[name]
    parser.set_defaults(calculation=name)
    add_arguments(parser, method.record)
    if name != "bracing-study":
        parser.add_argument("--bridge", metavar="NUMBER", help="keep the calculation with this bridge")
        parser.add_argument("--agency", default="", help="if several agencies use that number")
    if method.slots:
        parser.add_argument(
            "--date", type=date.fromisoformat, metavar="YYYY-MM-DD", help="of the later measurements"
        )
        parser.add_argument("--simulated", action="store_true", help="label the measurements as simulated")
    if method.file[0]:
        parser.add_argument("--out", type=Path, metavar="FILE", help=f"write the {method.file[1].lower()}")
    parser.add_argument("--sheet", type=Path, metavar="FILE", help="write the calculation sheet, as a PDF")
    add_json_option(parser)


def add_action(actions: Any, action: str, name: str) -> ArgumentParser:
    parser = actions.add_parser(action, help=METHODS[name].about, description=METHODS[name].about)
    add_method(parser, name)
    return parser


class Calculator(Command):
    def handle(self, *args: Any, **options: Any) -> None:
        check_writable(options["sheet"])
        request = self.request(options)
        job = self.run_job(request.method, request.params())
        calculation = Calculation.objects.get(pk=job.result["calculation"])
        if options["sheet"]:
            write_file(options["sheet"], lambda file: file.write(printing.pdf(calculation)))
        if options.get("out"):
            if not calculation.stored:
                raise Refused(f"There is nothing to write to {options['out']}. {calculation.headline}")
            write_file(options["out"], lambda file: file.write(calculation.stored))
        if options["json"]:
            about = {"calculation": calculation.pk, "simulated": calculation.simulated}
            words = {name: calculation.sheet[name] for name in ("headline", "warnings")}
            self.print_json(calculation.result | about | words)
        else:
            self.print_sheet(calculation)

    @staticmethod
    def request(options: dict[str, Any]) -> Request:
        name, number = options["calculation"], options.get("bridge")
        bridge = by_number(Bridge.objects.live(), number, options["agency"]) if number else None
        if options.get("is_intact") and not bridge:
            raise Refused("--intact keeps the file as a bridge's reference, so it needs --bridge.")
        definition = None
        if path := options.get("structure"):
            with opened(path) as file:
                definition = documents.parse(file.read(documents.MAX_BYTES + 1))
        files: dict[str, list[Any]] = {}
        for slot_name, slot in METHODS[name].slots.items():
            paths = options.get(slot_name) or []
            for path in paths if isinstance(paths, list) else [paths]:
                with opened(path) as file:
                    day = None if slot.intact else options["date"]
                    entry = new_entry(File(file), day, options.get("kind") or "", options["simulated"])
                keep = {"intact": options["is_intact"]} if slot_name == "measurement" else {}
                files.setdefault(slot_name, []).append(entry | keep)
        parent = stored(options.get("parent"))
        return Request(
            name, given_options(options), bridge=bridge, definition=definition, parent=parent, files=files
        )

    def print_sheet(self, calculation: Calculation) -> None:
        sheet = calculation.sheet
        for line in describing.simulation_notice(calculation), sheet["headline"], *sheet["warnings"]:
            if line:
                self.say(line)
        for each in sheet["figures"]:
            self.say(f"{each['label']}: {each['value']}" + (f" ({each['remark']})" if each["remark"] else ""))
        for block in sheet["blocks"]:
            if block["kind"] == "table":
                self.say(f"\n{block['title']}")
                self.print_table(block["headings"], block["rows"][:ROWS_PRINTED])
                if len(block["rows"]) > ROWS_PRINTED:
                    self.say(f"--sheet or --json gives all {len(block['rows']):,} rows.")
        self.say(f"Kept as calculation {calculation.pk}. {describing.CAUTION}")
