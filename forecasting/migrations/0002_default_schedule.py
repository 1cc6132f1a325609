from typing import Any

from django.db import migrations


def add_schedule(apps: Any, schema_editor: Any) -> None:
    apps.get_model("forecasting", "Schedule").objects.create(frequency="import")


class Migration(migrations.Migration):
    dependencies = [("forecasting", "0001_initial")]
    operations = [migrations.RunPython(add_schedule, migrations.RunPython.noop)]
