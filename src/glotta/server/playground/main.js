// Each panel's module exports `choose(model)`, which makes the panel ready for that model. One with
// a text area also exports `sample(model)`, the text with which it starts.

import * as chat from "./chat.js";
import * as identify from "./classify.js";
import {$} from "./elements.js";
import {call, Requests} from "./requests.js";
import * as suggest from "./suggest.js";
import * as translate from "./translate.js";
import "./upload.js";

const panels = {translate, identify, suggest, chat};
const requests = new Requests($("#top"));

function offer(section, models) {
  const select = section.querySelector("select"), field = section.querySelector("textarea");
  const chosen = select.value;
  section.hidden = !models.length;
  select.replaceChildren(...models.map(({name}) => new Option(name, name, false, name === chosen)));
  select.onchange = () => {
    const model = models[select.selectedIndex], panel = panels[section.id];
    // A sample gives way to the next model's. What the user wrote stays.
    if (field && field.value === field.defaultValue) {
      field.value = field.defaultValue = panel.sample(model);
      field.selectionStart = field.value.length;
    }
    panel.choose(model);
  };
  if (models.length) select.onchange();
}

function start() {
  const ask = (signal) => Promise.all(
    ["models", "frontend/settings"].map((path) => call(path, undefined, signal)));
  requests.run(ask, ([models, settings]) => {
    $("#key").hidden = true;
    $("main").hidden = false;
    $("#file").accept = settings.supportedFilesFormat.join(",");
    for (const section of document.querySelectorAll("section")) {
      offer(section, models.filter((model) => model.kind === section.dataset.kind));
    }
  });
}

$("#key").addEventListener("submit", (event) => {
  event.preventDefault();
  start();
});
start();
