"""Settings of Django REST framework, which the project's settings import."""

from typing import Any

REST_FRAMEWORK: dict[str, Any] = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "api.guards.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["api.guards.HasRole"],
    "DEFAULT_THROTTLE_CLASSES": ["rest_framework.throttling.UserRateThrottle"],
    "DEFAULT_THROTTLE_RATES": {"user": "6000/minute", "failures": "30/minute"},
    "NUM_PROXIES": 0,  # Anyone can send X-Forwarded-For.
    "DEFAULT_PARSER_CLASSES": ["api.wire.StrictJSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "api.wire.FirstRenderer",
    "DEFAULT_PAGINATION_CLASS": "api.wire.Pages",
    "DEFAULT_METADATA_CLASS": None,
    "DEFAULT_SCHEMA_CLASS": "api.schema.Schema",
    "EXCEPTION_HANDLER": "api.wire.error_response",
}
SPECTACULAR_SETTINGS: dict[str, Any] = {
    "TITLE": "Spankeep",
    "DESCRIPTION": "Bridges, inspections, imports, forecasts, plans, calculations and jobs.",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1/",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": [],  # Choices stay beside their fields, so that their names cannot collide.
}
