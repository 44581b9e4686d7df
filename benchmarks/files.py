"""Files through a translator: what comes back, as judged by other tools, and how fast.

    python benchmarks/files.py --data DATA [corpus messages readmes pages rate memory]

corpus    Other projects' test files in DATA/formats, with a translator that returns its input
          and one that changes every word. lxml, msgfmt and pysubs2 judge the results.
messages  Messages of the installed packages' MO files, as one PO file, for `msgfmt -c`.
readmes   The READMEs of the installed Python packages: the structure that markdown-it finds.
pages     HTML pages under --pages: the tree that lxml finds.
rate      Each of those as a file, against its sentences as a list.
memory    The time and memory that reading a TMX file of --megabytes takes.
"""

import importlib.metadata
import json
import random
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from xml.sax.saxutils import escape

import common
import lxml.etree
import lxml.html
import polib
import pysubs2
from markdown_it import MarkdownIt

import glotta
from glotta.data import declared, read_pairs
from glotta.documents.formats import FORMATS, format_name
from glotta.documents.formats.pieces import CODE, Original, segments
from glotta.documents.pipeline import Pipeline
from glotta.documents.protect import find_spans, replaced

PARTS = "corpus", "messages", "readmes", "pages", "rate", "memory"
VISIBLE = {"alt", "title", "placeholder", "label", "aria-label", "aria-description", "abbr"}


def changed(text):
    """Every word in the other case, but for what a translator keeps."""
    spans = find_spans(text)
    edges = [0, *(edge for span in spans for edge in span[:2]), len(text)]
    between = zip(edges[::2], edges[1::2], strict=True)
    return replaced(text, [(a, b, text[a:b].swapcase()) for a, b in between])


SAME = Pipeline(lambda texts, _: [[text] for text in texts])
CHANGING = Pipeline(lambda texts, _: [[changed(text)] for text in texts])


def msgfmt(content):
    command = ["msgfmt", "-c", "--use-fuzzy", "-o", "/dev/null", "-"]
    return subprocess.run(command, input=content, capture_output=True)


def xliff_is_sound(before, after):
    """Nothing changed but targets and states, and each new target has its source's codes."""

    def codes(element):
        found = (each for each in element.iterdescendants(lxml.etree.Element))
        return Counter(
            (each.tag, *map(each.get, ("id", "mid", "rid", "dataRef"))) for each in found
        )

    def rest(content):
        parser = lxml.etree.XMLParser(huge_tree=True, recover=True)
        tree = lxml.etree.fromstring(content, parser)
        targets = tree.xpath(
            "//*[local-name()='trans-unit' or local-name()='segment']/*[local-name()='target']"
        )
        new = [
            t
            for t in targets
            if "needs-review" in t.get("state", t.getparent().get("subState", ""))
        ]
        odd = 0
        for target in new:
            source = (
                target.getparent().findall("{*}seg-source")
                or target.getparent().findall("{*}source")
            )[0]
            odd += codes(source) != codes(target)
        for target in targets:
            target.getparent().remove(target)
        lxml.etree.strip_attributes(
            tree, "state", "subState", "approved", "trgLang", "target-language"
        )
        return re.sub(rb"\s+", b"", lxml.etree.tostring(tree)), odd + len(parser.error_log)

    (old, odd_before), (new, odd_after) = rest(before), rest(after)
    return old == new and odd_after <= odd_before


def po_is_sound(before, after):
    def entries(content):
        text = content.decode(polib.detect_encoding(content, True))
        found = polib.pofile(re.sub("[\v\f\x1c-\x1e\x85\u2028\u2029]", " ", text))
        return [(e.msgctxt, e.msgid, e.comment, e.tcomment, e.occurrences) for e in found], found

    (old, old_entries), (new, new_entries) = entries(before), entries(after)
    kept = all(a.msgstr in ("", b.msgstr) for a, b in zip(old_entries, new_entries, strict=True))
    return old == new and kept and msgfmt(after).returncode <= msgfmt(before).returncode


def cues_are_sound(before, after, kind):
    def cues(content):
        found = pysubs2.SSAFile.from_string(content.decode("utf-8-sig"), kind)
        return [(cue.start, cue.end, bool(cue.text)) for cue in found]

    return cues(before) == cues(after)


