"""The plan job: answer the request's question, and store the plan."""

import json
from dataclasses import asdict, replace
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd
from django.db import transaction
from django.utils import timezone

from core.errors import Refused
from core.frames import insert_frame
from core.jobs import Context
from core.progress import Progress, stage
from core.tables.values import as_json
from core.templatetags.display import money
from forecasting.models import Run
from planning.engine import outcome, reasons
from planning.engine.menu import Menu
from planning.engine.problem import Problem
from planning.engine.questions import Trials
from planning.engine.solving import Programme, solve
from planning.making import figures
from planning.making.building import Setup, build
from planning.making.decisions import AFRESH
from planning.models import BridgePlan, Plan, Project
from planning.models.plans import STRATEGIES
from planning.request import Request


def run(context: Context) -> dict[str, Any]:
    Plan.objects.filter(finished_at=None).delete()
    request, forecast = Request(**context.params), Run.objects.forecasts().first()
    if not forecast:
        raise Refused("There is no forecast to plan from. Run a forecast first.")
    context.progress(0, "Loading the forecast")
    setup = build(request, forecast)
    problems = [setup.problem, *([setup.problem.at_pace(outcome.FASTER)] if request.faster else [])]
    plans: list[Plan] = []
    try:
        for index, problem in enumerate(problems):
            progress = stage(context.progress, index / len(problems), (index + 1) / len(problems))
            plan = Plan(
                job=context.job,
                run=forecast,
                limited=bool(request.limit),
                twin_of=plans[0] if plans else None,
            )
            _make(plan, request, setup, problem, progress)
            plans.append(plan)
        with transaction.atomic():
            context.check()
            context.job.plans.update(finished_at=timezone.now())
    except Refused as error:
        raise Refused(f"{error} {AFRESH}" if setup.keeps_approved else str(error)) from error
    finally:
        context.job.plans.filter(finished_at=None).delete()
    return {"plan": plans[0].pk}


def _make(plan: Plan, request: Request, setup: Setup, problem: Problem, progress: Progress) -> None:
    budget, answer, solving = setup.budget, {}, stage(progress, 0, 0.85)
    measure = request.target_measure if request.target_measure in outcome.measures(problem) else "area"
    trials = Trials(problem, request.strategy, measure, solving)
    if request.question == "target":
        year = request.target_year or request.start + request.years - 1
        trial, met = trials.least(budget, request.target_pct, year - request.start)
        assert trial.programme
        programme, budget = trial.programme, trial.budget if met else _dearest_year(problem, trial.programme)
        problem = problem.with_budget(budget)
        worst = max(trial.poor_pct[year - request.start :])
        answer["target"] = {
            "pct": request.target_pct,
            "measure": measure,
            "year": year,
            "met": met,
            "reached": worst,
        }
        request = replace(request, year_budgets={})
    else:
        if request.question == "curve":
            points = [{"budget": trial.budget, "poor_pct": trial.poor_pct} for trial in trials.curve(budget)]
            answer["curve"] = {"measure": measure, "points": points}
            solving = stage(progress, 0.8, 0.85)
        programme = solve(problem, request.strategy, solving)

    progress(0.85, "Projecting condition")
    menu = Menu(problem)
    planned, untouched = (
        outcome.simulate(problem, works) for works in (programme.works, programme.works[:0])
    )
    left_out, too_dear = reasons.for_bridges_left_out(problem, menu, programme)
    name = request.name or f"{STRATEGIES[request.strategy]}, {money(budget)} a year"
    plan.name = f"{name[:95]} (faster decay)" if plan.twin_of else name
    plan.version, plan.strategy, plan.policy = version("spankeep"), request.strategy, setup.policy
    plan.automatic, plan.request = request.budget is None, asdict(replace(request, budget=budget))
    plan.result = figures.result(setup, problem, programme, planned, untouched, plan.run)
    plan.result |= answer | {"too_dear": figures.listed(setup, too_dear)}
    plan.save()
    progress(0.92, "Writing the reasons")
    _save_projects(plan, setup, problem, menu, programme, untouched)
    _save_bridges(plan, setup, planned, left_out)


def _dearest_year(problem: Problem, programme: Programme) -> float:
    spent = np.zeros(problem.years)
    for work in programme.works.itertuples():
        for year, amount in problem.payments(work):
            spent[year] += amount
    return float(spent.max())


def _save_projects(
    plan: Plan, setup: Setup, problem: Problem, menu: Menu, programme: Programme, untouched: outcome.Outcome
) -> None:
    works = programme.works
    treatments = pd.DataFrame(problem.treatments).iloc[works["treatment"]].reset_index(drop=True)
    payments = [[amount for _, amount in problem.payments(work)] for work in works.itertuples()]
    rows = (
        treatments[["code", "name", "kind"]]
        .rename(columns={"code": "action"})
        .assign(
            bridge=setup.profiles["bridge"].to_numpy()[works["bridge"]],
            year=works["year"].astype(int) + problem.start,
            basis=works["basis"],
            cost=[sum(each) for each in payments],
            payments=[json.dumps(each) for each in payments],
            benefit=works["benefit"].round(2),
            reason=reasons.for_projects(problem, menu, programme, untouched),
        )
    )
    insert_frame(Project, rows, plan=plan.pk)


def _save_bridges(plan: Plan, setup: Setup, planned: outcome.Outcome, left_out: pd.Series) -> None:
    letters = np.array(list("gfp"))[(planned.shares.cumsum(-1) >= 0.5).argmax(-1)]
    ratings: list[dict[str, Any]] = [{} for _ in left_out]
    treated = (left_out == "").to_numpy()
    for (bridge, component), means in zip(
        planned.ratings.index, planned.ratings.to_numpy(float).round(2), strict=True
    ):
        if treated[bridge]:
            ratings[bridge][component] = means.tolist()
    rows = setup.profiles[["bridge"]].assign(
        classes=["".join(row) for row in letters],
        ratings=[as_json(each) for each in ratings],
        left_out=left_out,
    )
    insert_frame(BridgePlan, rows, plan=plan.pk)
