"""The built site, offline in a real browser. Run `make book` first."""

import functools
import http.server
import re
import threading
from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest
from playwright.sync_api import expect

ROOT = Path(__file__).parents[2]
SITE = ROOT / "_build/html"
PAGES = [
    f"{name}.html" for name in re.findall(r"(?:root|file): (\S+)", (ROOT / "_toc.yml").read_text())
]
LITTER = re.compile(r"Warning:|Traceback|\d+%\||it/s\]|/(home|root|tmp|Users)/|site-packages")


@pytest.fixture(scope="module")
def address():
    class Quiet(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    handler = functools.partial(Quiet, directory=SITE)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("name", PAGES)
def test_page(page, address, name):
    assert (SITE / name).stat().st_size < 5e6
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(f"{address}/{name}")
    article = page.locator("article.bd-article")
    expect(article.locator(".math:not(:has(mjx-container))")).to_have_count(0)
    expect(article.locator("mjx-merror, .stderr, audio[autoplay], img:not([alt])")).to_have_count(0)
    page.wait_for_function("[...document.querySelectorAll('audio')].every(a => a.duration > 1)")
    assert page.evaluate("[...document.querySelectorAll('article img')].every(i => i.naturalWidth)")
    assert not LITTER.search(" ".join(article.locator(".cell_output").all_inner_texts()))
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    for link in page.eval_on_selector_all("a[href]", "links => links.map(a => a.href)"):
        if link.startswith(address):
            assert (SITE / unquote(urlparse(link).path[1:])).exists(), link
    for slider in article.locator(".uatr-slider").all():
        shown = slider.locator(".uatr-frame:visible img").first
        before = shown.get_attribute("src")
        slider.locator("input").fill("0")
        assert shown.get_attribute("src") != before
    for solution in article.locator(".uatr-solution").all():
        expect(solution.locator("pre")).to_be_hidden()
        solution.locator("summary").press("Enter")
        expect(solution.locator("pre")).to_contain_text("return", use_inner_text=True)
    assert page.trouble == []


def test_the_front_page_leads_to_a_search_that_finds_adain(page, address):
    page.goto(f"{address}/index.html")
    expect(page.locator("article audio")).to_have_count(1)
    page.goto(f"{address}/search.html?q=AdaIN")
    expect(page.locator("#search-results a[href*='12_adain']").first).to_be_visible()
