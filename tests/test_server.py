"""`glotta serve`, as a real process on loopback."""

import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import QUICK
from deep_translator import LibreTranslator
from libretranslatepy import LibreTranslateAPI
from toys import sentence_pairs, serving

import glotta
from glotta.server.batching import Batcher
from glotta.server.limits import Refusal

DOG, CHIEN = "The black dog sees a cat.", "Le chien noir voit un chat."
PAIR = {"source": "en", "target": "fr"}
ITALIAN, FRENCH = "Il treno parte domani mattina presto.", "Le musée est fermé le lundi matin."


@pytest.fixture(scope="module")
def server(translator_path, lm_path, models):
    paths = [translator_path, lm_path, Path(__file__).with_name("fixtures") / "chatbot-v1.glotta"]
    for name, text in ("it-en", ITALIAN), ("fr-en", FRENCH):
        paths.append(models / f"{name}.glotta")
        pairs = [(text, f"This is the {name} model, and it says so.")]
        glotta.train_translator(pairs, output=paths[-1], **QUICK)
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


def test_tags_and_taught_answers(tmp_path):
    rows = [(["cat"], "a cat"), (["dog"], "a dog"), (["cat", "dog"], "a cat and a dog")] * 20
    glotta.train_classifier(rows, output=tmp_path / "pets.glotta", quiet=True)
    taught = [("When do you open?", "At nine."), ("Where is the shop?", "In Lyon.")]
    glotta.train_chatbot(taught, output=tmp_path / "shop.glotta", quiet=True)
    with serving("-m", tmp_path / "pets.glotta", "-m", tmp_path / "shop.glotta") as client:
        found = client.post("/classify", json={"text": "a cat and a dog"}).json()
        assert sorted(each["label"] for each in found) == ["cat", "dog"]
        reply = client.post("/chat", json={"turns": [taught[0][0]]}).json()
        assert (reply["question"], reply["text"]) == taught[0]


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

    assert post("/classify", text=[FRENCH])[0][0]["label"] == "fr"
    assert post("/suggest", text="Le ch") == [each._asdict() for each in lm.suggest("Le ch")]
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
    with serving("-m", translator_path, "--api-key", "k3y", "--allow-origin", site) as server:
        assert server.get("/languages").status_code == 200
        assert server.post("/detect", params={"q": "private"}).status_code == 400
        assert server.post("/suggest", json={"text": "private", "api_key": "é"}).status_code == 403
        headers = {"Authorization": "Bearer k3y", "Origin": site}
        allowed = server.post("/detect", params={"q": "private"}, headers=headers)
        assert (allowed.status_code, allowed.headers["access-control-allow-origin"]) == (200, site)

        def slowly():
            yield b"api_key=k3y&source=en&target=fr&q="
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
