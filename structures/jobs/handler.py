"""Run a calculation of any method, and store its outcome."""

from collections.abc import Callable
from importlib.metadata import version

from django.db import transaction

from core import changelog, preferences
from core.jobs import Context
from structures.engine import definitions
from structures.engine.bracing.calculator import calculate
from structures.engine.bracing.options import BracingCase
from structures.engine.measurements.reader import dates_of, describe, kind_of
from structures.engine.sheet import Outcome, as_stored, to_json
from structures.engine.truss import analysis, capacity, sizing, stability
from structures.job_types import CalculationParams, CalculationResult, MeasurementFile
from structures.jobs import monitoring, study
from structures.jobs.inputs import Inputs
from structures.methods import METHODS
from structures.models import MAX_NAME, Calculation, Measurement, Review, Structure

TRUSS_SOLVERS: dict[str, Callable[..., Outcome]] = {
    "truss-analyse": analysis.analyse,
    "truss-critical": stability.critical,
    "truss-size": sizing.size,
    "truss-capacity": capacity.capacity,
}


def solve_truss(inputs: Inputs) -> Outcome:
    method = inputs.context.job.kind
    options = METHODS[method].options_model.from_document(inputs.options)
    return TRUSS_SOLVERS[method](
        definitions.model_of(inputs.params.definition or {}), options, inputs.progress
    )


def check_bracing(inputs: Inputs) -> Outcome:
    weights = bytes(inputs.parent.stored) if inputs.parent else None
    return calculate(BracingCase.from_document(inputs.options), inputs.progress, weights)


RUNNERS: dict[str, Callable[[Inputs], Outcome]] = {
    "examine": monitoring.examine,
    "calibrate": monitoring.calibrate,
    "damage": monitoring.identify_damage,
    "twin": monitoring.build_twin,
    "twin-update": monitoring.update_twin,
    **dict.fromkeys(TRUSS_SOLVERS, solve_truss),
    "bracing": check_bracing,
    "bracing-study": study.run,
}


def run(context: Context[CalculationParams]) -> CalculationResult:
    """Calculate, and then store the calculation and any new measurement in one transaction."""
    inputs = Inputs(context)
    outcome = RUNNERS[context.job.kind](inputs)
    with transaction.atomic():
        context.check()
        calculation = _save_calculation(inputs, outcome)
        result = CalculationResult(calculation=calculation.pk, headline=calculation.headline)
        keys = [file.id for file in inputs.all_files if file.id]
        for file in inputs.all_files:
            if file.intact is not None and calculation.bridge:
                result.measurement = _save_measurement(inputs, file, calculation).pk
                keys.append(result.measurement)
        calculation.measurements.set(Measurement.objects.filter(pk__in=keys))
        return context.finish(result)


def _save_calculation(inputs: Inputs, outcome: Outcome) -> Calculation:
    job, params = inputs.context.job, inputs.params
    bridge, parent = inputs.bridge_and_parent()
    structure = Structure.objects.filter(pk=params.structure or 0).first()
    model_name = str(structure or (params.definition or {}).get("name", ""))
    subject = inputs.all_files[0].name if job.kind == "examine" else model_name or parent
    files = {
        slot: [file.model_dump(exclude_none=True) for file in each] for slot, each in inputs.files.items()
    }
    return Calculation.objects.create(
        name=str(params.name or subject or job.title)[:MAX_NAME],
        bridge=bridge,
        method=job.kind,
        job=job,
        structure=structure,
        parent=parent,
        created_by=job.created_by,
        author=job.origin,
        version=version("spankeep"),
        simulated=inputs.simulated,
        inputs={
            "units": preferences.active().units,
            "options": params.options,
            "structure": model_name,
            "definition": params.definition,
            "files": files,
        },
        headline=outcome.sheet.headline,
        result=to_json(outcome.result),
        sheet=as_stored(outcome.sheet),
        stored=outcome.stored,
        alarm=outcome.alarm,
        review=Review.OPEN if outcome.alarm else "",
    )


def _save_measurement(inputs: Inputs, file: MeasurementFile, calculation: Calculation) -> Measurement:
    measured, by = inputs.read(file), calculation.created_by
    measurement = Measurement.objects.create(
        bridge=calculation.bridge,
        structure=calculation.structure,
        kind=kind_of(measured),
        summary=describe(measured)[:300],
        date=file.date or max(dates_of(measured), default=None),
        created_by=by,
        **file.model_dump(include={"name", "path", "intact", "simulated"}),
    )
    changelog.record(by, "added", "measurement", measurement, bridge=measurement.bridge_id)
    return measurement
