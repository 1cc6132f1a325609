import django.core.validators
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("assets", "0001_initial"),
        ("core", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Factor",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("region", models.CharField(blank=True, help_text="Blank for every bridge.", max_length=200)),
                ("year", models.SmallIntegerField()),
                ("name", models.CharField(max_length=200)),
                ("value", models.FloatField()),
                (
                    "added_in",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="core.revision"
                    ),
                ),
                (
                    "replaced_in",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="core.revision",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Run",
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
                            ("forecast", "Forecast"),
                            ("backfill", "Backfill"),
                            ("backtest", "Backtest"),
                        ],
                        max_length=10,
                    ),
                ),
                ("version", models.CharField(max_length=40)),
                ("simulated", models.BooleanField()),
                (
                    "model",
                    models.CharField(
                        choices=[
                            ("best", "Best by backtest"),
                            ("tdnn", "TDNN"),
                            ("tdnn_no_bpm", "TDNN without BPM"),
                            ("arima", "ARIMA"),
                            ("markov", "Markov chain"),
                            ("persistence", "Persistence"),
                        ],
                        max_length=20,
                    ),
                ),
                ("bpm", models.BooleanField()),
                ("seed", models.PositiveIntegerField()),
                (
                    "service_lives",
                    models.JSONField(
                        help_text="[component, material, years] for each life that the agency had set."
                    ),
                ),
                ("through", models.SmallIntegerField()),
                (
                    "risk_year",
                    models.SmallIntegerField(
                        help_text="The year for which bridges are ranked by chance of poor."
                    ),
                ),
                (
                    "elements",
                    models.JSONField(
                        default=dict, help_text="count, choice and backtest, if there were elements."
                    ),
                ),
                (
                    "network",
                    models.JSONField(default=dict, help_text="See forecasting.network.NetworkTotals."),
                ),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "data",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="core.revision"
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="runs", to="core.job"
                    ),
                ),
                (
                    "previous",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="forecasting.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Fit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("bridges", models.PositiveIntegerField()),
                ("choice", models.TextField(blank=True)),
                ("weights", models.JSONField(default=dict)),
                ("backtest", models.JSONField(null=True)),
                ("dependence", models.FloatField(default=1)),
                (
                    "scale",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="assets.ratingscale"
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="fits", to="forecasting.run"
                    ),
                ),
            ],
            options={
                "ordering": ["-bridges"],
            },
        ),
        migrations.CreateModel(
            name="Schedule",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "frequency",
                    models.CharField(
                        choices=[
                            ("import", "Whenever the data changes"),
                            ("daily", "Every day"),
                            ("weekly", "Every week"),
                            ("monthly", "On the first of every month"),
                        ],
                        default="weekly",
                        max_length=10,
                        verbose_name="when",
                    ),
                ),
                (
                    "weekday",
                    models.PositiveSmallIntegerField(
                        choices=[
                            (0, "Monday"),
                            (1, "Tuesday"),
                            (2, "Wednesday"),
                            (3, "Thursday"),
                            (4, "Friday"),
                            (5, "Saturday"),
                            (6, "Sunday"),
                        ],
                        default=0,
                        help_text="For a weekly schedule.",
                    ),
                ),
                (
                    "hour",
                    models.PositiveSmallIntegerField(
                        choices=[
                            (0, "00:00"),
                            (1, "01:00"),
                            (2, "02:00"),
                            (3, "03:00"),
                            (4, "04:00"),
                            (5, "05:00"),
                            (6, "06:00"),
                            (7, "07:00"),
                            (8, "08:00"),
                            (9, "09:00"),
                            (10, "10:00"),
                            (11, "11:00"),
                            (12, "12:00"),
                            (13, "13:00"),
                            (14, "14:00"),
                            (15, "15:00"),
                            (16, "16:00"),
                            (17, "17:00"),
                            (18, "18:00"),
                            (19, "19:00"),
                            (20, "20:00"),
                            (21, "21:00"),
                            (22, "22:00"),
                            (23, "23:00"),
                        ],
                        default=2,
                    ),
                ),
                (
                    "model",
                    models.CharField(
                        choices=[
                            ("best", "Best by backtest"),
                            ("tdnn", "TDNN"),
                            ("arima", "ARIMA"),
                            ("markov", "Markov chain"),
                            ("persistence", "Persistence"),
                        ],
                        default="best",
                        max_length=20,
                    ),
                ),
                ("enabled", models.BooleanField(default=True)),
                ("next_at", models.DateTimeField(null=True)),
                (
                    "last_job",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="core.job",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="ServiceLife",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("component", models.CharField(max_length=20)),
                ("material", models.CharField(max_length=30)),
                (
                    "years",
                    models.FloatField(
                        validators=[
                            django.core.validators.MinValueValidator(3),
                            django.core.validators.MaxValueValidator(150),
                        ]
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("component", "material"), name="one_life_each")
                ],
            },
        ),
        migrations.CreateModel(
            name="GeneratedHistory",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("component", models.CharField(max_length=20)),
                ("passed", models.BooleanField()),
                ("years", models.JSONField()),
                ("chances", models.BinaryField()),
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
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="forecasting.run",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "indexes": [models.Index(fields=["run", "bridge"], name="forecasting_run_id_3fa78c_idx")],
            },
        ),
        migrations.CreateModel(
            name="ElementCourse",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("element", models.PositiveIntegerField()),
                ("parent", models.PositiveIntegerField()),
                ("kind", models.CharField(help_text="upkeep, no-work or generated.", max_length=10)),
                ("passed", models.BooleanField()),
                ("years", models.JSONField()),
                ("figures", models.BinaryField()),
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
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="forecasting.run",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "indexes": [models.Index(fields=["run", "bridge"], name="forecasting_run_id_268bae_idx")],
            },
        ),
        migrations.CreateModel(
            name="BridgeForecast",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("poor_chance", models.FloatField(help_text="In the run's risk year, with usual upkeep.")),
                ("change", models.FloatField(help_text="Of that chance, since the previous run.", null=True)),
                (
                    "poor_year",
                    models.SmallIntegerField(
                        help_text="When poor is first likelier than not, with no work.", null=True
                    ),
                ),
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
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="forecasting.run",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "indexes": [models.Index(fields=["run", "bridge"], name="forecasting_run_id_a91168_idx")],
            },
        ),
        migrations.CreateModel(
            name="SeriesForecast",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("component", models.CharField(max_length=20)),
                (
                    "current",
                    models.BooleanField(help_text="Whether it counts towards the bridge's condition."),
                ),
                ("method", models.CharField(max_length=100)),
                ("last_year", models.SmallIntegerField()),
                ("last_rating", models.FloatField(null=True)),
                ("curve", models.PositiveIntegerField()),
                ("new_curve", models.PositiveIntegerField()),
                ("upkeep", models.BinaryField()),
                ("no_work", models.BinaryField()),
                ("drivers", models.JSONField(default=dict)),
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
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="forecasting.run",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "indexes": [models.Index(fields=["run", "bridge"], name="forecasting_run_id_e1715c_idx")],
            },
        ),
        migrations.CreateModel(
            name="Surprise",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("component", models.CharField(max_length=20)),
                ("year", models.SmallIntegerField()),
                ("rating", models.FloatField()),
                ("lower", models.FloatField()),
                ("upper", models.FloatField()),
                ("reviewed_at", models.DateTimeField(null=True)),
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
                    "reviewed_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="forecasting.run",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "indexes": [models.Index(fields=["run", "bridge"], name="forecasting_run_id_421739_idx")],
            },
        ),
    ]
