from django.db import migrations

COLUMNS = (
    "added_in_id, bridge_id, date, element, parent, environment, defect, cs1, cs2, cs3, cs4, source_year"
)


class Migration(migrations.Migration):
    """Elements are derived from reports, so each one in force needs a report that says the same."""

    dependencies = [("inspections", "0002_edits_and_undo")]
    operations = [
        migrations.RunSQL(
            f"INSERT INTO inspections_elementreport ({COLUMNS}) SELECT {COLUMNS} FROM inspections_element "
            "WHERE replaced_in_id IS NULL OR replaced_in_id IN (SELECT id FROM core_revision WHERE number IS NULL)",
            migrations.RunSQL.noop,
        )
    ]
