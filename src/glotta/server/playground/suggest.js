// Suggestions for the word at the caret, taken as on a phone's keyboard.

import {$, element} from "./elements.js";
import {call, Requests} from "./requests.js";

const CONTEXT = 5000;  // characters
const REST_OF_WORD = /^[\p{L}\p{M}\p{N}]*(?:['’-][\p{L}\p{M}\p{N}]+)*/u;
const CLOSING = /^[.,!?;:)\]…”»،؟]$/;
const UNSPACED = /[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}]/u;
const field = $("#typed"), bar = $("#suggestions");
const requests = new Requests($("#suggest"), () => bar.replaceChildren());
let model;
let offer = {};  // the text before the caret and, once they have come, its suggestions
let tabIsFree = false;  // to move the focus, after Escape
let spaced = null;  // the text before the caret, while it ends in a space that we added
let taking = Promise.resolve();  // each Tab waits for the one before

export const sample = ({name}) => name === "en" ? "See you next " : "";

export function choose(chosen) {
  model = chosen;
  refresh();
}

const beforeCaret = () => field.value.slice(0, field.selectionEnd);

function suggestionsFor(text, signal) {
  const context = [...text.slice(-2 * CONTEXT)].slice(-CONTEXT).join("");
  return call("suggest", {text: context, model: model.name}, signal);
}

function refresh() {
  const asked = offer = {text: beforeCaret()};
  requests.run(
    (signal) => suggestionsFor(asked.text, signal),
    (found) => show(asked.text, asked.found = found),
    refresh,
  ).then((shown) => { if (!shown) asked.found = []; });
}

function show(text, found) {
  const focused = bar.contains(document.activeElement);
  bar.replaceChildren(...found.map((suggestion) => {
    // The second click of a double click would fall on the next word's button.
    const onclick = ({detail}) => detail < 2 && text === beforeCaret() && take(suggestion, here());
    const {word, replaces, corrected} = suggestion;
    const typo = corrected ? [element("del", {}, replaces), " "] : [];
    return element("button", {onclick, dir: "auto"}, ...typo, word);
  }));
  if (focused) bar.firstChild?.focus();
}

// The text before the caret, and the rest of the word that the caret is in.
function here() {
  const text = beforeCaret();
  return {text, rest: field.value.slice(text.length).match(REST_OF_WORD)[0]};
}

// Unlike a change of the field's value, this can be undone.
function write(text, start, end) {
  field.focus();
  field.setSelectionRange(start, end);
  document.execCommand("insertText", false, text);
  if (field.selectionEnd === field.value.length) field.scrollTop = field.scrollHeight;
}

function take({word, replaces}, {text, rest}) {
  const typedSince = Math.max(field.selectionEnd - text.length, 0);
  const space = UNSPACED.test(word) ? "" : " ";
  let end = text.length + (replaces && space && !typedSince ? rest.length : 0);
  const before = replaces || /(^|\s)$/.test(text) ? "" : space;
  const after = CLOSING.test(field.value[end]) ? "" : space;
  const skipped = Number(after === field.value[end]);
  write(before + word + after, text.length - replaces.length, end + skipped);
  spaced = after && !typedSince ? beforeCaret() : null;
  end = field.selectionEnd + Math.max(typedSince - skipped, 0);
  field.setSelectionRange(end, end);
}

// A Tab counts for the text at which it was pressed, though the answer may come later.
async function takeFirst() {
  const place = here();
  const known = offer.text === place.text && offer.found;
  const [first] = known || await suggestionsFor(place.text).catch(() => []);
  const wanted = !tabIsFree && document.activeElement === field;
  if (first && wanted && beforeCaret().startsWith(place.text)) take(first, place);
}

field.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  if (event.key === "Escape") tabIsFree = true;
  if (event.key === "Tab" && !event.shiftKey && !tabIsFree && offer.found?.length !== 0) {
    event.preventDefault();
    taking = taking.then(takeFirst);
  }
});

// Punctuation takes the place of the space that followed a suggestion, and so does a space.
field.addEventListener("beforeinput", (event) => {
  const ours = spaced === beforeCaret() && field.selectionStart === field.selectionEnd;
  spaced = null;
  if (ours && event.inputType === "insertText" && (event.data === " " || CLOSING.test(event.data))) {
    field.selectionStart -= 1;
  }
});

field.addEventListener("input", () => {
  tabIsFree = false;
  refresh();
});

document.addEventListener("selectionchange", () => {
  if (document.activeElement === field && offer.text !== beforeCaret()) refresh();
});
