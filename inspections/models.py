"""Files make Reports, which never change. Inspections and Profiles are derived from them."""

from django.db import models

from assets.facts import MAX_TEXT
from assets.models import Bridge, Facts
from core.models import Added, Job, Revision, Versioned

CONDITIONS = [("good", "Good"), ("fair", "Fair"), ("poor", "Poor")]


class Source(models.Model):
    """One table of an imported file, and what came of it."""

    job = models.ForeignKey(Job, models.PROTECT, related_name="sources")
    revision = models.ForeignKey(Revision, models.CASCADE, null=True, help_text="Null if it stored nothing.")
    name = models.CharField(max_length=300)
    file = models.FileField(max_length=300)
    digest = models.CharField(
        max_length=64, help_text="Of the file's bytes and the options that it was read with."
    )
    format = models.CharField(max_length=50)
    year = models.SmallIntegerField()
    census = models.JSONField(default=dict)
    unread = models.JSONField(default=list)

    def __str__(self) -> str:
        return self.name


class Remark(models.Model):
    """A line of the import log."""

    class Kind(models.TextChoices):
        REJECTED = "rejected", "Row rejected"
        CONFLICT = "conflict", "Files disagree"
        NOTE = "note", "Note"

    source = models.ForeignKey(Source, models.CASCADE, related_name="remarks")
    kind = models.CharField(max_length=10, choices=Kind)
    line = models.PositiveIntegerField(help_text="0 for the file as a whole.")
    column = models.TextField(blank=True)
    cause = models.TextField()

    def __str__(self) -> str:
        return self.cause


class Ratings(models.Model):
    """Each rating is text: a number on the bridge's scale, 'N' if there is no such component, or blank."""

    bridge = models.ForeignKey(Bridge, models.CASCADE, related_name="+")
    date = models.CharField(
        max_length=10, help_text="As precise as it is known: 2021, 2021-03 or 2021-03-05."
    )
    deck = models.CharField(max_length=16, blank=True)
    superstructure = models.CharField(max_length=16, blank=True)
    substructure = models.CharField(max_length=16, blank=True)
    culvert = models.CharField(max_length=16, blank=True)
    overall = models.CharField(max_length=16, blank=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{self.bridge}, {self.date}"


class Report(Added, Ratings):
    """What one line of one file says of one inspection."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="+")
    source_year = models.SmallIntegerField()
    line = models.PositiveIntegerField()


class Inspection(Versioned, Ratings):
    """An inspection, reconciled from its reports, and the condition in which it left the bridge."""

    lowest = models.FloatField(null=True)
    condition = models.CharField(max_length=4, choices=CONDITIONS, blank=True)


class Profile(Versioned, Facts):
    """A bridge as last known: its latest facts and ratings. Lists and summaries read this table alone."""

    bridge = models.ForeignKey(Bridge, models.CASCADE, related_name="+")
    title = models.CharField(max_length=2 * MAX_TEXT + 10, blank=True)
    inspections = models.PositiveIntegerField()
    inspected = models.CharField(max_length=10, blank=True)
    deck = models.FloatField(null=True)
    superstructure = models.FloatField(null=True)
    substructure = models.FloatField(null=True)
    culvert = models.FloatField(null=True)
    overall = models.FloatField(null=True)
    lowest = models.FloatField(null=True)
    condition = models.CharField(max_length=4, choices=CONDITIONS, blank=True)

    def __str__(self) -> str:
        return self.title or self.bridge.number


class Work(Versioned):
    """Work that was done on a bridge. Its effect is assumed until the next inspection."""

    bridge = models.ForeignKey(Bridge, models.CASCADE, related_name="+")
    date = models.CharField(max_length=10)
    code = models.CharField(max_length=40, help_text="Of its treatment.")
    name = models.CharField(max_length=100)
    cost = models.BigIntegerField(null=True)
    components = models.JSONField()
    raises_to = models.PositiveSmallIntegerField(
        help_text="An NBI rating, or its equivalent on another scale."
    )
    renews = models.BooleanField()
    slows = models.FloatField(help_text="The share taken off decay.")
    slows_years = models.PositiveSmallIntegerField()
    recorded_by = models.CharField(max_length=150, blank=True)

    def __str__(self) -> str:
        return f"{self.name}, {self.date}"


class Element(Versioned):
    """One element's quantity in each condition state at one inspection, in US units."""

    bridge = models.ForeignKey(Bridge, models.CASCADE, related_name="+")
    date = models.CharField(max_length=10)
    element = models.PositiveIntegerField()
    parent = models.PositiveIntegerField(help_text="The element that it protects, or 0.")
    cs1 = models.FloatField()
    cs2 = models.FloatField()
    cs3 = models.FloatField()
    cs4 = models.FloatField()
    source_year = models.SmallIntegerField()

    def __str__(self) -> str:
        return f"Element {self.element} of {self.bridge}, {self.date}"

    @property
    def quantities(self) -> list[float]:
        return [self.cs1, self.cs2, self.cs3, self.cs4]
