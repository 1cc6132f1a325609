"""Settings. docs/running.md lists the environment variables."""

import os
from datetime import timedelta
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

import environ
from django.contrib.messages import constants as message_levels
from django.core.exceptions import ImproperlyConfigured

from api.settings import REST_FRAMEWORK, SPECTACULAR_SETTINGS  # noqa: F401
from spankeep.home import find_home, private_file, secret_key

env = environ.Env()
HOME = find_home()
os.environ.setdefault("MPLCONFIGDIR", str(HOME / "cache" / "matplotlib"))

DEBUG = False
SECRET_KEY = env.str("SPANKEEP_SECRET_KEY", "") or secret_key(HOME)
PUBLIC_URL = env.str("SPANKEEP_URL", "").rstrip("/")
ALLOWED_HOSTS = ["127.0.0.1", "localhost"]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(urlsplit(PUBLIC_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = PUBLIC_URL.startswith("https:")
    SECURE_REDIRECT_EXEMPT = [r"^(healthz|readyz|metrics)$"]
    SECURE_HSTS_SECONDS, SECURE_HSTS_INCLUDE_SUBDOMAINS, SECURE_HSTS_PRELOAD = 365 * 24 * 3600, True, True
METRICS_TOKEN = env.str("SPANKEEP_METRICS_TOKEN", "")

INSTALLED_APPS = [
    "spankeep",
    "api",
    "accounts",
    "portal",
    "planning",
    "structures",
    "forecasting",
    "fieldwork",
    "exchange",
    "inspections",
    "assets",
    "core",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "bootstrap",
    "django_bootstrap5",
    "django_filters",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "fontawesome",
    "leaflet",
    "rest_framework",
]
MIDDLEWARE = [
    "core.monitoring.web.measuring",
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.gzip.GZipMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "core.web.middleware.PreferencesMiddleware",
    "core.web.middleware.RefusalMiddleware",
    "core.web.middleware.RepeatedSubmissionMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "spankeep.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "portal.context.site",
            ],
            "builtins": [
                "core.templatetags.display",
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
                "django_bootstrap5.templatetags.django_bootstrap5",
            ],
        },
    }
]
MESSAGE_TAGS = {message_levels.ERROR: "danger"}
BOOTSTRAP5 = {"server_side_validation": True, "success_css_class": "", "set_placeholder": False}
TIME_ZONE = env.str("SPANKEEP_TIME_ZONE", "UTC")
USE_I18N = False

# A table is read by the first of these that recognizes its header. Tables are stored in this order too.
IMPORT_FORMATS = [
    "exchange.imports.builtin.FHWA",
    "exchange.imports.builtin.FHWA_FIXED_WIDTH",
    "exchange.imports.builtin.FHWA_EXTRACT",
    "exchange.imports.builtin.INFOBRIDGE",
    "exchange.imports.builtin.SNBI",
    "exchange.imports.builtin.ONTARIO",
    "exchange.imports.builtin.INSPECTIONS",
    "exchange.imports.builtin.RATINGS_BY_YEAR",
    "exchange.imports.builtin.ELEMENTS",
    "exchange.imports.builtin.WORK",
    "exchange.imports.builtin.INVENTORY",
    "planning.programme_file.FORMAT",
    "forecasting.factors.FORMAT",
]

# Storage

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
if env.str("DATABASE_URL", ""):
    DATABASES = {"default": env.db("DATABASE_URL")}
else:
    DATABASES = {
        "default": {"ENGINE": "django.db.backends.sqlite3", "NAME": private_file(HOME / "spankeep.sqlite3")}
    }
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["OPTIONS"] = {
        "init_command": "PRAGMA page_size=16384; PRAGMA journal_mode=WAL; PRAGMA cache_size=-65536; "
        "PRAGMA wal_autocheckpoint=4000; PRAGMA journal_size_limit=67108864;",
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
    }
