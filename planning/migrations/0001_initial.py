import django.core.validators
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("assets", "0001_initial"),
        ("core", "0001_initial"),
        ("forecasting", "0001_initial"),
        ("inspections", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Assumptions",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "discount_pct",
                    models.FloatField(
                        default=4,
                        validators=[
                            django.core.validators.MinValueValidator(0.5),
                            django.core.validators.MaxValueValidator(20),
                        ],
                        verbose_name="discount rate (% a year)",
                    ),
                ),
                (
                    "inflation_pct",
                    models.FloatField(
                        default=3,
                        validators=[
                            django.core.validators.MinValueValidator(-5),
                            django.core.validators.MaxValueValidator(25),
                        ],
                        verbose_name="cost inflation (% a year)",
                    ),
                ),
                (
                    "traffic",
                    models.FloatField(
                        default=1,
                        help_text="Added for each tenfold of traffic above about 1,000 vehicles a day.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(10),
                        ],
                    ),
                ),
                (
                    "detour",
                    models.FloatField(
                        default=0.25,
                        help_text="Added in full for a detour of 20 km or more.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(10),
                        ],
                    ),
                ),
                (
                    "scour",
                    models.FloatField(
                        default=0.25,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(10),
                        ],
                        verbose_name="scour-critical",
                    ),
                ),
                (
                    "posting",
                    models.FloatField(
                        default=0.25,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(10),
                        ],
                        verbose_name="posted for load",
                    ),
                ),
                (
                    "fracture",
                    models.FloatField(
                        default=0.25,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(10),
                        ],
                        verbose_name="fracture-critical",
                    ),
                ),
                (
                    "safety",
                    models.BooleanField(default=True, verbose_name="treat bridges rated 3 or lower first"),
                ),
                (
                    "large_project_pct",
                    models.PositiveSmallIntegerField(
                        default=50,
                        help_text="A dearer project is paid over up to five years.",
                        validators=[
                            django.core.validators.MinValueValidator(5),
                            django.core.validators.MaxValueValidator(100),
                        ],
                        verbose_name="large project (% of a year's budget)",
                    ),
                ),
                (
                    "committed_years",
                    models.PositiveSmallIntegerField(
                        default=4,
                        help_text="Later plans keep these years' projects.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(40),
                        ],
                        verbose_name="years that approval commits",
                    ),
                ),
                (
                    "first_budget_rate",
                    models.FloatField(
                        default=80,
                        help_text="The default is 2% of the assumed cost of replacement.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(10000),
                        ],
                        verbose_name="budget of the automatic plan ($ per m² of deck a year)",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Treatment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "code",
                    models.SlugField(
                        help_text="Its name in the action column of files.", max_length=40, unique=True
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("preservation", "Preservation"),
                            ("deck", "Deck work"),
                            ("culvert", "Culvert work"),
                            ("rehabilitation", "Rehabilitation"),
                            ("replacement", "Replacement"),
                        ],
                        help_text="A replacement makes its components new.",
                        max_length=20,
                    ),
                ),
                ("enabled", models.BooleanField(default=True, verbose_name="plans may choose it")),
                (
                    "applies_to",
                    models.CharField(
                        choices=[
                            ("any", "Any structure"),
                            ("span", "Bridges, not culverts"),
                            ("culvert", "Culverts"),
                        ],
                        max_length=10,
                    ),
                ),
                ("components", models.JSONField()),
                (
                    "lowest_from",
                    models.PositiveSmallIntegerField(
                        choices=[
                            (0, "0 Failed"),
                            (1, "1 Imminent failure"),
                            (2, "2 Critical"),
                            (3, "3 Serious"),
                            (4, "4 Poor"),
                            (5, "5 Fair"),
                            (6, "6 Satisfactory"),
                            (7, "7 Good"),
                            (8, "8 Very good"),
                            (9, "9 Excellent"),
                        ],
                        default=0,
                        verbose_name="their lowest rating is at least",
                    ),
                ),
                (
                    "lowest_to",
                    models.PositiveSmallIntegerField(
                        choices=[
                            (0, "0 Failed"),
                            (1, "1 Imminent failure"),
                            (2, "2 Critical"),
                            (3, "3 Serious"),
                            (4, "4 Poor"),
                            (5, "5 Fair"),
                            (6, "6 Satisfactory"),
                            (7, "7 Good"),
                            (8, "8 Very good"),
                            (9, "9 Excellent"),
                        ],
                        default=6,
                        verbose_name="and at most",
                    ),
                ),
                (
                    "others_from",
                    models.PositiveSmallIntegerField(
                        choices=[
                            (0, "0 Failed"),
                            (1, "1 Imminent failure"),
                            (2, "2 Critical"),
                            (3, "3 Serious"),
                            (4, "4 Poor"),
                            (5, "5 Fair"),
                            (6, "6 Satisfactory"),
                            (7, "7 Good"),
                            (8, "8 Very good"),
                            (9, "9 Excellent"),
                        ],
                        default=0,
                        verbose_name="other components are at least",
                    ),
                ),
                (
                    "raises_to",
                    models.PositiveSmallIntegerField(
                        choices=[
                            (0, "No change"),
                            (1, "1 Imminent failure"),
                            (2, "2 Critical"),
                            (3, "3 Serious"),
                            (4, "4 Poor"),
                            (5, "5 Fair"),
                            (6, "6 Satisfactory"),
                            (7, "7 Good"),
                            (8, "8 Very good"),
                            (9, "9 Excellent"),
                        ],
                        default=0,
                        verbose_name="raises them to",
                    ),
                ),
                (
                    "slows_pct",
                    models.PositiveSmallIntegerField(
                        default=0,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(100),
                        ],
                        verbose_name="slows decay by (%)",
                    ),
                ),
                (
                    "slows_years",
                    models.PositiveSmallIntegerField(
                        default=0,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(50),
                        ],
                        verbose_name="for (years)",
                    ),
                ),
                (
                    "unit_cost",
                    models.FloatField(
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000000.0),
                        ],
                        verbose_name="cost ($ per m² of deck)",
                    ),
                ),
                (
                    "minimum_cost",
                    models.FloatField(
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(10000000000.0),
                        ],
                        verbose_name="minimum cost ($)",
                    ),
                ),
                (
                    "lead_years",
                    models.PositiveSmallIntegerField(
                        default=0,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(15),
                        ],
                        verbose_name="years to prepare",
                    ),
                ),
                (
                    "repeat_years",
                    models.PositiveSmallIntegerField(
                        default=10,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(100),
                        ],
                        verbose_name="years before a repeat",
                    ),
                ),
                (
                    "basis",
                    models.TextField(blank=True, max_length=1000, verbose_name="basis of these figures"),
                ),
                (
                    "assumed",
                    models.BooleanField(
                        default=False, help_text="Whether it still has the figures it came with."
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Plan",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=120)),
                ("version", models.CharField(max_length=40)),
                ("automatic", models.BooleanField()),
                (
                    "strategy",
                    models.CharField(
                        choices=[
                            ("optimal", "Optimal"),
                            ("benefit-cost", "Benefit-cost"),
                            ("worst-first", "Worst first"),
                            ("none", "No work"),
                        ],
                        max_length=20,
                    ),
                ),
                ("request", models.JSONField(help_text="See planning.request.Request.")),
                (
                    "policy",
                    models.JSONField(help_text="The treatments, assumptions and rules that were in force."),
                ),
                ("result", models.JSONField(help_text="See planning.making.figures.")),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "pins",
                    models.JSONField(
                        default=list, help_text="Changes that wait for the plan to be solved again."
                    ),
                ),
                ("approved_at", models.DateTimeField(null=True)),
                (
                    "approved_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="plans", to="core.job"
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="plans",
                        to="forecasting.run",
                    ),
                ),
                (
                    "twin_of",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="faster",
                        to="planning.plan",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Rule",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("committed", "Committed"),
                            ("forced", "Forced"),
                            ("forbidden", "Forbidden"),
                        ],
                        default="committed",
                        max_length=10,
                        verbose_name="rule",
                    ),
                ),
                (
                    "year",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1900),
                            django.core.validators.MaxValueValidator(2200),
                        ],
                    ),
                ),
                (
                    "payments",
                    models.JSONField(
                        default=list, help_text="Dollars for each of the years that end with `year`."
                    ),
                ),
                ("imported", models.BooleanField(default=False)),
                (
                    "bridge",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="assets.bridge"
                    ),
                ),
                (
                    "treatment",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="planning.treatment",
                    ),
                ),
            ],
            options={
                "ordering": ["year", "pk"],
            },
        ),
        migrations.CreateModel(
            name="BridgePlan",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "classes",
                    models.CharField(help_text="The median class in each year: g, f or p.", max_length=50),
                ),
                (
                    "ratings",
                    models.JSONField(
                        help_text="By component, the expected rating in each year, if it gets work."
                    ),
                ),
                ("left_out", models.TextField(blank=True, help_text="Why it gets no work.")),
                (
                    "bridge",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="assets.bridge",
                    ),
                ),
                (
                    "plan",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="planning.plan",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["plan", "bridge"], name="planning_br_plan_id_a73600_idx")],
            },
        ),
        migrations.CreateModel(
            name="Project",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("year", models.SmallIntegerField()),
                ("action", models.CharField(max_length=40)),
                ("name", models.CharField(max_length=100)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("preservation", "Preservation"),
                            ("deck", "Deck work"),
                            ("culvert", "Culvert work"),
                            ("rehabilitation", "Rehabilitation"),
                            ("replacement", "Replacement"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "basis",
                    models.CharField(
                        choices=[
                            ("chosen", "Chosen"),
                            ("safety", "Safety rule"),
                            ("committed", "Committed"),
                            ("forced", "Forced"),
                        ],
                        max_length=10,
                    ),
                ),
                ("cost", models.BigIntegerField()),
                (
                    "payments",
                    models.JSONField(help_text="Dollars for each of the years that end with `year`."),
                ),
                ("benefit", models.FloatField()),
                ("reason", models.TextField()),
                (
                    "bridge",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="assets.bridge"
                    ),
                ),
                (
                    "plan",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="projects",
                        to="planning.plan",
                    ),
                ),
                (
                    "work",
                    models.ForeignKey(
                        help_text="Once it is done.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="inspections.work",
                    ),
                ),
            ],
            options={
                "ordering": ["year", "-cost", "pk"],
                "indexes": [
                    models.Index(fields=["plan", "bridge", "year"], name="planning_pr_plan_id_25695c_idx")
                ],
            },
        ),
    ]
