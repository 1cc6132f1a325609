"""A plan as files: the plan file, a workbook and a PDF."""
