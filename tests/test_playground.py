"""The playground in Chromium, by keyboard, at a phone's width."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from toys import serving

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
ONLY_LOOPBACK = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
MARKUP = "<img src=x onerror=document.title=1>"


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
def test_every_panel_works_and_text_stays_text(translator_path, lm_path):
    chatbot = Path(__file__).with_name("fixtures") / "chatbot-v1.glotta"
    models = "-m", translator_path, "-m", lm_path, "-m", chatbot
    with serving(*models, "--api-key", "k3y") as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=ONLY_LOOPBACK)
        page, addresses, faults = browser.new_page(viewport={"width": 360, "height": 700}), [], []
        page.on("request", lambda request: addresses.append(request.url))
        page.on("pageerror", faults.append)
        page.goto(str(server.base_url))
        page.locator("#key-text").fill("k3y")
        page.keyboard.press("Enter")

        page.locator("#unknown").fill("Wir treffen uns morgen am Bahnhof.")
        expect(page.locator("#languages li").first).to_contain_text("German")

        page.locator("#source").fill(f"The black dog sees a cat. {MARKUP}")
        expect(page.locator("#translation")).to_have_text(f"Le chien noir voit un chat. {MARKUP}")
        expect(page.locator("#alternatives li").first).to_be_visible()
        expect(page.locator("#map table")).to_be_visible()

        typed = page.locator("#typed")
        typed.fill("Le chien noir vo")
        expect(page.locator("#suggestions button").first).to_have_text("voit")
        page.keyboard.press("Tab")
        expect(typed).to_have_value("Le chien noir voit ")
        expect(page.locator("#suggestions button").first).to_have_text("un")
        page.keyboard.press("Escape")
        page.keyboard.press("Tab")
        expect(page.locator("#suggestions button").first).to_be_focused()

        page.locator("#message").fill(MARKUP)
        page.keyboard.press("Enter")
        expect(page.locator("#turns li")).to_have_count(2)

        assert page.locator("img").count() == 0
        assert page.locator("html").bounding_box()["width"] <= 360
        assert page.evaluate("() => document.documentElement.scrollWidth") <= 360
        assert all(address.startswith(str(server.base_url)) for address in addresses)
        assert not faults
