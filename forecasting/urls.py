from django.urls import path

from forecasting import views

urlpatterns = [
    path("runs/", views.runs, name="runs"),
    path("runs/start/", views.forecast_now, name="forecast-now"),
    path("runs/review/", views.surprises, name="surprises"),
    path("runs/<int:pk>/", views.run_page, name="run"),
    *(
        path(f"runs/<int:pk>/{content}/", views.run_file, {"content": content}, name=f"run-{content}")
        for content in ("upkeep", "no-work", "generated", "elements")
    ),
    path("accuracy/", views.accuracy_page, name="accuracy"),
    path("schedules/", views.schedules, name="schedules"),
    path("schedules/<int:pk>/", views.schedules, name="schedule"),
    path("schedules/<int:pk>/delete/", views.delete_schedule, name="delete-schedule"),
    path("settings/lives/", views.lives, name="lives"),
]
