"""Read by gunicorn, for `spankeep serve`."""

from spankeep.settings import LOGGING

threads = 4
graceful_timeout = 20
logconfig_dict = LOGGING
