"""Changes to the store that are written in many short transactions and become visible in one."""

from typing import Any, Self

from django.db import models
from django.utils import timezone


class Revision(models.Model):
    """One change to the store. Its rows are invisible until it has landed and got its number."""

    number = models.PositiveIntegerField(null=True, unique=True)
    landed_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"Revision {self.number or '(pending)'}"

    @classmethod
    def latest(cls) -> Self | None:
        return cls.objects.exclude(number=None).order_by("number").last()

    @classmethod
    def stamp(cls) -> str:
        """Text that changes whenever the store does, for the keys of a cache."""
        latest = cls.latest()
        return latest.landed_at.isoformat() if latest and latest.landed_at else ""

    def land(self) -> None:
        latest = Revision.latest()
        self.number, self.landed_at = (latest.number or 0) + 1 if latest else 1, timezone.now()
        self.save(force_update=True)


class RevisedQuerySet(models.QuerySet[Any]):
    def live(self, at: Revision | None = None) -> Self:
        """The rows in force now, or once `at` had landed. For a pending `at`, as they will be."""
        if at and at.number:
            revisions = Revision.objects.filter(number__lte=at.number)
        else:
            revisions = Revision.objects.filter(
                models.Q(number__isnull=False) | models.Q(pk=at.pk if at else 0)
            )
        # Adding 0 keeps the database from driving a query by this index, which nearly every row matches.
        rows = self.alias(added=models.F("added_in_id") + 0).filter(added__in=revisions.values("pk"))
        return rows.exclude(replaced_in__in=revisions) if issubclass(self.model, Versioned) else rows


class Added(models.Model):
    """A row that a revision adds and nothing changes."""

    added_in = models.ForeignKey(Revision, models.CASCADE, related_name="+")

    objects = RevisedQuerySet.as_manager()

    class Meta:
        abstract = True


class Versioned(Added):
    """A row that a later revision may replace. The old row stays, so every revision can be read again."""

    replaced_in = models.ForeignKey(Revision, models.SET_NULL, null=True, related_name="+", db_index=False)

    class Meta:
        abstract = True
