import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("assets", "0001_initial"),
        ("core", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Element",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("date", models.CharField(max_length=10)),
                ("element", models.PositiveIntegerField()),
                ("parent", models.PositiveIntegerField(help_text="The element that it protects, or 0.")),
                ("cs1", models.FloatField()),
                ("cs2", models.FloatField()),
                ("cs3", models.FloatField()),
                ("cs4", models.FloatField()),
                ("source_year", models.SmallIntegerField()),
                (
                    "added_in",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="core.revision"
                    ),
                ),
                (
                    "bridge",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="assets.bridge"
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
            name="Inspection",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "date",
                    models.CharField(
                        help_text="As precise as it is known: 2021, 2021-03 or 2021-03-05.", max_length=10
                    ),
                ),
                ("deck", models.CharField(blank=True, max_length=16)),
                ("superstructure", models.CharField(blank=True, max_length=16)),
                ("substructure", models.CharField(blank=True, max_length=16)),
                ("culvert", models.CharField(blank=True, max_length=16)),
                ("overall", models.CharField(blank=True, max_length=16)),
                ("lowest", models.FloatField(null=True)),
                (
                    "condition",
                    models.CharField(
                        blank=True,
                        choices=[("good", "Good"), ("fair", "Fair"), ("poor", "Poor")],
                        max_length=4,
                    ),
                ),
                (
                    "added_in",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="core.revision"
                    ),
                ),
                (
                    "bridge",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="assets.bridge"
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
            name="Profile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(blank=True, max_length=200)),
                ("carries", models.CharField(blank=True, max_length=200)),
                ("crosses", models.CharField(blank=True, max_length=200)),
                ("location", models.CharField(blank=True, max_length=200)),
                ("region", models.CharField(blank=True, max_length=200)),
                ("district", models.CharField(blank=True, max_length=200)),
                ("county", models.CharField(blank=True, max_length=200)),
                ("owner", models.CharField(blank=True, max_length=200)),
                ("status", models.CharField(blank=True, max_length=200)),
                ("material", models.CharField(blank=True, max_length=200)),
                ("design", models.CharField(blank=True, max_length=200)),
                ("year_built", models.SmallIntegerField(null=True)),
                ("year_rebuilt", models.SmallIntegerField(null=True)),
                ("year_retired", models.SmallIntegerField(null=True)),
                ("length_m", models.FloatField(null=True)),
                ("width_m", models.FloatField(null=True)),
                ("deck_area_m2", models.FloatField(null=True)),
                ("spans", models.SmallIntegerField(null=True)),
                ("max_span_m", models.FloatField(null=True)),
                ("road_class", models.CharField(blank=True, max_length=200)),
                ("nhs", models.BooleanField(null=True)),
                ("lanes", models.SmallIntegerField(null=True)),
                ("adt", models.IntegerField(null=True)),
                ("adt_year", models.SmallIntegerField(null=True)),
                ("truck_pct", models.FloatField(null=True)),
                ("detour_km", models.FloatField(null=True)),
                ("scour", models.CharField(blank=True, max_length=200)),
                ("fracture_critical", models.BooleanField(null=True)),
                ("interval_months", models.SmallIntegerField(null=True)),
                ("latitude", models.FloatField(null=True)),
                ("longitude", models.FloatField(null=True)),
                ("custom", models.JSONField(default=dict)),
                ("title", models.CharField(blank=True, max_length=410)),
                ("inspections", models.PositiveIntegerField()),
                ("inspected", models.CharField(blank=True, max_length=10)),
                ("deck", models.FloatField(null=True)),
                ("superstructure", models.FloatField(null=True)),
                ("substructure", models.FloatField(null=True)),
                ("culvert", models.FloatField(null=True)),
                ("overall", models.FloatField(null=True)),
                ("lowest", models.FloatField(null=True)),
                (
                    "condition",
                    models.CharField(
                        blank=True,
                        choices=[("good", "Good"), ("fair", "Fair"), ("poor", "Poor")],
                        max_length=4,
                    ),
                ),
                (
                    "added_in",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="core.revision"
                    ),
                ),
                (
                    "bridge",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="assets.bridge"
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
            name="Source",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=300)),
                ("file", models.FileField(max_length=300, upload_to="")),
                (
                    "digest",
                    models.CharField(
                        help_text="Of the file's bytes and the options that it was read with.", max_length=64
                    ),
                ),
                ("format", models.CharField(max_length=50)),
                ("year", models.SmallIntegerField()),
                ("census", models.JSONField(default=dict)),
                ("unread", models.JSONField(default=list)),
                (
                    "job",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="sources", to="core.job"
                    ),
                ),
                (
                    "revision",
                    models.ForeignKey(
                        help_text="Null if it stored nothing.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        to="core.revision",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Report",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "date",
                    models.CharField(
                        help_text="As precise as it is known: 2021, 2021-03 or 2021-03-05.", max_length=10
                    ),
                ),
                ("deck", models.CharField(blank=True, max_length=16)),
                ("superstructure", models.CharField(blank=True, max_length=16)),
                ("substructure", models.CharField(blank=True, max_length=16)),
                ("culvert", models.CharField(blank=True, max_length=16)),
                ("overall", models.CharField(blank=True, max_length=16)),
                ("source_year", models.SmallIntegerField()),
                ("line", models.PositiveIntegerField()),
                (
                    "added_in",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="core.revision"
                    ),
                ),
                (
                    "bridge",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="assets.bridge"
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="inspections.source"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Remark",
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
                            ("rejected", "Row rejected"),
                            ("conflict", "Files disagree"),
                            ("note", "Note"),
                        ],
                        max_length=10,
                    ),
                ),
                ("line", models.PositiveIntegerField(help_text="0 for the file as a whole.")),
                ("column", models.TextField(blank=True)),
                ("cause", models.TextField()),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="remarks",
                        to="inspections.source",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Work",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("date", models.CharField(max_length=10)),
                ("code", models.CharField(help_text="Of its treatment.", max_length=40)),
                ("name", models.CharField(max_length=100)),
                ("cost", models.BigIntegerField(null=True)),
                ("components", models.JSONField()),
                (
                    "raises_to",
                    models.PositiveSmallIntegerField(
                        help_text="An NBI rating, or its equivalent on another scale."
                    ),
                ),
                ("renews", models.BooleanField()),
                ("slows", models.FloatField(help_text="The share taken off decay.")),
                ("slows_years", models.PositiveSmallIntegerField()),
                ("recorded_by", models.CharField(blank=True, max_length=150)),
                (
                    "added_in",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="core.revision"
                    ),
                ),
                (
                    "bridge",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="assets.bridge"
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
    ]
