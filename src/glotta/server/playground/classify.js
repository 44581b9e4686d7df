import {$, element, percent} from "./elements.js";
import {call, Requests} from "./requests.js";

const COLOURS = ["#2f6fed", "#e8790c", "#1a9c5b", "#c43fb6", "#0ea5b7", "#b59a00", "#e0413b"];
const NO_LABEL = ["", "und"];
const LISTED = 4;  // labels, to show what a model tells apart
const requests = new Requests($("#identify"), () => show({}));
let model;

export function sample({name}) {
  return name === "languages" ? "El tren sale a las ocho. Bitte vergiss deine Fahrkarte nicht." : "";
}

export function choose(chosen) {
  model = chosen;
  const {labels, spans} = model, more = labels.length - LISTED;
  $("[for=unknown]").textContent = spans ? `Text in any of ${labels.length} languages, or several`
    : `Text to label as ${labels.slice(0, LISTED).join(", ")}${more > 0 ? ` or ${more} more` : ""}`;
  refresh();
}

function refresh() {
  requests.run(ask, show);
}

async function ask(signal) {
  const query = {text: $("#unknown").value, model: model.name};
  if (!query.text.trim()) return {};
  const [ranked, spans] = await Promise.all([
    call("classify", model.several_labels ? query : {...query, top: 3}, signal),
    model.spans ? call("spans", query, signal) : [],
  ]);
  return {ranked, spans};
}

function coloured(made, colour) {
  if (colour) made.style.setProperty("--colour", colour);
  return made;
}

function bar(name, share, colour) {
  const filled = element("div", {});
  filled.style.width = percent(share);
  return coloured(element("li", {},
    element(colour ? "mark" : "span", {dir: "auto"}, name),
    element("div", {className: "bar"}, filled),
    element("span", {}, percent(share))), colour);
}

const note = (text) => element("li", {className: "note"}, text);

function show({ranked, spans = []}) {
  const mixed = new Set(spans.map(({label}) => label)).size > 1;
  $("#spans").hidden = !mixed;
  $("#spans").replaceChildren();
  if (mixed) return showMixed(spans);
  const likely = (ranked ?? []).filter(({label, probability}, rank) =>
    !NO_LABEL.includes(label) && (rank === 0 || probability >= 0.005));
  const bars = likely.map(({label, name, probability}) => bar(name ?? label, probability));
  if (ranked && !bars.length) bars.push(note(`No ${model.spans ? "language" : "label"} fits.`));
  $("#languages").replaceChildren(...bars);
}

function showMixed(spans) {
  const languages = new Map();
  for (const {label, name, start, end, text} of spans) {
    const known = !NO_LABEL.includes(label);
    const language = languages.get(label) ?? {
      name: known ? name ?? label : "No language",
      colour: known ? COLOURS[languages.size % COLOURS.length] : "grey",
      share: 0,
    };
    languages.set(label, language);
    language.share += (end - start) / spans.at(-1).end;
    const mark = element("mark", {title: language.name}, text);
    $("#spans").append(coloured(mark, language.colour));
  }
  const bars = [...languages.values()].map(({name, share, colour}) => bar(name, share, colour));
  $("#languages").replaceChildren(...bars, note("Each language's share of the text"));
}

$("#unknown").addEventListener("input", refresh);