else:
    DATABASES["default"] |= {"CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True}
    DATABASES["default"]["OPTIONS"] = {"connect_timeout": 5} | DATABASES["default"].get("OPTIONS", {})
MEDIA_ROOT = HOME / "files"
STORAGES: dict[str, Any] = {
    "default": {"BACKEND": "core.storage.DurableStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if _files := env.str("SPANKEEP_FILES", ""):
    if not _files.startswith("s3://"):
        MEDIA_ROOT = Path(_files).expanduser().resolve()
    elif find_spec("storages"):
        _bucket = {"bucket_name": urlsplit(_files).netloc, "location": urlsplit(_files).path.strip("/")}
        STORAGES["default"] = {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": _bucket}
    else:
        raise ImproperlyConfigured("Files on S3 need an extra: install spankeep[production].")
FILE_UPLOAD_PERMISSIONS = 0o600

# Browser libraries are served straight from the packages that carry them, so nothing is collected.
STATIC_URL = "/static/"
STATICFILES_DIRS = [("plotly", str(files("plotly") / "package_data"))]
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 0

# Jobs. The Job table is the record; a broker message only says "look at this job".

KEEP_RUNS = env.int("SPANKEEP_KEEP_RUNS", 5)
SILENCE_SECONDS = max(env.int("SPANKEEP_SILENCE_SECONDS", 120), 6)
REDIS_URL = env.str("REDIS_URL", "")
BROKER_FILE = None if REDIS_URL else HOME / "broker.sqlite3"
CELERY_BROKER_URL = REDIS_URL or f"sqla+sqlite:///{quote(str(BROKER_FILE))}"
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
if REDIS_URL:  # A busy worker may hold a message. After the silence, Redis gives it to another.
    CELERY_BROKER_TRANSPORT_OPTIONS = {"visibility_timeout": SILENCE_SECONDS, "socket_connect_timeout": 5}
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_TASK_DEFAULT_QUEUE = "short"
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = True  # No task is acknowledged late.
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_BEAT_SCHEDULER = "celery.beat:Scheduler"
_tick = min(20, SILENCE_SECONDS / 6)
CELERY_BEAT_SCHEDULE = {"tick": {"task": "core.tasks.tick", "schedule": _tick, "options": {"expires": 20}}}

EMAIL_URL = env.str("EMAIL_URL", "")
vars().update(env.email_url_config(EMAIL_URL or "dummymail://"))
EMAIL_TIMEOUT = 20
DEFAULT_FROM_EMAIL = env.str("SPANKEEP_EMAIL_FROM", "spankeep@localhost")

# Access

LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "dashboard"
LOGOUT_REDIRECT_URL = "login"
SESSION_COOKIE_NAME = "spankeep_session"
CSRF_COOKIE_NAME = "spankeep_csrf"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
AXES_FAILURE_LIMIT = 10
AXES_COOLOFF_TIME = timedelta(minutes=10)
# By name alone: behind a proxy all clients have one address, and elsewhere a guesser can change theirs.
AXES_LOCKOUT_PARAMETERS = ["username"]
SILENCED_SYSTEM_CHECKS = ["axes.W006"]
AXES_USERNAME_CALLABLE = "accounts.throttling.name_tried"
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_LOCKOUT_TEMPLATE = "registration/locked.html"
AXES_RESET_ON_SUCCESS = True

_oidc = {name: env.str(f"SPANKEEP_OIDC_{name}", "").strip() for name in ("ISSUER", "CLIENT_ID", "SECRET")}
OIDC_ISSUER = _oidc["ISSUER"].rstrip("/")
OIDC_NAME = (env.str("SPANKEEP_OIDC_NAME", "") or "single sign-on") if OIDC_ISSUER else ""
if any(_oidc.values()):
    if _missing := [f"SPANKEEP_OIDC_{name}" for name, value in _oidc.items() if not value]:
        raise ImproperlyConfigured(f"OpenID Connect also needs {' and '.join(_missing)}.")
    if not OIDC_ISSUER.startswith("https://") and urlsplit(OIDC_ISSUER).hostname not in (
        "127.0.0.1",
        "localhost",
    ):
        raise ImproperlyConfigured("SPANKEEP_OIDC_ISSUER must start with https://.")
    if not (find_spec("allauth") and find_spec("jwt")):
        raise ImproperlyConfigured("OpenID Connect needs an extra: install spankeep[oidc].")
    INSTALLED_APPS += [
        "allauth",
        "allauth.account",
        "allauth.socialaccount",
        "allauth.socialaccount.providers.openid_connect",
    ]
    MIDDLEWARE.append("allauth.account.middleware.AccountMiddleware")
    SOCIALACCOUNT_ADAPTER = "accounts.oidc.Adapter"
    _client = {"provider_id": "oidc", "client_id": _oidc["CLIENT_ID"], "secret": _oidc["SECRET"]}
    SOCIALACCOUNT_PROVIDERS = {
        "openid_connect": {
            "OAUTH_PKCE_ENABLED": True,
            "APPS": [_client | {"name": OIDC_NAME, "settings": {"server_url": OIDC_ISSUER}}],
        }
    }

MAP_TILES = env.str("SPANKEEP_MAP_TILES", "https://tile.openstreetmap.org/{z}/{x}/{y}.png")
MAP_CREDIT = env.str("SPANKEEP_MAP_CREDIT", "© OpenStreetMap contributors")
# OpenStreetMap's attribution guidelines ask that its credit link to the page of its license.
MAP_CREDIT_URL = env.str(
    "SPANKEEP_MAP_CREDIT_URL",
    "https://www.openstreetmap.org/copyright" if "OpenStreetMap" in MAP_CREDIT else "",
)
_tile_hosts = [
    f"{url.scheme}://{url.netloc.replace('{s}', '*')}" for url in [urlsplit(MAP_TILES)] if url.netloc
]
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "img-src": ["'self'", "data:", *_tile_hosts],
        # Plotly adds two <style> elements, of which these are the hashes, and sets style attributes.
        "style-src": [
            "'self'",
            "'sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU='",
            "'sha256-+T/hjl2XrgJTzSRmeB5fsPRFBPiVBrjXputZE8EKXwg='",
        ],
        "style-src-attr": ["'unsafe-inline'"],
        "object-src": ["'none'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}

_json_logs = env.str("SPANKEEP_LOG_FORMAT", "").lower() == "json"
LOGGING: dict[str, Any] = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"},
        "json": {
            "()": "pythonjsonlogger.json.JsonFormatter",
            "fmt": ["levelname", "name", "process", "message"],
            "rename_fields": {"levelname": "level", "name": "logger"},
            "timestamp": True,
        },
    },
    "handlers": {
        "stderr": {"class": "logging.StreamHandler", "formatter": "json" if _json_logs else "plain"}
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        **{name: {"level": "INFO" if _json_logs else "WARNING"} for name in ("spankeep", "core.jobs")},
        **{name: {"level": "ERROR"} for name in ("django.request", "waitress.queue", "gunicorn.access")},
    },
}
