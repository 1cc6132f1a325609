import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("core", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="RatingScale",
            fields=[
                (
                    "name",
                    models.SlugField(
                        help_text="Short, as typed after --scale.",
                        max_length=30,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("title", models.CharField(max_length=100)),
                ("best", models.PositiveSmallIntegerField(verbose_name="best rating")),
                ("worst", models.PositiveSmallIntegerField(verbose_name="worst rating")),
                ("good", models.PositiveSmallIntegerField(verbose_name="worst rating that is good")),
                ("fair", models.PositiveSmallIntegerField(verbose_name="worst rating that is fair")),
                (
                    "critical",
                    models.PositiveSmallIntegerField(
                        help_text="Plans treat bridges at this rating or worse first.",
                        verbose_name="best rating that is critical",
                    ),
                ),
                ("fractional", models.BooleanField(default=False, verbose_name="ratings may have decimals")),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Bridge",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("agency", models.CharField(blank=True, max_length=64)),
                ("number", models.CharField(max_length=64)),
                ("simulated", models.BooleanField(db_index=True, default=False)),
                (
                    "added_in",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="core.revision"
                    ),
                ),
                (
                    "scale",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="assets.ratingscale",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="BridgeYear",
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
                ("year", models.SmallIntegerField()),
                (
                    "source_year",
                    models.SmallIntegerField(
                        help_text="The year of the file. A later year outranks an earlier."
                    ),
                ),
                ("federal", models.BooleanField(help_text="Whether the file was an FHWA inventory.")),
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
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddConstraint(
            model_name="bridge",
            constraint=models.UniqueConstraint(
                fields=("number", "agency", "simulated"), name="one_bridge_per_id"
            ),
        ),
    ]
