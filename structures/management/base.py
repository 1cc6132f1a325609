"""The base class and shared options of the commands that calculate."""

from argparse import ArgumentParser, BooleanOptionalAction, _SubParsersAction
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from django.core.files import File

from assets.lookup import by_number
from assets.models import Bridge
from core.commands import Command, add_json_option, check_writable
from core.errors import Refused
from core.spreadsheets.writer import write_file
from structures import display, services
from structures.engine import documents
from structures.engine.documents import Document, Options
from structures.job_types import CALCULATIONS, MeasurementFile
from structures.methods import METHODS
from structures.models import Calculation

ROWS_PRINTED = 40


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    """Open a file, and put its name in front of any refusal raised in the block."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise Refused(f"Cannot read {path}: {error.strerror}.") from None
    with file:
        try:
            yield file
        except Refused as refusal:
            raise Refused(f"{path.name}: {refusal}") from None


def get_calculation(key: int | None) -> Calculation | None:
    if key is None:
        return None
    if not (found := Calculation.objects.filter(pk=key).first()):
        raise Refused(f"There is no calculation {key}.")
    return found


def add_options(parser: ArgumentParser, options_model: type[Options]) -> None:
    """Add an option for each field of the model, and for a quantity a second one that takes US units."""

    def add(key: str, words: str, **settings: Any) -> None:
        # The prefix keeps it apart from the command's own options.
        flag = f"--{key.replace('_', '-')}"
        parser.add_argument(flag, dest=f"own_{key}", help=words.replace("%", "%%"), **settings)

    for name, field, kind in options_model.field_types():
        quantity = options_model.QUANTITIES.get(name)
        title = f"{field.title} ({quantity.metric})" if quantity else field.title or name
        default = "" if field.default in (None, "") else f"default: {field.default}"
        words = " ".join(filter(None, [f"{title}.", field.description, default]))
        if isinstance(kind, tuple):
            add(name, words, choices=kind, type=partial(_choice, kind))
        elif kind is bool:
            add(name, words, action=BooleanOptionalAction)
        else:
            add(name, words, type=kind, metavar="TEXT" if kind is str else "N")
        if quantity:
            key = quantity.us_key(name)
            usual = options_model.US_DEFAULTS.get(key)
            default = f" default, if any option is in US units: {usual}" if usual else ""
            add(key, f"{field.title} ({quantity.us.symbol}).{default}", type=kind, metavar="N")


def _choice(choices: tuple[str, ...], text: str) -> str:
    return next((each for each in choices if each.casefold() == text.casefold()), text)


def typed_options(options: Document) -> Document:
    """Return those of `add_options` that the user typed."""
    typed = {name: value for name, value in options.items() if name.startswith("own_") and value is not None}
    return {name.removeprefix("own_"): value for name, value in typed.items()}


def add_method(parser: ArgumentParser, name: str) -> None:
    """Add a method's options. The command adds `structure`, `parent` and an argument for each slot."""
    method = METHODS[name]
    parser.set_defaults(calculation=name)
    add_options(parser, method.options_model)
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


def add_action(actions: _SubParsersAction, action: str, name: str) -> ArgumentParser:
    parser = actions.add_parser(action, help=METHODS[name].about, description=METHODS[name].about)
    add_method(parser, name)
    return parser


class CalculationCommand(Command):
    def handle(self, *args: Any, **options: Any) -> None:
        check_writable(options["sheet"])
        request = self.request(options)
        job = self.run_job(CALCULATIONS[request.method], request.job_params())
        calculation = Calculation.objects.get(pk=job.result["calculation"])
        if options["sheet"]:
            write_file(
                options["sheet"], lambda file: file.write(services.calculation_sheet(calculation).read())
            )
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
    def request(options: Document) -> services.CalculationRequest:
        name, number = options["calculation"], options.get("bridge")
        bridge = by_number(Bridge.objects.all(), number, options["agency"]) if number else None
        if options.get("is_intact") and not bridge:
            raise Refused("--intact keeps the file as a bridge's reference, so it needs --bridge.")
        definition = None
        if path := options.get("structure"):
            with opened(path) as file:
                definition = documents.parse(file.read(documents.MAX_BYTES + 1))
        files: dict[str, list[MeasurementFile]] = {}
        for slot_name, slot in METHODS[name].slots.items():
            paths = options.get(slot_name) or []
            for path in paths if isinstance(paths, list) else [paths]:
                day, kind = None if slot.intact else options["date"], options.get("kind") or ""
                intact = options["is_intact"] if slot_name == "measurement" else None
                with opened(path) as file:
                    upload = services.store_upload(File(file), day, kind, options["simulated"], intact)
                files.setdefault(slot_name, []).append(upload)
        parent = get_calculation(options.get("parent"))
        return services.CalculationRequest(
            name, typed_options(options), bridge=bridge, definition=definition, parent=parent, files=files
        )

    def print_sheet(self, calculation: Calculation) -> None:
        sheet = calculation.sheet
        for line in display.simulation_notice(calculation), sheet["headline"], *sheet["warnings"]:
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
        self.say(f"Kept as calculation {calculation.pk}. {display.CAUTION}")
