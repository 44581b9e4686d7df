"""The playground in Chromium, at a phone's width. One browser and one server serve every test."""

import shutil
import signal
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from toys import serving

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
ONLY_LOOPBACK = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
FIXTURES = Path(__file__).with_name("fixtures")
KEY, WIDTH = "clé-ключ", 360
MARKUP = "<img src=x onerror=document.title=1>"
DOG, CHIEN = "The black dog sees a cat.", "Le chien noir voit un chat."
ARABIC = "القطار يغادر في الساعة الثامنة صباحا."

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def server(translator_path, lm_path, shop_path):
    others = [FIXTURES / f"{name}.glotta" for name in ("chatbot-v1", "pronouncer-v2", "tags-v2")]
    models = [
        part for path in (translator_path, lm_path, shop_path, *others) for part in ("-m", path)
    ]
    with serving(*models, "--api-key", KEY) as client:
        yield client


@pytest.fixture(scope="module")
def tab():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=ONLY_LOOPBACK)
        size, allowed = {"width": WIDTH, "height": 700}, ["clipboard-read"]
        yield browser.new_page(viewport=size, permissions=allowed)


@pytest.fixture
def page(tab, server):
    """The page, freshly opened. Afterwards it must still fit, and have kept text as text."""
    addresses, faults = [], []
    listeners = {
        "request": lambda r: addresses.append(r.url),
        "pageerror": lambda e: faults.append(e),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.goto(str(server.base_url))
    give_key(tab)
    yield tab
    tab.unroute_all()
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert tab.locator("img").count() == 0
    assert tab.evaluate("() => document.documentElement.scrollWidth") <= WIDTH
    assert all(address.startswith(str(server.base_url)) for address in addresses)
    assert not faults


def give_key(page):
    page.locator("#key-text").fill(KEY)
    page.keyboard.press("Enter")
    expect(page.locator("#key")).to_be_hidden()


def hold(page, path):
    """Makes the server slow on a path. Returns a function that lets the requests through."""
    page.route(f"**/{path}", lambda route: None)
    return page.unroute_all


def test_a_paragraph_has_alternatives_to_copy_and_a_map_for_each_sentence(page):
    page.locator("#source").fill(f"{DOG} The wolf hears a horse. {MARKUP}")
    expect(page.locator("#translation")).to_have_text(f"{CHIEN} Le loup entend un cheval. {MARKUP}")
    first, second = page.locator("#map details").all()
    expect(first.locator("th[scope=row]")).to_have_text([*CHIEN[:-1].split(), ".", "(end)"])
    second.locator("summary").click()
    expect(second.locator("th[scope=col]").nth(1)).to_have_text("wolf")

    other = page.locator("#alternatives li").first
    other.get_by_role("button").click()
    copied = page.evaluate("() => navigator.clipboard.readText()")
    assert copied == other.locator("span").text_content()

    address = "https://example.org/" + "long/" * 20 + "end"
    page.locator("#translate select").select_option("en-fr")
    page.locator("#source").fill(f"Ahmed wrote مرحبا at {address}")
    expect(page.locator("#map th[scope=col]")).to_contain_text(["مرحبا", address])
    expect(page.locator("#map th[scope=row]")).to_contain_text([address])
    page.locator("#map").scroll_into_view_if_needed()
    assert page.locator("#map td[title]").first.bounding_box()["x"] < WIDTH / 2


def test_a_glossary_serves_the_text_and_a_dropped_file(page):
    page.locator("#source").fill(DOG)
    page.get_by_text("Glossary", exact=True).click()
    page.locator("#glossary").fill("wolf\ncat = matou")
    expect(page.locator("#translate > .status")).to_contain_text("Line 1 of the glossary")
    page.locator("#glossary").fill("wolf\tloup\ncat = matou")
    expect(page.locator("#translation")).to_contain_text("matou")

    def drop(name, text):
        make = """([name, text]) => {
            const data = new DataTransfer();
            data.items.add(new File([text], name));
            return data;
        }"""
        data = page.evaluate_handle(make, [name, text])
        page.locator("#source").dispatch_event("drop", {"dataTransfer": data})

    with page.expect_download() as download:
        drop("été.md", f"# {DOG}\n\n`cat`\n")
    assert download.value.suggested_filename == "été_fr.md"
    heading, code = Path(download.value.path()).read_text(encoding="utf-8").split("\n\n")
    assert (heading[:15], "matou" in heading, code) == ("# Le chien noir", True, "`cat`\n")
    expect(page.locator("#download")).to_contain_text("translated 1 segment")
    drop("a.pdf", "%PDF")
    expect(page.locator("#upload .status")).to_contain_text("not supported")
    expect(page.locator("#download")).to_be_empty()


def test_each_model_starts_fittingly_and_languages_have_names_and_colours(page):
    expect(page.locator("#source")).to_have_value("The train leaves at eight.")
    page.locator("#translate select").select_option("pronouncer-v2")
    expect(page.locator("#source")).to_have_value("")
    page.locator("#source").fill("mask\ntaxi\n")
    expect(page.locator("#translation")).to_have_js_property("textContent", "m ɑ s k\nt ɑ k s iː")

    field, found = page.locator("#unknown"), page.locator("#languages li")
    expect(field).to_have_value("")
    expect(page.locator("[for=unknown]")).to_contain_text("Text to label as")
    page.locator("#identify select").select_option("languages")
    field.fill("བཀྲ་ཤིས་བདེ་ལེགས། ང་བོད་པ་ཡིན།")
    expect(found.first).to_contain_text("Tibetan")
    field.fill("12345")
    expect(found).to_have_text(["No language fits."])
    parts = [f"{ARABIC} ", "Wir treffen uns morgen am Bahnhof. 🚆"]
    field.fill("".join(parts))
    expect(page.locator("#spans mark")).to_have_text(parts)
    expect(page.locator("#languages mark")).to_have_text(["Arabic", "German"])
    expect(page.locator("#spans")).to_have_css("direction", "rtl")
    colours = "marks => marks.map(mark => getComputedStyle(mark).backgroundColor)"
    assert len(set(page.locator("#spans mark").evaluate_all(colours))) == 2


def test_suggestions_are_taken_as_on_a_phone(page):
    field, first = page.locator("#typed"), page.locator("#suggestions button").first
    press = page.keyboard.press
    field.fill("Le chien noir vo")
    press("Tab")
    expect(field).to_have_value("Le chien noir voit ")
    press("Control+z")
    expect(field).to_have_value("Le chien noir vo")
    field.fill("Le chien noir su")
    press("Tab")
    expect(field).to_have_value("Le chien noir suit ")
    page.keyboard.type("?")
    expect(field).to_have_value("Le chien noir suit?")

    field.fill("Le chien noir voxx un chat.")
    field.evaluate("field => field.setSelectionRange(16, 16)")
    expect(first).to_have_text("voit")
    first.dblclick(delay=150)
    expect(first).to_have_text("un")
    expect(field).to_have_value("Le chien noir voit un chat.")

    lines = f"{CHIEN}\n" * 30
    field.fill(f"{lines}Le lo")
    field.evaluate("field => { field.scrollTop = 0; }")
    press("Tab")
    expect(field).to_have_value(f"{lines}Le loup ")
    assert field.evaluate("field => field.scrollHeight - field.scrollTop - field.clientHeight") < 20


def test_a_typo_is_shown_and_corrected(page):
    field = page.locator("#typed")
    field.fill("Le chien noir entned")
    expect(page.locator("#suggestions button").first).to_have_text("entned entend")
    expect(page.locator("#suggestions del").first).to_have_text("entned")
    page.keyboard.press("Tab")
    page.keyboard.type(" un")
    expect(field).to_have_value("Le chien noir entend un")


def test_tab_and_escape_count_while_the_server_is_slow(page):
    field, press = page.locator("#typed"), page.keyboard.press
    release = hold(page, "suggest")
    field.fill("Le chien noir vo")
    press("Tab")
    page.keyboard.type("un")
    release()
    expect(field).to_have_value("Le chien noir voit un")

    release = hold(page, "suggest")
    field.fill("Le chien noir ent")
    press("Escape")
    release()
    expect(page.locator("#suggestions button").first).to_have_text("entend")
    press("Tab")
    expect(page.locator("#suggestions button").first).to_be_focused()
    expect(field).to_have_value("Le chien noir ent")


def test_chat(page):
    field, turns, press = page.locator("#message"), page.locator("#turns li"), page.keyboard.press
    release = hold(page, "chat")
    field.fill("when do you open")
    press("Enter")
    press("Enter")
    page.keyboard.type("And")
    release()
    expect(turns).to_contain_text(["when do you open", "At nine.Matched “When do you open?”"])
    expect(field).to_have_value("And")
    expect(turns).to_have_count(2)

    field.fill("long " * 3000)
    press("Enter")
    expect(page.locator("#chat .status")).to_contain_text("exceeds")
    field.fill(f"{ARABIC} {MARKUP}")
    press("Enter")
    expect(turns.nth(3)).to_contain_text("I don't know")
    expect(turns.nth(3)).to_contain_text("Nothing that it was taught fits")
    expect(turns.nth(2)).to_have_css("direction", "rtl")

    page.locator("#chat select").select_option("chatbot-v1")
    expect(turns).to_have_count(0)
    field.fill("Hello!")
    press("Enter")
    expect(turns).to_have_count(2)
    page.get_by_role("button", name="New chat").click()
    expect(turns).to_have_count(0)


def test_a_failure_to_start_is_named_and_a_new_key_is_asked_for(page):
    page.locator("#key-text").evaluate("field => { field.value = 'old'; }")
    page.locator("#source").fill(DOG)
    expect(page.locator("#key")).to_be_in_viewport()
    give_key(page)
    expect(page.locator("#translation")).to_have_text(CHIEN)

    page.route("**/models", lambda route: route.fulfill(status=502, body="Bad gateway"))
    page.reload()
    expect(page.locator("#top .status")).to_contain_text("status 502")
    expect(page.locator("#key")).to_be_hidden()
    page.unroute_all()
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#key")).to_be_visible()


def test_no_old_answer_stays_when_the_server_refuses_pauses_or_stops(page, server):
    """This one comes last, since it stops the server."""
    page.locator("#identify select").select_option("languages")
    panels = [
        ("#source", "#translate > .status", "#translation, #alternatives, #map"),
        ("#unknown", "#identify .status", "#spans, #languages"),
        ("#typed", "#suggest .status", "#suggestions"),
    ]

    def type_and_see(text, message):
        for field, status, answers in panels:
            page.locator(field).fill(text)
            expect(page.locator(status)).to_contain_text(message)
            assert not "".join(page.locator(answers).all_text_contents())
            expect(page.locator(status)).to_be_in_viewport()

    def answered():
        for field, _, answers in panels:
            page.locator(field).fill("The dog sees a ")
            expect(page.locator(answers).last).not_to_be_empty()

    answered()
    busy = {"status": 503, "json": {"error": "The server is busy."}}
    page.route("**/*", lambda route: route.fulfill(**busy))
    type_and_see("The cat", "is busy")
    page.unroute_all()
    answered()
    server.process.send_signal(signal.SIGSTOP)
    try:
        type_and_see("The wolf", "Waiting for the server")
    finally:
        server.process.send_signal(signal.SIGCONT)
    answered()
    server.process.kill()
    type_and_see("The horse", "cannot be reached")
