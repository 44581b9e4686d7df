import {$, element} from "./elements.js";
import {glossary} from "./glossary.js";
import {attentionMaps} from "./map.js";
import {call, Requests} from "./requests.js";

const ALTERNATIVES = 3;
const NOTHING = {best: "", others: [], maps: [], cut: false};
const requests = new Requests($("#translate"), () => show(NOTHING));
let model;

export function sample({languages, reads}) {
  const english = reads === "sentences" && /^en\b/.test(languages?.[0]);
  return english ? "The train leaves at eight." : "";
}

export function choose(chosen) {
  model = chosen;
  const words = model.reads === "words";
  $("[for=source]").textContent = words ? "Words, one on each line" : "Text to translate";
  refresh();
}

function refresh() {
  requests.run(ask, show);
}

async function ask(signal) {
  const text = $("#source").value;
  if (!text.trim()) return NOTHING;
  const q = model.reads === "words" ? text.trimEnd().split("\n") : [text];
  const options = {alternatives: ALTERNATIVES, attention: true, glossary: glossary()};
  const found = await call("translate", {q, model: model.name, ...options}, signal);
  // The nth alternative has each line's nth, or else its best.
  const ranks = Math.max(...found.alternatives.map((own) => own.length));
  const others = Array.from({length: ranks}, (_, rank) =>
    found.alternatives.map((own, line) => own[rank] ?? found.translatedText[line]).join("\n"));
  const best = found.translatedText.join("\n");
  return {best, others, maps: found.attention.flat(), cut: Boolean(found.truncated)};
}

function show({best, others, maps, cut}) {
  $("#translation").textContent = best;
  $("#best").hidden = !best;
  $("#cut").hidden = !cut;
  $("#alternatives").replaceChildren(...others.map((text) => element("li", {className: "choice"},
    element("span", {dir: "auto"}, text), element("button", {onclick: copy}, "Copy"))));
  $("#map").replaceChildren(...attentionMaps(maps));
}

// The clipboard's own interface is missing where a page comes by plain HTTP from another machine.
function copy({target: button}) {
  const text = button.previousElementSibling;
  document.addEventListener("copy", (event) => {
    event.clipboardData.setData("text/plain", text.textContent);
    event.preventDefault();
  }, {once: true});
  getSelection().selectAllChildren(text);
  if (document.execCommand("copy")) button.textContent = "Copied";
  setTimeout(() => { button.textContent = "Copy"; }, 1500);
}

$("#best button").addEventListener("click", copy);
$("#source").addEventListener("input", refresh);
$("#glossary").addEventListener("input", refresh);
$("#glossary").addEventListener("change", refresh);
