from django.contrib.auth import views as auth
from django.urls import path

from core import views

urlpatterns = [
    path("healthz", views.health, name="health"),
    path("login/", auth.LoginView.as_view(), name="login"),
    path("logout/", auth.LogoutView.as_view(), name="logout"),
    path("account/", views.Account.as_view(), name="account"),
    path("account/password/", views.Password.as_view(), name="password"),
    path("jobs/", views.job_list, name="jobs"),
    path("jobs/progress/", views.job_progress, name="job-progress"),
    path("jobs/<int:pk>/", views.job_page, name="job"),
    path("jobs/<int:pk>/cancel/", views.job_cancel, name="job-cancel"),
    path("jobs/<int:pk>/retry/", views.job_retry, name="job-retry"),
]
