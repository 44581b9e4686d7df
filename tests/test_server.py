"""`glotta serve`, as a real process on loopback."""

import asyncio
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

import httpx
import pytest
import uvicorn
from conftest import QUICK
from deep_translator import LibreTranslator
from libretranslatepy import LibreTranslateAPI
from toys import sentence_pairs, serving

import glotta
from glotta.server import limits
from glotta.server.app import create_app
from glotta.server.batching import Batcher
from glotta.server.catalogue import Catalogue
from glotta.server.connection import Connection
from glotta.server.downloads import Downloads
from glotta.server.guard import Access, Guard, json_response
from glotta.server.limits import Refusal

DOG, CHIEN = "The black dog sees a cat.", "Le chien noir voit un chat."
PAIR = {"source": "en", "target": "fr"}
ITALIAN, FRENCH = "Il treno parte domani mattina presto.", "Le musée est fermé le lundi matin."


@pytest.fixture(scope="module")
def server(translator_path, lm_path, shop_path, models):
    chatbot = Path(__file__).with_name("fixtures") / "chatbot-v1.glotta"
    paths = [translator_path, lm_path, chatbot, shop_path]
    for name, text in ("it-en", ITALIAN), ("fr-en", FRENCH):
        paths.append(models / f"{name}.glotta")
        pairs = [(text, f"This is the {name} model, and it says so.")]
        glotta.train_translator(pairs, output=paths[-1], **QUICK)
    paths.append(models / "cyrillic.glotta")  # it cannot read the text that warms the others up
    glotta.train_translator([("да", "d a"), ("ад", "a d")], steps=2, output=paths[-1], **QUICK)
    rows = [(["cat"], "a cat"), (["dog"], "a dog"), (["cat", "dog"], "a cat and a dog")] * 20
    paths.append(models / "pets.glotta")
    glotta.train_classifier(rows, output=paths[-1], quiet=True)
    with serving(*(part for path in paths for part in ("-m", path))) as client:
        yield client


