"""Real processes: Spankeep itself, Chromium, PostgreSQL and Redis."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

# CI sets this to the entry point of an installed wheel.
COMMAND = os.environ.get("SPANKEEP_TEST_COMMAND") or str(Path(sys.executable).with_name("spankeep"))
PASSWORD = "a password for tests"
PATIENCE_SECONDS = 180


def program(name):
    folders = [os.environ["PATH"], *map(str, Path("/usr/lib/postgresql").glob("*/bin"))]
    if path := shutil.which(name, path=os.pathsep.join(folders)):
        return path
    missing = pytest.fail if os.environ.get("SPANKEEP_TEST_REQUIRE_PROGRAMS") else pytest.skip
    return missing(f"{name} is not installed.")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := condition()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.2)
    return found


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Installation:
    """A home of its own, used from outside the checkout."""

    wait_for = staticmethod(wait_for)

    def __init__(self, folder):
        self.folder, self.port, self.process = folder, free_port(), None
        self.url, self.home, self.log = f"http://127.0.0.1:{self.port}", folder / "home", folder / "up.log"
        self.env = os.environ | {"SPANKEEP_HOME": str(self.home), "SPANKEEP_ADMIN_PASSWORD": PASSWORD}

    def run(self, *arguments):
        command = [COMMAND, *map(str, arguments)]
        return subprocess.run(
            command,
            env=self.env,
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
            check=False,
        )

    def up(self, *arguments):
        with self.log.open("w") as log:
            command = [COMMAND, "up", "--port", str(self.port), *map(str, arguments)]
            self.process = subprocess.Popen(command, env=self.env, cwd=self.folder, stdout=log, stderr=log)
        wait_for(lambda: "Its data is in" in self.log.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None, self.log.read_text()

    def stop(self, how):
        """Returns the child processes that outlive it."""
        children = psutil.Process(self.process.pid).children()
        assert len(children) == 3
        self.process.send_signal(how)
        self.process.wait(30)
        psutil.wait_procs(children, 10)
        return [child for child in children if child.is_running() and child.status() != psutil.STATUS_ZOMBIE]

    def log_in(self, page):
        page.goto(self.url)
        page.get_by_label("Username").fill("admin")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Log in").click()


@pytest.fixture
def spankeep(tmp_path):
    installation = Installation(tmp_path)
    yield installation
    if installation.process:
        installation.process.kill()
        installation.process.wait()
        print(installation.log.read_text())


@pytest.fixture
def page(spankeep):
    """A browser page. The test fails if it logs an error or asks anything of another host."""
    chromium, problems = program("chromium"), []
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(
            viewport={"width": 1400, "height": 900}
        )
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on(
            "request", lambda request: request.url.startswith(spankeep.url) or problems.append(request.url)
        )
        page.on("dialog", lambda dialog: dialog.accept())
        yield page
    assert problems == []


@pytest.fixture
def servers():
    """The variables that point Spankeep at a new PostgreSQL and a new Redis."""
    initdb, redis = Path(program("initdb")).resolve(), program("redis-server")
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.
    ports = free_port(), free_port()
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        quietly = {"cwd": folder, "user": user, "stdout": subprocess.DEVNULL}
        subprocess.run(
            [initdb, "-D", "data", "-U", "spankeep", "-A", "trust", "-E", "UTF8", "--no-locale"],
            check=True,
            **quietly,
        )
        commands = [
            [
                initdb.with_name("postgres"),
                "-D",
                "data",
                "-h",
                "127.0.0.1",
                "-p",
                str(ports[0]),
                "-k",
                folder,
                "-F",
            ],
            [redis, "--bind", "127.0.0.1", "--port", str(ports[1]), "--save", ""],
        ]
        processes = [subprocess.Popen(command, **quietly) for command in commands]
        try:
            ready = [
                initdb.with_name("pg_isready"),
                "-h",
                "127.0.0.1",
                "-p",
                str(ports[0]),
                "-U",
                "spankeep",
                "-d",
                "postgres",
            ]
            wait_for(
                lambda: listens(ports[1]) and subprocess.run(ready, check=False, **quietly).returncode == 0
            )
            yield {
                "DATABASE_URL": f"postgres://spankeep@127.0.0.1:{ports[0]}/postgres",
                "REDIS_URL": f"redis://127.0.0.1:{ports[1]}/0",
            }
        finally:
            for process in processes:
                process.send_signal(signal.SIGINT)
                process.wait()


@pytest.fixture
def accessible(page):
    """Asserts that axe finds no serious fault on the page as it stands."""

    def check():
        found = Axe().run(page).response["violations"]
        serious = [each for each in found if each["impact"] in ("serious", "critical")]
        assert not [(page.url, each["id"], each["nodes"][0]["html"]) for each in serious]

    return check
