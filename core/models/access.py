from django.conf import settings
from django.db import models


class Role(models.IntegerChoices):
    """Each role may do all that those before it may."""

    VIEWER = 1
    INSPECTOR = 2
    ENGINEER = 3
    ADMINISTRATOR = 4


class Access(models.Model):
    """A user's role, and the bridges to which it is limited. An empty list sets no limit."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="access")
    role = models.PositiveSmallIntegerField(choices=Role, default=Role.VIEWER)
    agencies = models.JSONField(default=list, blank=True)
    owners = models.JSONField(default=list, blank=True)
    districts = models.JSONField(default=list, blank=True)

    def __str__(self) -> str:
        return f"{self.user} ({self.get_role_display()})"
