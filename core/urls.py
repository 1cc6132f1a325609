from django.contrib.auth import views as auth

from core import views
from core.routes import ANYONE, ENGINEER, VIEWER, route

urlpatterns = [
    route("healthz", views.health, "health", ANYONE),
    route("login/", auth.LoginView.as_view(), "login", ANYONE),
    route("logout/", auth.LogoutView.as_view(), "logout", VIEWER),
    route("account/", views.Account.as_view(), "account", VIEWER),
    route("account/password/", views.Password.as_view(), "password", VIEWER),
    route("jobs/", views.job_list, "jobs", VIEWER),
    route("jobs/progress/", views.job_progress, "job-progress", VIEWER),
    route("jobs/<int:pk>/", views.job_page, "job", VIEWER),
    route("jobs/<int:pk>/cancel/", views.job_cancel, "job-cancel", ENGINEER),
    route("jobs/<int:pk>/retry/", views.job_retry, "job-retry", ENGINEER),
]
