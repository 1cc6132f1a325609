"""The portal in a process of its own, since the settings differ, against a provider served here."""

import base64
import hashlib
import html
import json
import os
import re
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
import pytest
import requests

PASSWORD = "a password for tests"
CLIENT = {"SPANKEEP_OIDC_CLIENT_ID": "spankeep", "SPANKEEP_OIDC_SECRET": "a secret for tests"}
SERVE = f"""
from spankeep.wsgi import application
from core.commands import migrate
from django.contrib.auth.models import User
from waitress import create_server
migrate()
User.objects.create_superuser("admin", "admin@example.org", "{PASSWORD}")
server = create_server(application, host="127.0.0.1", port=0)
print(server.effective_port, flush=True)
server.run()
"""


class Provider(BaseHTTPRequestHandler):
    """Logs in `server.person` at once. `server.faults` replace claims of the ID token."""

    def do_GET(self):
        url, server = urlsplit(self.path), self.server
        if server.down:
            self.send_error(503)
        elif url.path == "/.well-known/openid-configuration":
            ends = {
                f"{name}_endpoint": f"{server.url}/{name}" for name in ("authorization", "token", "userinfo")
            }
            self.answer(ends | {"issuer": server.url, "jwks_uri": f"{server.url}/keys"})
        elif url.path == "/authorization":
            server.asked = asked = dict(parse_qsl(url.query))
            self.send_response(302)
            self.send_header(
                "Location", f"{asked['redirect_uri']}?{urlencode({'code': 'c', 'state': asked['state']})}"
            )
            self.end_headers()
        else:
            self.answer(server.person)

    def do_POST(self):
        server, sent = (
            self.server,
            dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode())),
        )
        proof = base64.urlsafe_b64encode(hashlib.sha256(sent["code_verifier"].encode()).digest()).rstrip(b"=")
        expected = (
            server.asked["code_challenge"],
            server.asked["redirect_uri"],
            CLIENT["SPANKEEP_OIDC_SECRET"],
        )
        if (proof.decode(), sent["redirect_uri"], sent["client_secret"]) != expected:
            self.send_error(400)
            return
        claims = {"iss": server.url, "aud": "spankeep", "exp": time.time() + 60, "sub": server.person["sub"]}
        self.answer({"access_token": "a", "id_token": jwt.encode(claims | server.faults, "k" * 32)})

    def answer(self, content):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def log_message(self, *_):
        pass


class Browser(requests.Session):
    def __init__(self, url):
        super().__init__()
        self.url, self.trust_env = url, False
        self.get(f"{url}/login/")

    def submit(self, path, **values):
        return self.post(self.url + path, values | {"csrfmiddlewaretoken": self.cookies["spankeep_csrf"]})

    def sign_on(self, path="/login/oidc/", **values):
        page = self.submit(path, **values)
        onward = re.search(r'content="0; url=([^"]+)', page.text)
        return self.get(html.unescape(onward[1])) if onward else page

    def name(self):
        found = re.search(r"Logged in as (.+?)\.<", self.get(f"{self.url}/account/").text)
        return found and found[1]


def python(code, home, **variables):
    env = os.environ | {
        "SPANKEEP_HOME": str(home),
        "DJANGO_SETTINGS_MODULE": "spankeep.settings",
        "no_proxy": "*",
    }
    return {
        "args": [sys.executable, "-c", code],
        "env": env | variables,
        "cwd": Path(__file__).parents[2],
        "text": True,
    }


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as provider:
        provider.url = f"http://127.0.0.1:{provider.server_port}"
        threading.Thread(target=provider.serve_forever, daemon=True).start()
        command = python(SERVE, tmp_path_factory.mktemp("home"), **CLIENT, SPANKEEP_OIDC_ISSUER=provider.url)
        with subprocess.Popen(**command, stdout=subprocess.PIPE) as portal:
            try:
                yield provider, f"http://127.0.0.1:{int(portal.stdout.readline())}"
            finally:
                portal.kill()
                provider.shutdown()


@pytest.fixture
def site(servers):
    provider, url = servers
    provider.faults, provider.down = {}, False
    admin = Browser(url)
    admin.submit("/login/", username="admin", password=PASSWORD)

    def page_of(name):
        return re.search(rf'href="(/users/\d+/)">{name}<', admin.get(f"{url}/users/").text)[1]

    return SimpleNamespace(provider=provider, url=url, admin=admin, visitor=Browser(url), page_of=page_of)


def test_a_new_person_waits_until_an_administrator_admits_them(site):
    site.provider.person = {"sub": "1", "email": "inspector@example.org", "email_verified": True}
    assert (site.visitor.sign_on().status_code, site.visitor.name()) == (403, None)
    page = site.page_of("inspector@example.org")
    assert "Waiting for access" in site.admin.get(site.url + page).text
    site.admin.submit(page, role=2, is_active="on")
    assert site.visitor.sign_on(next="/bridges/").url == f"{site.url}/bridges/"
    assert site.visitor.name() == "inspector@example.org"
    assert Browser(site.url).sign_on(next=f"{site.provider.url}/elsewhere").url == f"{site.url}/"
    site.admin.submit(page, role=2)
    assert (site.visitor.name(), site.visitor.sign_on().status_code) == (None, 403)


@pytest.mark.parametrize("verified", [False, True])
def test_neither_a_name_nor_an_address_leads_into_an_account(site, verified):
    claims = {"email": "admin@example.org", "email_verified": verified, "preferred_username": "admin"}
    site.provider.person = claims | {"sub": f"2-{verified}"}
    assert ("admin@example.org" if verified else "admin-2") in site.visitor.sign_on().text
    assert site.visitor.name() is None


def test_a_user_links_their_own_account(site):
    site.provider.person = {"sub": "3", "preferred_username": "early"}
    site.visitor.sign_on()
    assert "You can now log in with" in site.admin.sign_on("/account/oidc/").text
    assert ">early<" not in site.admin.get(f"{site.url}/users/").text
    site.visitor.sign_on()
    assert site.visitor.name() == "admin"
    site.admin.submit(site.page_of("admin") + "unlink/")
    assert Browser(site.url).sign_on().status_code == 403


@pytest.mark.parametrize("faults", [{"aud": "other"}, {"iss": "other"}, {"exp": 1}, {"sub": "other"}, None])
def test_a_wrong_token_or_a_provider_that_is_down_gets_a_message(site, faults):
    site.provider.person, site.provider.faults, site.provider.down = {"sub": "4"}, faults, not faults
    assert "single sign-on failed" in site.visitor.sign_on().text
    assert site.visitor.name() is None


def test_an_answer_that_was_not_asked_for_fails_and_allauth_has_no_pages(site):
    assert "failed" in site.visitor.get(f"{site.url}/login/oidc/callback/?code=c&state=s").text
    assert site.admin.get(f"{site.url}/accounts/signup/").status_code == 404


@pytest.mark.parametrize(
    ("first", "issuer", "message"),
    [
        ("", "", "also needs SPANKEEP_OIDC_ISSUER"),
        ("", "http://login.example.org", "must start with https://"),
        ("import sys; sys.modules['allauth'] = None", "https://login.example.org", "install spankeep[oidc]"),
    ],
)
def test_wrong_settings_are_named(tmp_path, first, issuer, message):
    command = python(f"{first}\nimport spankeep.settings", tmp_path, **CLIENT, SPANKEEP_OIDC_ISSUER=issuer)
    assert message in subprocess.run(**command, capture_output=True, check=False).stderr
