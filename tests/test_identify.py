import json
import subprocess
import sys
import unicodedata

import numpy as np
import pytest

import glotta
from glotta import identify
from glotta.models.loading import BUILT_IN

# Model-written inputs of the kinds that users reported against other identifiers.
REPORTED = [
    ("en", "OUR CAT SLEEPS ON THE ROOF"),
    ("fr", "LE MARCHÉ EST FERMÉ DEPUIS HIER"),
    ("pt", "Um atendimento muito bom"),
    ("und", ""),
    ("und", "48213 770 19"),
    ("und", "https://example.org/files/a7Qk2"),
    ("und", "🚲🚲 🌧\ufe0f"),
    ("en", "We finally finished painting the kitchen 🎨"),
    ("es", "El tren sale a las ocho.\nNo olvides los billetes."),
    ("en", "The parcel arrived \x96 but the box\x7f was empty\x03"),
    ("zh", "我们明天去图书馆"),
    ("zh", "小学数学练习"),
    ("zh", "桥"),
    ("ja", "駅前営業所"),
    ("ja", "青魚はω-3脂肪酸含有量が多く健康的"),
    ("ko", "( 박수 ) MK : 정말 고맙습니다 . 다시 해볼게요 ."),
    ("en", "The little shop on the corner is called さくら"),
    ("en", "ｔｈａｎｋ\u3000ｙｏｕ\u3000ｆｏｒ\u3000ｔｈｅ\u3000ｌｏｖｅｌｙ\u3000ｅｖｅｎｉｎｇ"),
    ("vi", "Ho\u0302m nay tro\u031b\u0300i đe\u0323p ne\u0302n chu\u0301ng to\u0302i đi da\u0323o"),
    ("it", "Grazie mille!"),
]
SENTENCES = {
    "de": "Die Straße vor unserem Haus wird nächste Woche gesperrt",
    "el": "Το λεωφορείο φεύγει στις οκτώ από την πλατεία",
    "es": "Mañana iremos al mercado después del desayuno",
    "hi": "कल हम बाज़ार से ताज़ी सब्ज़ियाँ ख़रीदेंगे",
    "ja": "明日は図書館で本を借りるつもりです",
    "ko": "내일 도서관에서 책을 빌릴 거예요",
    "ru": "Завтра мы пойдём на рынок за свежей рыбой",
    "sw": "Kesho tutakwenda sokoni kununua samaki",
    "th": "พรุ่งนี้เราจะไปซื้อน้ำที่ตลาด",
    "tr": "Yarın İstanbul'da balık almaya gideceğiz",
    "vi": "Ngày mai chúng tôi sẽ đi chợ mua cá",
}
DISGUISES = {
    "upper": str.upper,
    "lower": str.lower,
    "title": str.title,
    "nfd": lambda text: unicodedata.normalize("NFD", text),
    "nfkc": lambda text: unicodedata.normalize("NFKC", text),
    "full width": lambda text: text.translate({code: code + 0xFEE0 for code in range(33, 127)}),
    "controls": lambda text: "\x00\u200d\xad".join(text) + "\x03",
    "colours": lambda text: f"\x1b[1;31m{text}\x1b[0m",
    "url": lambda text: f"{text} https://example.org/the/best?of=all&the=news#today",
    "host": lambda text: f"www.the-daily-paper.de {text} weather.com",
    "e-mail": lambda text: f"john.the.baker@mail.example.com {text}",
    "handles": lambda text: f"@the_real_one @1another {text}",
    "emoji": lambda text: f"🎉 {text} 👩‍👩‍👧 ℹ️ 1️⃣ ™",
    "html": lambda text: f'<p title="the very first thing">{text}&nbsp;&#39;<br/></p>',
    "script": lambda text: f"<script>if (this) return that;</script>{text}<!-- the end -->",
    "bbcode": lambda text: f"[quote=somebody][b]{text}[/b][/quote]",
    "hash": lambda text: f"{text} 3fa85f64-5717-4562-b3fc-2c963f66afa6",
}


@pytest.fixture(scope="module")
def languages():
    return glotta.load("languages", threads=2)


@pytest.mark.parametrize(("label", "text"), REPORTED)
def test_reported_inputs(label, text):
    assert identify(text).label == label


@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_disguise_changes_no_probability(languages, disguise):
    # Single words are close races, in which any change would show.
    texts = [*SENTENCES.values(), *" ".join(SENTENCES.values()).split()]
    disguised = map(DISGUISES[disguise], texts)
    assert np.array_equal(languages.probabilities(disguised), languages.probabilities(texts))


