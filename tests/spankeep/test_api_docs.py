import pytest
import requests
from playwright.sync_api import expect


@pytest.mark.lengthy
def test_a_token_from_the_portal_works_and_the_reference_can_be_tried(spankeep, page, accessible):
    spankeep.up()
    spankeep.log_in(page)
    page.goto(f"{spankeep.url}/account/tokens/")
    page.get_by_label("Name").fill("Nightly export")
    page.get_by_role("button", name="Make the token").click()
    headers = {"Authorization": f"Bearer {page.locator('#secret').inner_text()}"}
    accessible()
    assert (
        requests.get(f"{spankeep.url}/api/v1/me/", headers=headers, timeout=60).json()["username"] == "admin"
    )

    page.get_by_role("link", name="API reference").click()
    adding = page.locator(".opblock", has_text="Add a bridge")
    expect(adding).to_be_visible()
    accessible()
    adding.get_by_text("Add a bridge").click()
    adding.get_by_role("button", name="Try it out").click()
    adding.locator("textarea").fill('{"number": "0102"}')
    adding.get_by_role("button", name="Execute").click()
    expect(adding.locator(".live-responses-table tbody .response-col_status")).to_have_text("201")
