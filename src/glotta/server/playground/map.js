// A table of attention for each sentence. Only one that is open is drawn.

import {element} from "./elements.js";

const MOST = 30;  // that the server sends

function heading(label, scope) {
  const text = label.trim() || (label ? "·" : "(end)");
  return element("th", {scope, title: text}, element("span", {dir: "auto"}, text));
}

function cell(weight) {
  const made = element("td", {title: weight.toFixed(2)});
  made.style.background = `color-mix(in srgb, var(--accent) ${100 * weight}%, transparent)`;
  return made;
}

function grid({source, target, weights}) {
  const rows = target.map((label, row) =>
    element("tr", {}, heading(label, "row"), ...weights[row].map(cell)));
  const top = element("tr", {}, element("td", {}), ...source.map((label) => heading(label, "col")));
  const region = {className: "grid", tabIndex: 0, role: "region", ariaLabel: "Attention map"};
  return element("div", region, element("table", {}, top, ...rows));
}

function folded(map, index) {
  const title = element("bdi", {}, map.source.join("").trim());
  const details = element("details", {open: index === 0}, element("summary", {}, title));
  const draw = () => details.open && details.children.length === 1 && details.append(grid(map));
  details.addEventListener("toggle", draw);
  draw();
  return details;
}

export function attentionMaps(maps) {
  if (!maps.length) return [];
  const count = maps.length < MOST ? "" : `. Only the first ${MOST} are shown.`;
  const note = `Where the model looked (across) as it wrote (down)${count}`;
  const tables = maps.length > 1 ? maps.map(folded) : [grid(maps[0])];
  return [element("p", {className: "note"}, note), ...tables];
}