def test_a_list_gives_labels_and_probabilities():
    answers = identify(SENTENCES.values())
    assert answers.labels == list(SENTENCES)
    assert answers.probabilities.min() > 0.9
    assert answers == [identify(text) for text in SENTENCES.values()]
    assert answers[1:3].labels == ["el", "es"]
    assert len(identify([])) == 0


@pytest.mark.parametrize("text", [" \t", "?!", "@someone", "a@b.fr", "<br>", "ᚠᚢᚦᚨ", "\ud800"])
def test_no_language(text):
    assert identify(text) == ("und", 0)
    assert identify(text, top=3) == [("und", 0)]


@pytest.mark.parametrize(
    ("label", "text"),
    [
        ("en", "She said c'est la vie and left the room"),
        ("en", "My favourite city is 東京"),
        ("de", "Das Meeting war ein echter Game Changer"),
        ("el", "Αγόρασα το νέο Microsoft Surface Laptop"),
        ("th", "ฉันชอบใช้ Google Chrome มาก"),
        ("zh", "這是我們的新學校"),
        ("sr", "Сутра идемо на пијацу да купимо рибу"),
        ("en", "good morning"),
        ("es", "muchas gracias"),
        ("fr", "merci beaucoup"),
        ("pt", "bom dia"),
        ("ru", "спасибо"),
        ("ar", "صباح الخير"),
    ],
)
def test_foreign_words_and_everyday_phrases(label, text):
    assert identify(text).label == label


def test_languages_narrows_the_choice():
    ranked = identify(SENTENCES["es"], languages=["en", "PT"], top=5)
    assert [answer.label for answer in ranked] == ["pt", "en"]
    assert sum(answer.probability for answer in ranked) == pytest.approx(1)
    assert identify(SENTENCES["es"], languages="english, italian").label == "it"
    assert identify(SENTENCES["ja"], languages=["en", "es"]).label == "und"
    with pytest.raises(glotta.OptionError, match=r"no label 'spanis'\. Did you mean 'es'"):
        identify("hola", languages=["spanis"])
    with pytest.raises(glotta.OptionError, match="empty"):
        identify("hola", languages=[])


def test_all_of_a_long_document_counts():
    start, rest = SENTENCES["de"] + ". ", SENTENCES["es"] + ". "
    assert identify(start * 70_000 + rest * 130_000).label == "es"
    assert identify(start * 130_000 + rest * 60_000).label == "de"


def test_threads_and_neighbours_change_nothing(languages):
    words = " ".join(SENTENCES.values()).split()
    texts = [" ".join(words[at % 60 : at % 60 + at % 7]) for at in range(12_000)]
    together = languages.classify(texts)
    assert together[:420] == [languages.classify(text) for text in texts[:420]]
    assert together[-420:] == list(languages.classify(texts[:-421:-1]))[::-1]


def test_explain_names_the_words_as_written(languages):
    evidence = languages.explain("Taxi, bitte! @hotel", labels=["de", "en"])
    assert evidence[0].word == "bitte"
    assert "hotel" not in [item.word for item in evidence]


def test_teaching_a_language_keeps_the_others(languages):
    rng = np.random.default_rng(0)
    syllables = ["zho", "qui", "xa", "vrel", "thuu", "gno", "pli"]
    lines = [" ".join("".join(rng.choice(syllables, 3)) for _ in range(6)) for _ in range(101)]
    data = [("toy", line) for line in lines[1:]] + [("RU", "zavtra my poydyom na rynok za ryboy")]
    taught = glotta.train_classifier(data, start_from=languages, quiet=True)
    assert taught.labels == (*languages.labels, "toy")
    assert taught.classify([lines[0], "my poydyom za ryboy"]).labels == ["toy", "ru"]
    assert taught.classify(SENTENCES.values()).labels == list(SENTENCES)
    assert taught.classify("這是我們的新學校").label == "zh"


def test_the_model_is_small_and_every_label_has_a_name(languages):
    assert (BUILT_IN / "languages.glotta").stat().st_size <= 22_000_000
    assert len(languages.labels) > 200
    assert all(languages.names[label] != label for label in languages.labels)


def test_command(command):
    result = command("identify", "--json", "--top", 2, stdin=f"{SENTENCES['es']}\n\n")
    spanish, empty = map(json.loads, result.lines)
    assert (spanish["label"], spanish["name"], len(spanish["top"])) == ("es", "Spanish", 2)
    assert (empty["label"], empty["probability"]) == ("und", 0)
    assert command("identify", "--languages", "en,xx", "hello").status == 2


def test_the_command_imports_no_network_runtime():
    command = [sys.executable, "-X", "importtime", "-m", "glotta", "identify", "bonjour à tous"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert result.stdout.startswith("fr\t")
    assert not imported & {"torch", "onnxruntime", "sklearn"}
