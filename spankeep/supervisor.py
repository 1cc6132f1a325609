"""Keeps the workers and the scheduler running as child processes."""

import logging
import os
import subprocess
import sys
import threading

from django.conf import settings

from core.monitoring.readiness import ROLES

logger = logging.getLogger(__name__)


class Supervisor:
    """Each child lives while its standard input is open, so none outlasts even a killed parent."""

    def __init__(self) -> None:
        self.children = {role: self._start(role) for role in ROLES}

    @staticmethod
    def _start(role: str) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "spankeep", "worker", role, "--supervised"],
            stdin=subprocess.PIPE,
            cwd=settings.HOME,
            env=os.environ | {"SPANKEEP_HOME": str(settings.HOME)},
            start_new_session=True,  # Ctrl-C is the parent's to handle.
        )

    def revive(self) -> bool:
        """Restart the children that have died, and say whether there were any."""
        dead = [role for role, child in self.children.items() if child.poll() is not None]
        for role in dead:
            logger.warning(
                "The %s process ended with status %s; restarting it.", role, self.children[role].poll()
            )
            self.children[role].communicate()
            self.children[role] = self._start(role)
        return bool(dead)

    def stop(self) -> None:
        """End the children at once. Jobs are safe to interrupt: none shows a result until it is whole."""
        for child in self.children.values():
            child.kill()
            child.communicate()


def exit_with_parent() -> None:
    """In a child: end this process when the supervisor's end of standard input closes."""

    def watch() -> None:
        os.read(0, 1)
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()
