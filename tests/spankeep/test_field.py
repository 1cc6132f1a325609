"""Field entry in a browser of a phone's size."""

import pytest
from playwright.sync_api import expect

from tests.fieldwork.cases import BRIDGES, ELEMENTS, picture

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
PASSWORD = "another password for tests"
USERS = f"""
from django.contrib.auth.models import User
from core.models import Access, Role
from fieldwork.models import ReviewPolicy
ReviewPolicy.objects.create(second_person=True)
for name in "inspector", "engineer", "administrator":
    Access.objects.create(user=User.objects.create_user(name, password={PASSWORD!r}), role=Role[name.upper()])
"""


@pytest.fixture
def page(page, spankeep):
    """A phone. Its requests may fail, as they do in the field, but its scripts may not."""
    browser, errors = page.context.browser, []

    def make(**options):
        made = browser.new_context(base_url=spankeep.url, **PHONE, **options).new_page()
        made.set_default_timeout(60_000)
        made.on("pageerror", lambda error: errors.append(str(error)))
        made.on("console", lambda each: "Content Security Policy" in each.text and errors.append(each.text))
        made.on("dialog", lambda dialog: dialog.accept())
        return made

    files = [spankeep.folder / "bridges.csv", spankeep.folder / "elements.csv"]
    for file, text in zip(files, [BRIDGES, ELEMENTS], strict=True):
        file.write_text(text)
    spankeep.up()
    spankeep.sql("UPDATE forecasting_schedule SET enabled = false")
    assert spankeep.run("import_data", *files).returncode == 0
    made = spankeep.run("shell", "-c", USERS)
    assert made.returncode == 0, made.stderr
    first = make()
    first.another = make
    yield first
    assert errors == []


def log_in(page, name):
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Log in").click()
    page.wait_for_url(lambda url: "/login/" not in url)


def log_out(page):
    page.get_by_role("button", name="Menu").click()
    page.get_by_role("button", name="Log out").click()
    expect(page.get_by_label("Username")).to_be_visible()


def rating(page, component, name):
    return page.get_by_role("radiogroup", name=f"{component} rating").get_by_role("radio", name=name)


def says(page, text):
    expect(page.locator(".save-state")).to_contain_text(text)


def test_an_inspection_from_draft_through_a_lost_connection_to_approval(page, accessible):
    def sound():
        accessible()
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"], page.url

    page.goto("/field/due/")
    log_in(page, "inspector")
    sound()
    page.get_by_role("button", name="Inspect").first.click()
    expect(page.get_by_text("Ready to work offline.")).to_be_visible()
    expect(page.get_by_text("Last time: 6 Satisfactory, 4 May 2020")).to_be_visible()
    form = page.url
    page.get_by_role("button", name="Submit for review").click()
    expect(page.get_by_text("Rate, or mark as N: deck, superstructure, substructure")).to_be_visible()
    rating(page, "Superstructure", "6 Satisfactory").check()
    says(page, "Saved on the server.")

    page.context.set_offline(True)
    rating(page, "Deck", "5 Fair").check()
    rating(page, "Substructure", "7 Good").check()
    page.get_by_label("Note on the deck").fill("<b>Spalls</b> in span 2")
    deck = page.get_by_role("group", name="12 Concrete deck", exact=True)
    deck.get_by_label("3 Poor").fill("150")
    expect(deck.get_by_text("The states sum to 1,150, and the total is 1,000.")).to_be_visible()
    deck.get_by_role("button", name="Put the rest in state 1").click()
    expect(deck.get_by_text("Health 86.7")).to_be_visible()
    deck.get_by_label("Add a defect").select_option("1080")
    page.get_by_role("group", name="defect 1080").get_by_label("3 Poor").fill("150")
    page.get_by_role("group", name="227 Concrete pile").get_by_role("button", name="Unchanged").click()
    shot = {"name": "deck.jpg", "mimeType": "image/jpeg", "buffer": picture((800, 600))}
    page.get_by_label("Take a photo").set_input_files(shot)
    page.get_by_label("Caption").fill("Span 2")
    page.get_by_role("button", name="Recommend work").click()
    page.get_by_label("What and where").fill("Patch span 2")
    page.get_by_label("What was found, and where").fill("Hole in the deck")
    page.get_by_role("button", name="Raise the finding").click()
    page.reload()
    expect(page.get_by_role("heading", name="Inspections on this device")).to_be_visible()
    says(page, "Saved on this device only.")
    expect(rating(page, "Deck", "5 Fair")).to_be_checked()
    expect(page.get_by_label("Caption")).to_have_value("Span 2")
    sound()

    # Meanwhile a second person rates the deck too, and the first one's login expires.
    other = page.another()
    other.goto(form)
    log_in(other, "administrator")
    rating(other, "Deck", "4 Poor").check()
    other.get_by_label("Overall note").fill("Seen from the bank")
    says(other, "Saved on the server.")
    page.context.clear_cookies(name="spankeep_session")
    page.context.set_offline(False)
    says(page, "Your login has expired.")
    page.get_by_role("link", name="Log in").click()
    log_in(page, "inspector")
    clash = page.get_by_role("group", name="Clash: Deck rating")
    expect(clash.locator("p")).to_have_text(["5", "4"])
    expect(page.get_by_label("Overall note")).to_have_value("Seen from the bank")
    sound()
    clash.get_by_role("button", name="Keep mine").click()
    says(page, "Saved on the server.")
    page.context.clear_cookies(name="spankeep_csrf")
    page.get_by_label("Note on the substructure").fill("Dry")
    says(page, "Saved on the server.")

    # The next user of the phone sees none of it, and it is sent when its writer is back.
    page.reload()
    page.route("**/sync/*", lambda route: route.abort())
    page.get_by_label("Note on the superstructure").fill("Rust at the ends")
    log_out(page)
    page.unroute("**/sync/*")
    page.context.set_offline(True)
    page.goto(form)
    expect(page.get_by_text("logging in needs it")).to_be_visible()
    page.context.set_offline(False)
    page.reload()
    log_in(page, "engineer")
    expect(page.get_by_label("Note on the substructure")).to_have_value("Dry")
    expect(page.get_by_label("Note on the superstructure")).to_have_value("")
    log_out(page)
    page.goto(form)
    log_in(page, "inspector")
    page.get_by_role("button", name="Submit for review").click()
    expect(page.get_by_text("A second person must approve it")).to_be_visible()

    log_out(page)
    page.goto("/field/inspections/")
    log_in(page, "engineer")
    sound()
    page.get_by_role("link", name="A", exact=True).click()
    for text in "<b>Spalls</b> in span 2", "Rust at the ends", "Patch span 2", "Defect 1080":
        expect(page.get_by_text(text)).to_be_visible()
    page.get_by_role("img", name="Photo 1").scroll_into_view_if_needed()
    expect(page.get_by_role("img", name="Photo 1")).to_have_js_property("naturalWidth", 480)
    sound()
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_text("It is now part of the bridge's record.")).to_be_visible()
    page.get_by_role("link", name="Critical finding, open").click()
    sound()
    page.get_by_role("link", name="A", exact=True).click()
    expect(page.locator(".stats")).to_contain_text("Fair 5")
    for address in page.url.replace("/bridges/", "/field/bridges/") + "finding/", "/field/findings/":
        page.goto(address)
        sound()
    log_out(page)
    page.goto("/field/settings/")
    log_in(page, "administrator")
    sound()


