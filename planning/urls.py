from django.urls import path

from planning.views import plans, policy, projects

urlpatterns = [
    path("plans/", plans.plan_list, name="plans"),
    path("plans/new/", plans.new_plan, name="new-plan"),
    path("plans/compare/", plans.compare, name="compare"),
    path("plans/<int:pk>/", plans.plan_page, name="plan"),
    path("plans/<int:pk>/map/", plans.map_points, name="plan-map"),
    *(
        path(f"plans/<int:pk>/plan.{suffix}", plans.plan_file, {"suffix": suffix}, name=f"plan-{suffix}")
        for suffix in ("csv", "xlsx", "pdf")
    ),
    path("plans/<int:pk>/solve/", plans.solve_again, name="solve-again"),
    path("plans/<int:pk>/discard/", plans.discard_pins, name="discard-pins"),
    path("plans/<int:pk>/approve/", plans.approve, name="approve"),
    path("plans/<int:pk>/withdraw/", plans.withdraw, name="withdraw"),
    path("plans/<int:pk>/delete/", plans.delete, name="delete-plan"),
    path("plans/<int:pk>/programme/", projects.programme, name="programme"),
    path("plans/projects/<int:pk>/", projects.project_page, name="project"),
    path("plans/projects/<int:pk>/pin/", projects.pin, name="pin"),
    path("plans/projects/<int:pk>/not-done/", projects.mark_not_done, name="not-done"),
    path("treatments/", policy.treatments, name="treatments"),
    path("treatments/new/", policy.treatment, name="new-treatment"),
    path("treatments/<int:pk>/", policy.treatment, name="treatment"),
    path("commitments/", policy.rules, name="rules"),
    path("commitments/<int:pk>/delete/", policy.delete_rule, name="delete-rule"),
]
