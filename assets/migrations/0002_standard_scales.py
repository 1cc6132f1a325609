from typing import Any

from django.db import migrations


def add_scales(apps: Any, schema_editor: Any) -> None:
    create = apps.get_model("assets", "RatingScale").objects.create
    create(name="nbi", title="NBI condition rating", worst=0, best=9, good=7, fair=5, critical=3)
    create(
        name="bci",
        title="Bridge Condition Index",
        worst=0,
        best=100,
        good=70,
        fair=60,
        critical=40,
        fractional=True,
    )


class Migration(migrations.Migration):
    dependencies = [("assets", "0001_initial")]
    operations = [migrations.RunPython(add_scales, migrations.RunPython.noop)]
