from typing import Any

from django.db import migrations

ALL = ["deck", "superstructure", "substructure", "culvert", "overall"]
FIELDS = "kind name applies_to components lowest_from lowest_to others_from raises_to unit_cost minimum_cost lead_years repeat_years basis"
DEFAULTS = [
    ("preservation", "Preservation", "any", ALL, 6, 8, 0, 0, 100, 20_000, 0, 8,
     "Sealing, joints, painting and washing, assumed at about 2.5% of the cost of replacement."),
    ("deck", "Deck work", "span", ["deck"], 0, 6, 5, 7, 600, 100_000, 0, 12,
     "Deck repair with an overlay, on a sound structure, assumed at about 15% of the cost of replacement."),
    ("culvert", "Culvert work", "culvert", ["culvert", "overall"], 3, 6, 0, 7, 1000, 100_000, 0, 15,
     "Lining or invert paving, assumed at about a quarter of the cost of replacement."),
    ("rehabilitation", "Rehabilitation", "span", ALL, 3, 5, 0, 7, 1600, 300_000, 2, 15,
     "Major repair of every component, assumed at 40% of the cost of replacement."),
    ("replacement", "Replacement", "any", ALL, 0, 5, 0, 9, 4000, 750_000, 3, 40,
     "A round figure of about $370 a square foot for a US highway bridge with its approaches, not taken from bids."),
]  # fmt: skip


def add_treatments(apps: Any, schema_editor: Any) -> None:
    for values in DEFAULTS:
        effect = {"slows_pct": 50, "slows_years": 8} if values[0] == "preservation" else {}
        fields = dict(zip(FIELDS.split(), values, strict=True))
        apps.get_model("planning", "Treatment").objects.create(
            code=values[0], assumed=True, **fields, **effect
        )


class Migration(migrations.Migration):
    dependencies = [("planning", "0001_initial")]
    operations = [migrations.RunPython(add_treatments, migrations.RunPython.noop)]