def corpus(arguments):
    counts, refusals = {}, []
    for path in sorted((arguments.data / "formats").rglob("*.*")):
        kind = "tmx" if path.suffix == ".tmx" else format_name(None, path.name)
        if path.stem == "LICENSE" or kind == "text":
            continue
        count, content = counts.setdefault(kind, Counter()), path.read_bytes()
        count["files"] += 1
        try:
            if kind == "tmx":
                tags = re.findall(r'lang="([^"*]+)"', content.replace(b"\0", b"").decode("latin-1"))
                several = [*dict.fromkeys(tag.lower() for tag in tags)]
                columns = several[:2] if len(several) > 2 else None
                count["segments"] += len([*read_pairs(path, columns=columns, copies=True)])
                count["read"] += 1
                continue
            same, _ = SAME.file([content], path.name, kind)
            other, report = CHANGING.file([content], path.name, kind)
        except glotta.DataError as error:
            refusals.append(str(error).replace(str(path), path.name))
            continue
        if kind in ("srt", "vtt"):
            sound = same == content and cues_are_sound(content, other, kind)
        else:
            check = po_is_sound if kind == "po" else xliff_is_sound
            sound = check(content, same) and check(content, other)
        count.update(read=1, sound=sound, segments=report.translated, left=len(report.untranslated))
        refusals += [f"NOT SOUND: {path.name}"] * (not sound) + report.failures()
    common.show("Format", "Files", "Read", "Sound afterwards", "Segments", "Left untranslated")
    for kind, count in counts.items():
        common.show(
            kind, *(count.get(key, "") for key in ("files", "read", "sound", "segments", "left"))
        )
    print(*refusals, sep="\n")


def catalogue(arguments):
    """An MO file has no flags, so every message with a `%` is flagged as a format string."""
    found = {}
    for path in sorted(Path("/usr/share/locale/fr").rglob("*.mo")):
        if not path.name.startswith("iso_"):
            found |= {entry.msgid: entry for entry in polib.mofile(path) if entry.msgid}
    chosen = random.Random(arguments.seed).sample(
        sorted(found), min(arguments.messages, len(found))
    )
    made = polib.POFile()
    made.metadata = {"Content-Type": "text/plain; charset=UTF-8"}
    for msgid in chosen:
        plural = found[msgid].msgid_plural
        forms = {"msgid_plural": plural, "msgstr_plural": {0: "", 1: ""}} if plural else {}
        made.append(polib.POEntry(msgid=msgid, flags=["c-format"] * ("%" in msgid), **forms))
    return str(made)


def messages(arguments):
    source, target = arguments.work / "messages.po", arguments.work / "fr.po"
    source.write_text(catalogue(arguments))
    report = glotta.load(arguments.model).translate_file(source, target)
    checked, entries = msgfmt(target.read_bytes()), polib.pofile(target)
    left = sum(not (entry.msgstr or any(entry.msgstr_plural.values())) for entry in entries)
    copies = sum(entry.msgstr == entry.msgid for entry in entries)
    common.show("Messages", "msgfmt -c", "Left untranslated", "%", "Equal to the source")
    common.show(len(entries), checked.returncode, left, 100 * left / len(entries), copies)
    print(Counter(each.reason for each in report.untranslated), *report.failures(), sep="\n")
    print(
        *(line for line in checked.stderr.decode().splitlines() if "warning" not in line), sep="\n"
    )


def readme_texts(count):
    found = {
        each.name: each.metadata.get_payload()
        for each in importlib.metadata.distributions()
        if "markdown" in each.metadata.get("Description-Content-Type", "") and each.name != "glotta"
    }
    return [(name, found[name]) for name in sorted(found) if len(found[name] or "") > 1000][:count]


def markdown_structure(text):
    """Blocks in order, each with its inline markup in any order, since words change places."""

    def html(markup):
        tags = re.findall(r"<!--.*?-->|<[^<>]*>", markup, re.DOTALL)
        return sorted(
            re.sub(r"""\b(alt|title)=("[^"]*"|'[^']*'|\S+)|\s+""", "", tag) for tag in tags
        )

    def described(token):
        if token.type == "inline":
            return sorted(
                str(described(each))
                for each in token.children
                if each.type not in ("text", "softbreak")
            )
        content = html(token.content) if "html" in token.type else token.content
        return (
            token.type,
            token.tag,
            token.info,
            token.attrs,
            "" if token.type == "image" else content,
        )

    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    return [described(token) for token in parser.parse(text.decode())]


def html_structure(text):
    tree = lxml.html.document_fromstring(text)
    fixed = [each.text_content() for each in tree.iter("code", "pre", "script", "style", "kbd")]
    elements = [
        (
            str(each.tag),
            [str(a.tag) for a in each.iterancestors()],
            [
                p
                for p in each.items()
                if p[0] not in VISIBLE
                and each.tag != "meta"
                and not (p[0] == "value" and each.get("type") in ("button", "submit", "reset"))
            ],
        )
        for each in tree.iter()
    ]
    return sorted(fixed), sorted(elements)


def documents(arguments, texts, kind, structure):
    model, count = glotta.load(arguments.model), Counter()
    for name, text in texts:
        source, target = (
            arguments.work / f"{name}.{side}{FORMATS[kind].suffixes[0]}" for side in ("en", "fr")
        )
        source.write_bytes(text.encode())
        report = model.translate_file(source, target)
        kept = structure(text.encode()) == structure(target.read_bytes())
        exact = SAME.texts([text], name, kind)[0][0] == text
        count.update(
            files=1,
            kept=kept,
            exact=exact,
            segments=report.translated,
            left=len(report.untranslated),
        )
        print(
            *[f"CHANGED: {target}"] * (not kept),
            *report.failures(),
            sep="\n",
            end="\n" * bool(report.untranslated or not kept),
        )
    common.show(
        "Files", "Same bytes from a copier", "Same structure", "Segments", "Left untranslated"
    )
    common.show(*(count[key] for key in ("files", "exact", "kept", "segments", "left")))


