from django.apps import AppConfig


class PortalConfig(AppConfig):
    name = "portal"

    def ready(self) -> None:
        from assets.models import Bridge
        from core import access
        from core.models import Change
        from inspections.models import SavedFilter

        access.share(SavedFilter)
        access.limit(
            Change, lambda rows, user: rows.filter(bridge__in=access.visible(Bridge, user).values("pk"))
        )