def test_a_phone_east_of_the_server_keeps_its_findings_and_its_draft_with_no_connection(page):
    page = page.another(timezone_id="Pacific/Kiritimati")
    page.goto("/field/due/")
    log_in(page, "inspector")
    page.get_by_role("button", name="Inspect").first.click()
    expect(page.get_by_text("Ready to work offline.")).to_be_visible()
    # A forced reload passes the worker by, as a page does that is on its way while the worker starts.
    with page.expect_navigation():
        page.context.new_cdp_session(page).send("Page.reload", {"ignoreCache": True})
    expect(page.get_by_text("Ready to work offline.")).to_be_visible(timeout=30_000)
    deck = page.get_by_role("group", name="12 Concrete deck", exact=True)
    for box in deck.get_by_role("spinbutton").all():
        box.fill("1234567.89")
        assert box.evaluate("box => box.scrollWidth <= box.clientWidth")
    deck.get_by_role("button", name="Undo").click()
    today = page.get_by_label("Date").input_value()
    page.get_by_label("Date").fill("2019-01-01")
    expect(page.get_by_text("Last time: 7 Good")).to_have_count(0)
    page.get_by_label("Date").fill(today)
    expect(page.get_by_text("Last time: 7 Good")).to_have_count(2)
    page.get_by_role("link", name="Look it over").click()
    page.get_by_role("link", name="A", exact=True).click()
    page.wait_for_load_state()
    bridge = page.url

    page.context.set_offline(True)
    page.get_by_role("link", name="Raise a finding").click()
    expect(page.get_by_role("heading", name="Raise a critical finding on A")).to_be_visible()
    page.get_by_label("What was found, and where").fill("Hole in the deck")
    page.get_by_role("button", name="Raise the finding").dblclick()
    page.goto("/")
    expect(page.get_by_text("A critical finding on A is not sent yet")).to_have_count(1)
    page.get_by_role("link", name="A", exact=True).click()
    for component in "Deck", "Superstructure", "Substructure":
        rating(page, component, "5 Fair").check()
    page.context.set_offline(False)
    page.get_by_role("button", name="Submit for review").click()
    expect(page.get_by_text("A second person must approve it")).to_be_visible()
    expect(page.get_by_text("is not sent yet")).to_have_count(0)

    page.goto(bridge)
    expect(page.get_by_role("link", name="Hole in the deck")).to_be_in_viewport()
    page.get_by_role("link", name="Hole in the deck").click()
    page.get_by_label("What has been done").fill("Lane closed")
    page.context.set_offline(True)
    page.get_by_role("button", name="Add as a note").click()
    expect(page.get_by_text("This was not sent")).to_be_visible()
    page.context.set_offline(False)
    page.get_by_role("button", name="Add as a note").click()
    expect(page.get_by_text("Followed up")).to_have_count(1)