def readmes(arguments):
    documents(arguments, readme_texts(arguments.files), "markdown", markdown_structure)


def page_texts(arguments):
    paths = [
        path
        for path in sorted(arguments.pages.rglob("*.html"))
        if 5000 < path.stat().st_size < 50_000
    ]
    chosen = random.Random(arguments.seed).sample(paths, min(arguments.files, len(paths)))
    texts = ("".join(declared.read_declared(path, declared.HTML, "utf-8")[0]) for path in chosen)
    in_utf8 = (
        re.sub(r"""((?:charset|encoding)=["']?)[\w-]+""", r"\1utf-8", text) for text in texts
    )
    return [(f"page-{index}", text) for index, text in enumerate(in_utf8)]


def pages(arguments):
    documents(arguments, page_texts(arguments), "html", html_structure)


def rate(arguments):
    """The list has each segment's text with no tags, and a word for each piece of code."""
    model = glotta.load(arguments.model)
    news = common.lines(arguments.data / "wmt14-enfr/newstest2013.en.xz")[:300]
    arguments.messages = 600
    times = [f"00:{n // 60:02}:{n % 60:02}" for n in range(len(news))]
    wrapped = [line[:40] + line[40:].replace(" ", "\n", 1) for line in news]
    cues = (f"{n}\n{at},000 --> {at},900\n{wrapped[n]}\n\n" for n, at in enumerate(times))
    units = "".join(
        f'<unit id="{n}"><segment><source>{escape(line)}</source></segment></unit>\n'
        for n, line in enumerate(news)
    )
    files = {
        "po": catalogue(arguments),
        "markdown": "\n\n".join(text for _, text in readme_texts(6)),
        "html": "".join(text for _, text in page_texts(arguments)[:6]),
        "xliff": f'<xliff version="2.0" srcLang="en"><file id="f">{units}</file></xliff>',
        "json": json.dumps({f"key{n}": line for n, line in enumerate(news)}, indent=2),
        "srt": "".join(cues),
    }
    common.show("Format", "Segments", "Seconds as a list", "As a file", "Ratio of rates")
    for kind in arguments.formats or files:
        text = files[kind]
        source = arguments.work / f"rate{FORMATS[kind].suffixes[0]}"
        source.write_text(text)
        found = segments(FORMATS[kind].parse(Original(text, kind, kind, None)).pieces)
        plain = [
            CODE.sub(lambda code: code[0] * (code[0][0] == "{"), each.source) for each in found
        ]
        seconds = common.median_seconds(
            lambda: model.translate(plain),  # noqa: B023
            lambda: model.translate_file(source, source.with_stem("rate.fr")),  # noqa: B023
        )
        common.show(kind, len(plain), *seconds, seconds[0] / seconds[1])


def memory(arguments):
    path = arguments.work / "memory.tmx"
    sides = (
        common.lines(arguments.data / f"wmt14-enfr/newstest2013.{side}.xz") for side in ("en", "fr")
    )
    variant = '<tuv xml:lang="{}"><seg>{}</seg></tuv>\n'.format
    units = "".join(
        f"<tu>\n{variant('en', escape(a))}{variant('fr', escape(b))}</tu>\n"
        for a, b in zip(*sides, strict=True)
    ).encode()
    with path.open("wb") as file:
        file.write(b'<tmx version="1.4"><header srclang="en"/><body>\n')
        file.writelines([units] * -(-arguments.megabytes * 10**6 // len(units)))
        file.write(b"</body></tmx>\n")
    script = (
        "import sys, time; from glotta.data import read_pairs; start = time.process_time();"
        "count = sum(1 for _ in read_pairs(sys.argv[1]));"
        "peak = [line.split()[1] for line in open('/proc/self/status') if 'VmHWM' in line][0];"
        "print(count, time.process_time() - start, int(peak) / 1024)"
    )
    count, *figures = subprocess.check_output([sys.executable, "-c", script, path]).split()
    common.show("MB", "Pairs", "CPU seconds", "Peak MB")
    common.show(path.stat().st_size // 10**6, int(count), *map(float, figures))
    path.unlink()


if __name__ == "__main__":
    parser = common.parser(__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS)
    parser.add_argument("--model", default="en-fr")
    parser.add_argument("--messages", type=int, default=10_000)
    parser.add_argument("--files", type=int, default=50)
    parser.add_argument("--formats", nargs="+", help="those to time")
    parser.add_argument("--pages", type=Path, default=Path("/usr/share/doc"))
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    arguments = common.parse(parser)
    for part in arguments.parts:
        globals()[part](arguments)
