"""Read by gunicorn, for `spankeep serve`."""

from spankeep.settings import LOGGING

threads = 4
graceful_timeout = 20
control_socket_disable = True
logconfig_dict = LOGGING | {
    "loggers": LOGGING["loggers"] | {"gunicorn.error": {"level": "INFO", "handlers": [], "propagate": True}}
}
