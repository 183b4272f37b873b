import json
import re
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.browser import HOSTILE, browser_page
from tests.monitoring.fleet import feed, fetch

expect.set_options(timeout=60_000)


def test_a_reader_with_a_token_finds_a_map_and_watches_it_learn(serve):
    server = serve(env={"PHASETRACK_TOKEN": "to-write", "PHASETRACK_READ_TOKEN": "to-read"})
    home, credentials = f"http://{server.http}/", {"username": "", "password": "to-read"}
    for path in ("", "api/fleet", "api/map?name=x", "vega.js"):
        assert fetch(home + path).status == 401
    with server.client(token="to-write") as client, browser_page(home, http_credentials=credentials) as page:
        client.create_maps([f"meter-{k:02}" for k in range(30)])
        client.map("silent").observe([1.0], timestamps=[0])
        meter = client.map(HOSTILE)
        feed(meter, label=lambda state: f"{HOSTILE}{state}")

        page.goto(home)
        names = page.locator("#maps a")
        expect(names).to_have_count(25)
        assert names.all_inner_texts()[:2] == ["silent", HOSTILE]
        page.click("#next")
        expect(page.locator("#range")).to_have_text("26 to 32 of 32")
        page.fill("#search", "<img")
        expect(names).to_have_text([HOSTILE])

        names.click()
        expect(page.locator("#name")).to_have_text(HOSTILE)
        expect(page.locator(".figure > svg")).to_have_count(5)
        expect(page.locator("#phases td", has_text=HOSTILE)).to_have_count(10)
        page.locator("#graph .mark-text text").first.hover()
        expect(page.locator("#vg-tooltip-element")).to_contain_text(HOSTILE)

        protograph = page.inner_html("#protograph")
        feed(meter, 1000, "(AFBBE)~0.02")
        expect(page.locator("#changes td").first).to_have_text(f"{meter.changes()[-1].step:,}")
        expect(page.locator("#chi")).to_contain_text(re.compile(r"1,\d00"))
        assert page.inner_html("#protograph") != protograph

        page.set_viewport_size({"width": 360, "height": 740})
        page.reload()
        expect(page.locator(".figure > svg")).to_have_count(5)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert not page.locator("img").count()

        client.delete_map(HOSTILE)
        expect(page.get_by_role("alert")).to_contain_text("there is no map named")
        server.kill()
        expect(page.get_by_role("alert")).to_contain_text("does not answer")


@pytest.mark.parametrize("values", [[], [float("nan")] * 3, [5.0] * 300], ids=["new", "missing", "flat"])
def test_a_map_with_little_to_show_has_a_view(server, client, name, values):
    client.map(name).observe(values)
    view = json.load(fetch(f"http://{server.http}/api/map?name={quote(name)}"))
    assert (view["status"]["steps"], "stream" in view["figures"]) == (len(values), bool(values))


@pytest.mark.parametrize(
    ("method", "path", "status", "text"),
    [
        ("GET", "api/map?name=%3Cb%3E", 404, "no map named '<b>'"),
        ("GET", "api/map?name=%ff", 404, "no map named"),
        ("GET", "api/fleet?page=0", 400, "from 1 to 40"),
        ("GET", "api/fleet?page=41", 400, "from 1 to 40"),
        ("GET", "api/fleet?page=x", 400, "from 1 to 40"),
        ("GET", "page.py", 404, "Not Found"),
        ("POST", "api/map", 405, "Not Allowed"),
        ("DELETE", "api/map", 405, "Not Allowed"),
    ],
)
def test_a_bad_request_is_answered_in_plain_text(server, method, path, status, text):
    response = fetch(f"http://{server.http}/{path}", method=method)
    assert (response.status, response.headers.get_content_type()) == (status, "text/plain")
    assert text in response.read().decode()


def test_the_policy_allows_no_inline_or_outside_script(server):
    policy = fetch(f"http://{server.http}/").headers["Content-Security-Policy"]
    assert {"default-src 'none'", "script-src 'self'"} <= set(policy.split("; "))
    assert "unsafe" not in policy


def test_without_credentials_only_a_local_host_name_is_answered(server):
    assert fetch(f"http://{server.http}/api/fleet", headers={"Host": "example.org"}).status == 403
