from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.build import node, text, workload


def faults(page):
    violations = Axe().run(page, options={"resultTypes": ["violations"]}).response["violations"]
    serious = (each for each in violations if each["impact"] in ("serious", "critical"))
    return [f"{page.url} {each['id']}: {spot['html'][:160]}" for each in serious for spot in each["nodes"][:3]]


def settle(page):
    expect(page.locator("h1").first).to_be_visible()
    expect(page.locator(".verdict .spinner, .tabs[aria-busy], .running, .chart:visible:empty")).to_have_count(0)


def every_tab(page):
    for tab in page.locator(".tab-list a").evaluate_all("links => links.map(link => link.id)"):
        page.locator(f"#{tab}").press("Enter")
        expect(page.locator(f"#{tab}[aria-current]")).to_be_focused()
        settle(page)
        yield tab


def test_axe_finds_no_serious_fault_in_any_tab_or_panel(site, page):
    page.goto(site)
    settle(page)
    found = [fault for _ in every_tab(page) for fault in faults(page)]
    page.emulate_media(color_scheme="dark")
    for opener, opened in (("#kind-Nodes", ".room"), ("text=Add a step", ".step"), (".share summary", ".share code")):
        page.locator(opener).click()
        expect(page.locator(opened).first).to_be_visible()
        found += faults(page)
    page.get_by_role("button", name="Paste an error").click()
    assert found + faults(page) == []


def test_axe_finds_no_serious_fault_on_the_other_pages(site, page):
    made = page.request.post(f"{site}/api/v1/scenarios", data=text(node(cpu="1"), workload(cpu="2"))).json()["id"]
    page.route("**/plotly-*.js", lambda route: route.abort())
    found = []
    for path in ("/explain/", "/explain/OutOfcpu", f"/s/{made}", f"/embed/{made}", "/s/0"):
        page.goto(site + path)
        settle(page)
        found += faults(page)
    assert found == []


def test_nothing_is_wider_than_a_phone(site, page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(site)
    settle(page)
    assert [tab for tab in every_tab(page) if page.evaluate("document.documentElement.scrollWidth") > 360] == []
    page.get_by_role("link", name="Edit", exact=True).click()
    expect(page.get_by_role("slider", name="Replicas")).to_be_in_viewport()
