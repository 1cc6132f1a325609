"""Changes to the store that are written in many short transactions and become visible in one."""

from typing import Self, cast

from django.db import connection, models
from django.db.models.expressions import RawSQL
from django.utils import timezone

from core.models.visibility import BridgeRowQuerySet, Row

PUBLISHING_LOCK = 1


class Revision(models.Model):
    """One change to the store. Its rows are invisible until it is published, and gets its number."""

    number = models.PositiveIntegerField(null=True, unique=True)
    published_at = models.DateTimeField(null=True)
    undone_in = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    edited = models.JSONField(null=True, help_text="If a person made it, the keys of its bridges.")

    def __str__(self) -> str:
        return f"Revision {self.number or '(pending)'}"

    @classmethod
    def latest(cls) -> Self | None:
        return cls.objects.exclude(number=None).order_by("number").last()

    @classmethod
    def latest_import(cls) -> "Revision | None":
        """Return the last one to be published that was not a person's edit."""
        return cls.published().filter(edited__isnull=True).order_by("number").last()

    @staticmethod
    def lock() -> None:
        """Keep others from publishing until this transaction ends. On SQLite every transaction does."""
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [PUBLISHING_LOCK])

    @classmethod
    def published(cls, at: "Revision | None" = None) -> models.QuerySet["Revision"]:
        """Return those that are published now, or were when `at` was. A pending `at` counts as published."""
        if at and at.number:
            return cls.objects.filter(number__lte=at.number)
        return cls.objects.filter(models.Q(number__isnull=False) | models.Q(pk=at.pk if at else 0))

    @classmethod
    def in_force(cls, at: "Revision | None" = None) -> models.QuerySet["Revision"]:
        return cls.published(at).exclude(undone_in__in=cls.published(at))

    def publish(self) -> None:
        """Make its rows visible. Call this in a transaction."""
        self.lock()
        latest = Revision.latest()
        self.number, self.published_at = (latest.number or 0) + 1 if latest else 1, timezone.now()
        self.save(force_update=True)


class RevisedQuerySet(BridgeRowQuerySet[Row]):
    def as_of(self, at: Revision | None) -> Self:
        """Return the rows in force once `at` was published, or will be if it is pending. None means now."""
        # Few revisions are out of sight, so each row is checked against those. They are named in SQL, since
        # nearly every query has this, and building it from querysets takes longer than running most queries.
        is_unseen, values = "number IS NULL AND id <> %s", [at.pk if at else 0]
        if at and at.number:
            is_unseen, values = "number IS NULL OR number > %s", [at.number]
        keys = f"SELECT id FROM {Revision._meta.db_table} WHERE"
        if not issubclass(self.model, Versioned):
            unseen_or_undone = f"{keys} {is_unseen} OR undone_in_id IN ({keys} NOT ({is_unseen}))"
            return self.exclude(added_in__in=RawSQL(unseen_or_undone, values * 2))
        unseen = RawSQL(f"{keys} {is_unseen}", values)
        return self.filter(
            ~models.Q(added_in__in=unseen), models.Q(replaced_in=None) | models.Q(replaced_in__in=unseen)
        )


class ActiveManager(models.Manager[Row]):
    """Gives only the rows that are in force now."""

    def get_queryset(self) -> RevisedQuerySet[Row]:
        return cast(RevisedQuerySet[Row], super().get_queryset()).as_of(None)


class Added(models.Model):
    """A row that a revision adds and nothing changes. Undoing that revision takes it out of force."""

    added_in = models.ForeignKey(Revision, models.CASCADE, related_name="+")

    objects = ActiveManager.from_queryset(RevisedQuerySet)()
    history = RevisedQuerySet.as_manager()
    """Every row, with those that are pending, replaced or undone. See `as_of`."""

    class Meta:
        abstract = True


class Versioned(Added):
    """A row that a later revision may replace. The old row stays, so every revision can be read again."""

    replaced_in = models.ForeignKey(Revision, models.SET_NULL, null=True, related_name="+", db_index=False)

    class Meta:
        abstract = True
