"""`glotta clean`."""

import base64
import gzip
import json
import os
import random
from functools import partial

import pandas as pd
import pytest
from toys import run_process, sentence_pairs, write_table

import glotta

GOOD = [
    ("The museum is closed on Monday mornings.", "Le musée est fermé le lundi matin."),
    ("We walked along the river until dark.", "Nous avons longé la rivière jusqu'à la nuit."),
    ("Could you open the window, please?", "Pourriez-vous ouvrir la fenêtre, s'il vous plaît ?"),
    ("Yes.", "Oui."),
    ("My brother has never seen the sea.", "Mon frère n'a jamais vu la mer."),
]
NOISE = {
    "duplicate": ("the museum is  closed on Monday mornings.", GOOD[0][1]),
    "empty": ("Nothing stands beside this one.", ""),
    "copied": ("Nobody translated this line.", "Nobody translated this line."),
    "wrong language": (
        "We will meet at the station tomorrow.",
        "Wir treffen uns morgen am Bahnhof.",
    ),
    "length ratio": ("Thank you.", " ".join(target for _, target in GOOD)),
    "broken encoding": ("The summer was very warm.", "L'Ã©tÃ© a Ã©tÃ© trÃ¨s chaud."),
}
ROWS = [*GOOD, *NOISE.values()]


def test_each_kind_of_noise_is_dropped_with_its_reason():
    result = glotta.clean(iter(ROWS))
    assert result.kept == GOOD
    assert {each.reason: each.texts for each in result.rejected} == NOISE
    assert result.languages == [["en"], ["fr"]]


def test_every_line_is_kept_or_accounted_for(tmp_path, command):
    data = write_table(tmp_path / "in.tsv", [*ROWS, ("one", "too", "many"), ()])
    kept, rejected = tmp_path / "kept.tsv.gz", tmp_path / "rejected.tsv"
    result = command("clean", data, "-o", kept, "--rejected", rejected, "--json")
    assert json.loads(result.lines[0])["kept"] == 5
    assert gzip.decompress(kept.read_bytes()).decode().splitlines() == [*map("\t".join, GOOD)]
    rows = [line.split("\t") for line in rejected.read_text(encoding="utf-8").splitlines()]
    assert [row[1] for row in rows] == [*NOISE, "too many columns", "empty"]
    assert [int(row[0]) for row in rows] == list(range(6, 14))
    assert rows[-2][2] == "one too many"


def test_a_table_keeps_its_header_and_other_columns_or_takes_the_outputs_format(tmp_path):
    rows = [
        '7;"Good morning,\nmy friend.";Bonjour, mon ami.',
        "8;Same here.;Same here.",
        "9;Yes.;Oui.",
    ]
    data = tmp_path / "in.csv"
    data.write_text("\ufeff" + "\r\n".join(["id;source;target", *rows]), encoding="utf-8")
    for name in ("kept.csv", "kept.tsv", "kept.jsonl"):
        glotta.clean(data, tmp_path / name)
    assert (tmp_path / "kept.csv").read_text() == f"id;source;target\n{rows[0]}\n{rows[2]}\n"
    assert (tmp_path / "kept.tsv").read_text().splitlines()[::3] == [
        "id\tsource\ttarget",
        "9\tYes.\tOui.",
    ]
    last = (tmp_path / "kept.jsonl").read_text().splitlines()[1]
    assert json.loads(last) == {"id": "9", "source": "Yes.", "target": "Oui."}


def test_lines_stream_through_a_pipe():
    lines = ["Well, it rains today, as always.", "Yes, it rains, and it is cold.", GOOD[1][1]]
    text = "\n".join([*lines, lines[0], ""]).encode()
    result = run_process("clean", "-", "-o", "-", "--languages", "en", stdin=text)
    assert result.stdout.decode().splitlines() == lines[:2]
    assert glotta.clean(lines, languages="en,fr").kept == lines


@pytest.mark.parametrize(
    ("name", "content", "kept"),
    [
        ("a.csv", "It rains.\nIt snows.\n", ["It rains.", "It snows."]),
        ("a.csv", "id,text\n1,It rains.\n", ["It rains."]),
        ("a.csv", "It rains.,Il pleut.\n", [("It rains.", "Il pleut.")]),
        ("a.txt", "Yes,it rains.\nNo,it snows.\n", ["Yes,it rains.", "No,it snows."]),
        ("a.jsonl", '{"text": "It rains.", "url": "x"}\n', ["It rains."]),
        ("a.jsonl", '{"translation": {"en": "Yes.", "fr": "Oui."}}\n', [("Yes.", "Oui.")]),
    ],
)
def test_lines_are_told_from_pairs(tmp_path, name, content, kept):
    (tmp_path / name).write_text(content)
    assert glotta.clean(tmp_path / name, languages="any").kept == kept


def test_aligned_files_are_read_as_pairs(tmp_path):
    source, target = (write_table(tmp_path / n, [[r[i]] for r in ROWS]) for i, n in enumerate("ab"))
    assert glotta.clean(source=source, target=target).kept == GOOD


def test_duplicates_are_found_across_batches():
    lines = [f"line {number % 25_000}" for number in range(60_000)]
    assert glotta.clean(lines).kept == lines[:25_000]


def test_the_input_is_never_overwritten(tmp_path, command):
    data = write_table(tmp_path / "in.tsv", ROWS)
    before = data.read_bytes()
    os.link(data, tmp_path / "hard.tsv")
    (tmp_path / "soft.tsv").symlink_to(data)
    for name in ("in.tsv", "hard.tsv", "soft.tsv"):
        assert "never overwritten" in command("clean", data, "-o", tmp_path / name).err
        assert (
            command("clean", data, "-o", tmp_path / "k", "--rejected", tmp_path / name).status == 2
        )
    assert data.read_bytes() == before


