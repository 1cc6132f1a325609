"""Uploading files, and the simulated network."""

from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from assets.facts import FACTS
from assets.models import Bridge
from core import jobs
from core.access import visible
from core.downloads import download
from core.frames import read_frame
from core.models import Job
from inspections import services
from inspections.export import inspections_table
from inspections.forms import UploadForm
from inspections.models import Remark, Source

RECENT_FILES = 10


def upload(request: HttpRequest) -> HttpResponse:
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        params = dict(form.cleaned_data)
        params["files"] = [services.keep_file(file, file.name) for file in params.pop("uploads")]
        return redirect(jobs.submit("import", params | {"dry_run": "check" in request.POST}, request.user))
    recent = visible(Source, request.user).filter(revision__number__isnull=False).select_related("revision")
    context = {"form": form, "facts": FACTS, "recent": recent.order_by("-pk")[:RECENT_FILES]}
    return render(request, "inspections/upload.html", context)


@require_POST
def confirm(request: HttpRequest, pk: int) -> HttpResponse:
    """Import the files that a job only checked."""
    job = get_object_or_404(visible(Job, request.user), pk=pk, kind="import")
    return redirect(jobs.submit("import", job.params | {"dry_run": False}, request.user))


def import_log(request: HttpRequest, pk: int) -> FileResponse:
    job = get_object_or_404(visible(Job, request.user), pk=pk)
    remarks = visible(Remark, request.user).filter(source__job=job).order_by("source", "line", "pk")
    table = read_frame(remarks, ["source__name", "line", "column", "kind", "cause"])
    return download(request, f"import-{pk}-log", [table.rename(columns={"source__name": "file"})])


def export(request: HttpRequest) -> FileResponse:
    return download(request, "inspections", [inspections_table(visible(Bridge, request.user))])


@require_POST
def add_demo(request: HttpRequest) -> HttpResponse:
    jobs.submit("demo", {}, request.user)
    return redirect("dashboard")


@require_POST
def remove_demo(request: HttpRequest) -> HttpResponse:
    services.remove_demo()
    messages.success(request, "The simulated network is removed.")
    return redirect("dashboard")
