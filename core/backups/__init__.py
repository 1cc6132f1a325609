"""Backups: a zip of every table and stored file, which restores into SQLite or PostgreSQL alike.

`manifest.json` has the format, the migrations that had been applied, and each table's columns and count.
`tables/LABEL.jsonl` has a JSON list of rows on each line, and `files/` mirrors the storage.
"""