def test_libretranslates_own_clients_work(server, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    client = LibreTranslateAPI(f"{server.base_url}/")
    assert client.translate(DOG, "en", "fr") == CHIEN
    assert client.detect(FRENCH)[0]["language"] == "fr"
    assert {"code": "en", "name": "English", "targets": ["fr"]} in client.languages()
    other = LibreTranslator("en", "fr", api_key="unneeded", custom_url=f"{server.base_url}/")
    assert other.translate(DOG) == CHIEN


def test_every_encoding_of_a_request_is_read(server):
    fields = {"q": DOG, **PAIR}
    parts = {name: (None, value) for name, value in fields.items()}
    for given in {"json": fields}, {"data": fields}, {"params": fields}, {"files": parts}:
        assert server.post("/translate", **given).json() == {"translatedText": CHIEN}
    assert server.post("/languages").json() == server.get("/languages").json()


def test_auto_picks_a_translator_for_each_item(server):
    body = {"q": [ITALIAN, FRENCH, "It is in English already.", "🍋 🍋🍋"], "source": "auto"}
    answer = server.post("/translate", json=body | {"target": "EN"}).json()
    assert [each["language"] for each in answer["detectedLanguage"]] == ["it", "fr", "en", "en"]
    assert ["it-en" in text for text in answer["translatedText"]] == [True, False, False, False]
    assert answer["translatedText"][2:] == body["q"][2:]
    short = server.post("/translate", json={"q": "cat", "source": "auto", "target": "fr"}).json()
    assert short["detectedLanguage"]["language"] == "en"


def test_detect_gives_whole_floats(server):
    best, *_ = server.post("/detect", json={"q": "Wir treffen uns morgen am Bahnhof."}).json()
    assert best["language"] == "de"
    assert isinstance(best["confidence"], float)
    assert best["confidence"] in range(90, 101)
    assert server.post("/detect", json={"q": "123"}).json() == [{"confidence": 0, "language": "en"}]


def test_a_file_is_translated_and_downloaded(server):
    upload = {"file": ("../../a b.json", f'{{"key": "{DOG}"}}')}
    address = server.post("/translate_file", data=PAIR, files=upload).json()["translatedFileUrl"]
    download = server.get(address)
    assert download.json() == {"key": CHIEN}
    assert download.headers["content-disposition"] == "attachment; filename*=UTF-8''a%20b_fr.json"
    assert server.get(address[:-3]).status_code == 404
    assert ".po" in server.get("/frontend/settings").json()["supportedFilesFormat"]
    assert "/translate_file" in server.get("/spec").json()["paths"]
    for name, text, word in [
        ("a.pdf", "a", "not supported"),
        ("a.txt", 'msgid "a"', "not plain text"),
        ("a.po", "msgid", "a.po, line 1"),
        ("a.txt", DOG * 9000, "over the limit"),
    ]:
        refusal = server.post("/translate_file", data=PAIR, files={"file": (name, text)})
        assert (refusal.status_code, word in refusal.json()["error"]) == (400, True)


def test_a_text_may_be_in_any_format(server):
    body = {"q": [f"# {DOG}\n\n    {DOG}", f"*{DOG}*"], "format": "markdown", **PAIR}
    expected = [f"# {CHIEN}\n\n    {DOG}", f"*{CHIEN}*"]
    assert server.post("/translate", json=body).json() == {"translatedText": expected}
    reference = {"q": f"&#{'1' * 4301};", "format": "html", **PAIR}
    assert server.post("/translate", json=reference).status_code == 200


def test_a_glossary_and_a_memory(server, translator_path, tmp_path):
    own = {"q": DOG, "glossary": {"cat": "matou"}, **PAIR}
    assert "matou" in server.post("/translate", json=own).json()["translatedText"]
    assert server.post("/translate", json=own | {"glossary": "terms.csv"}).status_code == 400
    (tmp_path / "terms.csv").write_text("term,translation\ncat,minou\n")
    (tmp_path / "memory.po").write_text('msgid "Sign in"\nmsgstr "Connexion"\n')
    terms = "--glossary", tmp_path / "terms.csv", "--memory", tmp_path / "memory.po"
    with serving("-m", translator_path, *terms) as client:
        body = {"q": [f"<p>{DOG}", "<p>Sign in"], "format": "html", **PAIR}
        first, second = client.post("/translate", json=body).json()["translatedText"]
        assert ("minou" in first, second) == (True, "<p>Connexion")


def test_tags_and_taught_answers(server):
    query = {"text": "a cat and a dog", "model": "pets"}
    found = server.post("/classify", json=query).json()
    assert sorted(each["label"] for each in found) == ["cat", "dog"]

    def reply(text):
        return server.post("/chat", json={"turns": [text], "model": "shop"}).json()

    taught = {"text": "At nine.", "question": "When do you open?", "probability": 1}
    assert reply("When do you open?") == taught
    assert reply("Tell me a joke")["declined"] is True


def test_spans_have_their_text_and_languages_their_names(server):
    found = server.post("/spans", json={"text": f"🍋 {ITALIAN} {FRENCH}"}).json()
    assert [(each["name"], each["text"]) for each in found] == [
        ("Italian", f"🍋 {ITALIAN} "),
        ("French", FRENCH),
    ]


def test_a_translation_comes_with_each_sentences_map(server):
    body = {"q": [f"{DOG} " * 29, f"{DOG} {DOG}"], "attention": True, **PAIR}
    many, (last,) = server.post("/translate", json=body).json()["attention"]
    assert (len(many), "".join(last["target"]).strip()) == (29, CHIEN)


def test_a_files_language_is_that_of_its_prose(server):
    style = "p { margin: 0 auto; background: white; border: none }\n" * 200
    upload = {"file": ("a.html", f"<style>{style}</style><p>{ITALIAN}</p>")}
    answer = server.post("/translate_file", data={"source": "auto", "target": "en"}, files=upload)
    assert "it-en model" in server.get(answer.json()["translatedFileUrl"]).text


def test_what_gnome_dialect_asks(server):
    assert server.get("/spec").json()["info"]["title"] == "LibreTranslate"
    settings = server.get("/frontend/settings").json()
    assert (settings["keyRequired"], settings["charLimit"]) == (False, 200_000)


def test_regions_and_scripts_of_models(translator):
    def speaking(*languages):
        settings = translator.file.settings | {"languages": languages}
        return glotta.Translator(replace(translator.file, settings=settings))

    catalogue = Catalogue({"a": speaking("en", "zh"), "b": speaking("pt-br", "fr")})
    transport = httpx.ASGITransport(create_app(catalogue, Access(None, (), ()), 1))

    def post(path, **body):
        client = httpx.AsyncClient(transport=transport, base_url="http://localhost")
        return asyncio.run(client.post(path, json=body)).json()

    assert post("/translate", q=DOG, source="en", target="zh-Hans") == {"translatedText": CHIEN}
    assert "not supported" in post("/translate", q=DOG, source="en", target="zh-Hant")["error"]
    answer = post("/translate", q="Eu moro com meus pais no centro.", source="auto", target="fr")
    assert "Le " in answer["translatedText"]
    assert "pt-BR" in [each["code"] for each in post("/languages")]


def test_a_language_may_be_named_with_its_region(server):
    answer = server.post("/translate", json={"q": DOG, "source": "en-US", "target": "fr_CA"})
    assert answer.json() == {"translatedText": CHIEN}


def test_alternatives_and_html(server):
    answer = server.post("/translate", json={"q": [DOG], "alternatives": 2, **PAIR}).json()
    assert len({*answer["translatedText"], *answer["alternatives"][0]}) == 3
    page = {"q": f"<p title='&#39;'>&#84;{DOG[1:]}</p>&lt;", "format": "html", "alternatives": 1}
    assert server.post("/translate", json=page | PAIR).json() == {
        "translatedText": f"<p title='&#39;'>{CHIEN}</p>&lt;",
        "alternatives": [],
    }


def test_our_own_endpoints_agree_with_python(server, translator, lm):
    def post(path, **body):
        return server.post(path, json=body).raise_for_status().json()

    assert post("/classify", text=[FRENCH], model="languages")[0][0]["label"] == "fr"
    assert post("/suggest", text="Le ch") == [
        each._asdict() | {"replaces": "ch", "corrected": False} for each in lm.suggest("Le ch")
    ]
    assert post("/score", text=CHIEN)["perplexity"] == pytest.approx(lm.perplexity(CHIEN))
    assert post("/score", text=CHIEN, source=DOG)["log_prob"] == translator.score(DOG, CHIEN)
    assert post("/generate", text="Le", seed=1)["text"] == lm.generate("Le", seed=1)
    assert post("/chat", turns=["hello"])["text"]
    found = post("/attention", source=DOG, target=CHIEN)
    assert [*map(len, found["weights"])] == [len(found["source"])] * len(found["target"])
    assert {"/translate", "/chat"} <= server.get("/openapi.json").json()["paths"].keys()


@pytest.mark.parametrize(
    ("path", "body", "message"),
    [
        ("/translate", PAIR, "Invalid request: missing q parameter"),
        ("/translate", {"q": "a", "source": "en"}, "missing target parameter"),
        ("/translate", {"q": "a", "source": "xx", "target": "fr"}, "xx is not supported"),
        ("/translate", {"q": "a", "source": "en", "target": "it"}, "Italian (it) is not available"),
        ("/translate", {"q": [1], **PAIR}, "string"),
        ("/translate", {"q": "a", "format": "pdf", **PAIR}, "pdf format is not supported"),
        ("/translate", {"q": "a", "alternatives": "x", **PAIR}, "is not a number"),
        ("/translate", {"q": "a", "beam": 21, **PAIR}, "must be <= 20"),
        ("/translate", {"q": ["a"] * 1001, **PAIR}, "(1001) exceeds text limit (1000)"),
        ("/detect", {"q": "a" * 200_001}, "exceeds text limit"),
        ("/detect", ["a"], "Invalid JSON format"),
        ("/classify", ["a"], "send a JSON object"),
        ("/generate", {"max_tokens": 1001}, "max_tokens"),
        ("/generate", {"temperature": -1}, "temperature"),
        ("/suggest", {"text": "a", "model": "lm.glotta"}, "Choose from: lm"),
    ],
)
def test_a_bad_request_gets_a_reason(server, path, body, message):
    response = server.post(path, json=body)
    assert response.status_code == 400
    assert message in response.json()["error"]


def test_large_and_undecodable_bodies_are_refused(server):
    assert server.post("/detect", content=b"q=" + b"a" * 2_000_000).status_code == 413
    assert server.post("/detect", content=iter([b"a" * 100_000] * 21)).status_code == 413
    assert server.post("/detect", content=b"q=caf%E9").status_code == 400
    lone = b'{"q": "\\ud800 dog", "source": "en", "target": "fr"}'
    assert (
        server.post(
            "/translate", content=lone, headers={"Content-Type": "application/json"}
        ).status_code
        == 400
    )


def test_other_sites_are_refused_by_default(server):
    def status(**headers):
        return server.post("/detect", data={"q": DOG}, headers=headers).status_code

    assert status(origin=str(server.base_url)) == 200
    assert status(origin="https://example.org") == status(host="example.org") == 403
    assert "default-src 'none'" in server.get("/").headers["content-security-policy"]


def test_concurrent_requests_get_their_own_answers(server):
    sources, targets = zip(*sentence_pairs(60, seed=9), strict=True)
    with ThreadPoolExecutor(16) as pool:
        answers = pool.map(lambda q: server.post("/translate", json={"q": q, **PAIR}), sources)
    assert [answer.json()["translatedText"] for answer in answers] == list(targets)


def test_a_key_an_origin_no_log_and_a_clean_shutdown(translator_path):
    site = "https://example.org"
    with serving("-m", translator_path, "--api-key", "clé", "--allow-origin", site) as server:
        assert server.get("/languages").status_code == 200
        assert server.post("/detect", params={"q": "private"}).status_code == 400
        assert server.post("/suggest", json={"text": "private", "api_key": "é"}).status_code == 403
        headers = {"Authorization": "Bearer clé".encode(), "Origin": site}
        allowed = server.post("/detect", params={"q": "private"}, headers=headers)
        assert (allowed.status_code, allowed.headers["access-control-allow-origin"]) == (200, site)
        for key, status in ("bearer clé".encode("latin-1"), 200), (b"Bearer cle", 403):
            assert server.get("/models", headers={"Authorization": key}).status_code == status

        def slowly():
            yield b"api_key=cl%C3%A9&source=en&target=fr&q="
            time.sleep(0.3)
            server.process.terminate()
            time.sleep(0.3)
            yield DOG.encode()

        assert server.post("/translate", content=slowly()).json() == {"translatedText": CHIEN}
        assert server.process.stdout.read() == b""


def test_batches_form_faults_stay_apart_and_overload_is_refused():
    sizes, release = [], threading.Event()

    def work(items):
        release.wait(10)
        sizes.append(len(items))
        return [1 / item for item in items]

    async def scene():
        batcher = Batcher(1)
        jobs = [asyncio.create_task(batcher.run(work, [n], cost=1000)) for n in range(120)]
        long = await batcher.run(lambda items: items, ["long"], cost=50_000)  # waits for no other
        release.set()
        return long, await asyncio.gather(*jobs, return_exceptions=True)

    long, (failed, *answers) = asyncio.run(scene())
    assert long == ["long"]
    assert isinstance(failed, ZeroDivisionError)
    assert answers[:99] == [[1 / n] for n in range(1, 100)]
    assert all(isinstance(each, Refusal) and each.status == 503 for each in answers[99:])
    assert max(sizes) > 1


@asynccontextmanager
async def connecting(answer):
    """Opens connections to a server in this process, whose every answer comes from `answer`."""

    async def app(scope, receive, send):
        await json_response(await answer(scope["path"]))(scope, receive, send)

    async def connect(sent):
        reader, writer = await asyncio.open_connection(*listener.getsockname())
        writer.write(sent)
        return reader, writer

    guarded = Guard(app, Access(None, (), ()))
    server = uvicorn.Server(
        uvicorn.Config(guarded, http=Connection, lifespan="off", log_config=None)
    )
    with socket.create_server(("127.0.0.1", 0)) as listener:
        running = asyncio.create_task(server.serve([listener]))
        async with asyncio.timeout(20):
            yield connect
        server.should_exit = True
        await running


def get(path):
    return f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode()


def test_the_work_of_a_client_that_left_is_dropped():
    done, release = [], threading.Event()

    async def scene():
        batcher, events = Batcher(1), asyncio.Queue()

        async def answer(path):
            events.put_nowait("came")
            try:
                return await batcher.alone(lambda: release.wait(10) and done.append(path), 50_000)
            finally:
                events.put_nowait("went")

        async with connecting(answer) as connect:
            clients = []
            for path in "/first", "/leaves", "/last":
                clients.append(await connect(get(path)))
                assert await events.get() == "came"
            clients[1][1].close()
            assert await events.get() == "went"
            release.set()
            assert b"200" in await clients[2][0].readline()

    asyncio.run(scene())
    assert done == ["/first", "/last"]


def test_half_sent_headers_are_not_waited_for_but_a_slow_answer_is(monkeypatch):
    monkeypatch.setattr(limits, "HEADER_SECONDS", 0.3)

    async def scene():
        async with connecting(lambda path: asyncio.sleep(0.5, "late")) as connect:
            clients = [await connect(sent) for sent in (b"", get("/")[:-2], get("/"))]
            assert [await reader.read() for reader, _ in clients[:2]] == [b"", b""]
            reader, writer = clients[2]
            await reader.readuntil(b'"late"')
            writer.write(get("/")[:-2])
            assert await reader.read() == b""

    asyncio.run(scene())


def test_a_download_expires(monkeypatch):
    monkeypatch.setattr(limits, "DOWNLOAD_SECONDS", 0.01)

    async def scene():
        downloads = Downloads()
        key = downloads.add("a.txt", b"text")
        assert (await downloads.download(key)).body == b"text"
        await asyncio.sleep(0.05)
        await downloads.download(key)

    with pytest.raises(Refusal, match="expired"):
        asyncio.run(scene())