def test_a_failure_leaves_the_earlier_output(tmp_path):
    data, kept = tmp_path / "in.txt", tmp_path / "kept.txt"
    data.write_bytes(b"a good line\n" * 200_000 + b"caf\xe9\n")
    kept.write_text("earlier")
    with pytest.raises(glotta.DataError, match="line 200,001"):
        glotta.clean(data, kept)
    assert kept.read_text() == "earlier"
    assert len([*tmp_path.iterdir()]) == 2


def test_models_find_garbled_and_misaligned_pairs(translator, lm):
    good = list(dict.fromkeys(sentence_pairs(200, seed=5)))
    words = ["Le", "chien", "noir", "voit", "un", "chat", "blanc."]
    garbled = "The black dog sees a white cat.", " ".join(random.Random(3).sample(words, 7))
    misaligned = "The grey horse wakes a red wolf.", "Le chat blanc voit un lapin noir."
    result = glotta.clean([*good, garbled, misaligned], models=[lm, translator], languages="any")
    assert [each.reason for each in result.rejected[-2:]] == ["garbled", "misaligned"]
    assert len(result.kept) >= 0.97 * len(good)
    with pytest.raises(glotta.ModelError, match="cannot judge"):
        glotta.clean(["a line"], models=[translator])


RECORDS = [
    {"id": "007", "url": "https://example.org/a", "raw_content": GOOD[0][0], "label": "a"},
    {"id": "008", "url": "https://example.org/b", "raw_content": GOOD[0][0], "label": "b"},
    {"id": "009", "url": "https://example.org/c", "raw_content": GOOD[1][0], "label": "a"},
]


@pytest.mark.parametrize("keys", [("id", "url", "raw_content"), ("raw_content", "label")])
def test_records_in_memory_come_back_whole(keys):
    records = [{key: record[key] for key in keys} for record in RECORDS]
    assert glotta.clean(records).kept == glotta.clean(pd.DataFrame(records)).kept == records[::2]


@pytest.mark.parametrize("name", ["k.tsv", "k.csv", "k.parquet", "k.jsonl"])
def test_every_column_is_kept_in_the_named_format(tmp_path, name):
    pd.DataFrame(RECORDS).to_csv(tmp_path / "in.csv", index=False)
    glotta.clean(tmp_path / "in.csv", tmp_path / name, rejected=tmp_path / f"no-{name}")
    read = {
        "k.tsv": partial(pd.read_table, dtype=str),
        "k.csv": partial(pd.read_csv, dtype=str),
        "k.parquet": pd.read_parquet,
        "k.jsonl": partial(pd.read_json, lines=True, dtype=False),
    }[name]
    assert read(tmp_path / name).to_dict("records") == RECORDS[::2]
    dropped = read(tmp_path / f"no-{name}")
    assert {"duplicate", "008", "b"} <= {*dropped.columns, *dropped.to_numpy().flat}


def test_a_rejected_formula_stays_text(tmp_path):
    glotta.clean(['=HYPERLINK("x")'] * 2, rejected=tmp_path / "no.csv", languages="any")
    assert pd.read_csv(tmp_path / "no.csv")["text"].tolist() == ['\'=HYPERLINK("x")']


def test_mojibake_is_told_from_sound_text():
    sound = ["«VOLTAMOS AMANHÃ»", "Ещё раз, Ірино.", "Créé à l'été"]
    misread = ["th√©√¢tre", "Привет, мир".encode().decode("cp1251"), "voilÃ  le travail", "a\ufffd"]
    assert glotta.clean([*misread, *sound], languages="any").kept == sound


def test_latin_names_do_not_make_a_chinese_sentence_too_long():
    usual = [
        (f"The museum is closed on Monday mornings, {'x' * n}", "博物馆星期一上午不开门。")
        for n in range(5)
    ] * 5
    usual = [(f"{source}{chr(65 + n)}", target) for n, (source, target) in enumerate(usual)]
    named = ("Christopher Featherstonehaugh wrote it.", "Christopher Featherstonehaugh 写的。")
    assert named in glotta.clean([*usual, named], languages="any").kept


def test_pairs_with_different_numbers_are_dropped():
    same = [
        ("It costs 1,500 euros.", "Il coûte 1500 euros."),
        ("We open at 5 pm.", "Nous ouvrons à 17 h."),
        ("I have 2 brothers.", "J'ai deux frères."),
        ("It costs 45 euros.", "Il coûte ٤٥ euros."),
    ]
    result = glotta.clean([*same, ("It costs 45 euros.", "Il coûte 12 euros.")], languages="any")
    assert (result.kept, [*result.dropped]) == (same, ["different numbers"])


def test_what_is_in_no_language_is_not_in_the_expected_one():
    junk = [
        "https://example.org/a/b?c=d",
        base64.b64encode(random.Random(1).randbytes(90)).decode(),
    ]
    assert glotta.clean([GOOD[0][0], *junk], languages="en").kept == [GOOD[0][0]]


def test_all_of_a_document_counts():
    menu = " ".join(random.Random(0).choices(["Home", "Sport", "Login", "Menu", "Shop"], k=200))
    prose = [source for source, _ in GOOD]
    page = f"{menu} {' '.join(prose * 12)}"
    assert glotta.clean([*prose, page, menu], models=["en"]).kept == [*prose, page]


def test_a_taught_identifier_is_used():
    rows = [("toy", french) for _, french in sentence_pairs(200)] + [("en", e) for e, _ in GOOD]
    taught = glotta.train_classifier(rows, features="spelling", quiet=True)
    lines = [rows[0][1], GOOD[0][0]]
    assert glotta.clean(lines, models=[taught], languages="toy").kept == lines[:1]
