"""Pages for jobs and for the user's own account."""

from typing import Any

from django.conf import settings
from django.contrib.auth import views as auth
from django.contrib.auth.models import User
from django.contrib.messages.views import SuccessMessageMixin
from django.core.paginator import Page, Paginator
from django.db import connection
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.template.loader import render_to_string
from django.urls import reverse_lazy
from django.views.decorators.http import require_POST
from django.views.generic import UpdateView

from core import jobs
from core.access import visible
from core.jobs.queue import KINDS
from core.models import Job

PAGE_SIZE = 50


def posted(request: HttpRequest) -> QueryDict | None:
    """The data to bind a form to."""
    return request.POST if request.method == "POST" else None


def keys(values: QueryDict, name: str) -> list[int]:
    """The values of a parameter that could be database keys."""
    return [int(value) for value in values.getlist(name) if value.isdecimal() and len(value) < 19]


def page_of(request: HttpRequest, rows: QuerySet[Any]) -> Page:
    return Paginator(rows, PAGE_SIZE).get_page(request.GET.get("page"))


def activity(user: Any) -> dict[str, Any]:
    """For core/live.html. The count comes first, so that a job which ends in between reloads the page."""
    own = visible(Job, user)
    ended = own.exclude(state__in=Job.OPEN).count()
    return {"jobs_ended": ended, "open_jobs": list(own.filter(state__in=Job.OPEN).order_by("pk"))}


def unseen_failures(user: Any) -> QuerySet[Any]:
    """A job that nobody started belongs to the administrators."""
    mine = Q(created_by=user) | Q(created_by=None) if user.is_superuser else Q(created_by=user)
    return visible(Job, user).filter(mine, state=Job.State.FAILED, attended=False, seen=False)


def job_list(request: HttpRequest) -> HttpResponse:
    page = page_of(
        request, visible(Job, request.user).select_related("created_by").defer("log", "result", "params")
    )
    return render(request, "core/jobs.html", activity(request.user) | {"page": page})


def job_page(request: HttpRequest, pk: int) -> HttpResponse:
    live = activity(request.user)
    job = get_object_or_404(visible(Job, request.user), pk=pk)
    if job.state == Job.State.FAILED:
        unseen_failures(request.user).filter(pk=pk).update(seen=True)
    return render(request, "core/job.html", live | {"job": job, "result_template": KINDS[job.kind].template})


def job_progress(request: HttpRequest) -> HttpResponse:
    live = activity(request.user)
    return HttpResponse(
        render_to_string("core/progress.html", live), headers={"Jobs-Ended": live["jobs_ended"]}
    )


@require_POST
def job_cancel(request: HttpRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(visible(Job, request.user), pk=pk)
    jobs.cancel(job)
    return redirect(job)


@require_POST
def job_retry(request: HttpRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(
        visible(Job, request.user), pk=pk, state__in=[Job.State.FAILED, Job.State.CANCELLED]
    )
    return redirect(jobs.submit(job.kind, job.params, request.user))


def health(request: HttpRequest) -> HttpResponse:
    connection.ensure_connection()
    return HttpResponse("ok\n", content_type="text/plain")


class Account(SuccessMessageMixin, UpdateView):
    model = User
    fields = ["email"]
    template_name = "core/account.html"
    extra_context = {"mail_is_on": bool(settings.EMAIL_URL)}
    success_url = reverse_lazy("account")
    success_message = "Saved."

    def get_object(self, queryset: Any = None) -> Any:
        return self.request.user


class Password(SuccessMessageMixin, auth.PasswordChangeView):
    template_name = "core/form.html"
    success_url = reverse_lazy("account")
    success_message = "Your password is changed."
