// A file that is dropped or picked comes back translated, by the panel's model and glossary.

import {$, element} from "./elements.js";
import {glossary} from "./glossary.js";
import {call, Requests} from "./requests.js";

const requests = new Requests($("#upload"));
const panel = $("#translate");

async function ask(files, signal) {
  if (files.length > 1) throw new Error("Drop one file at a time.");
  const form = new FormData();
  form.append("file", files[0]);
  form.append("model", panel.querySelector("select").value);
  form.append("glossary", JSON.stringify(glossary()));
  return call("translate_file", form, signal);
}

function translate(files) {
  $("#download").replaceChildren();
  $("#upload").scrollIntoView({block: "nearest"});
  requests.run((signal) => ask(files, signal), ({translatedFileUrl, report}) => {
    // The address is made relative, since a proxy may serve the page under another.
    const href = `download_file/${translatedFileUrl.split("/").pop()}`;
    const link = element("a", {href, download: ""}, "Download it again");
    const lines = report.map((line) => element("p", {className: "note"}, line));
    $("#download").replaceChildren(...lines, element("p", {className: "note"}, link));
    link.click();
  });
}

$("#file").addEventListener("change", ({target}) => {
  if (target.files.length) translate([...target.files]);
  target.value = "";  // so that the same file can be picked again
});

// The whole page takes a file, since a browser would otherwise leave the page to show it.
for (const kind of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(kind, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    panel.classList.toggle("dropping", kind === "dragover");
    if (kind === "drop" && !$("main").hidden) translate([...event.dataTransfer.files]);
  });
}
