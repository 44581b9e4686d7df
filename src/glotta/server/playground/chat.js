import {$, element, percent} from "./elements.js";
import {call, Requests} from "./requests.js";

const CONTEXT = 2000;  // characters of the last reply; with the message, that is all that a bot reads
const list = $("#turns"), field = $("#message");
const requests = new Requests($("#chat"));
let model, chat;

export function choose(chosen) {
  if (chosen.name !== model?.name) startAfresh();
  model = chosen;
}

function startAfresh() {
  requests.cancel();
  chat = {lastReply: "", answered: Promise.resolve()};
  list.replaceChildren();
}

function replyItem({text, question, probability, declined}) {
  const item = element("li", {className: "reply", dir: "auto"}, text);
  const note = (...parts) => item.append(element("p", {className: "note", dir: "ltr"}, ...parts));
  if (question) note("Matched “", element("bdi", {}, question), `”, ${percent(probability)}`);
  if (declined) note("Nothing that it was taught fits");
  return item;
}

// A message that is sent while the bot replies waits its turn.
function send(said) {
  const own = chat, item = element("li", {dir: "auto"}, said);
  list.append(item);
  list.scrollTop = list.scrollHeight;
  own.answered = own.answered.then(async () => {
    if (own !== chat) return;
    const turns = [[...own.lastReply].slice(-CONTEXT).join(""), said].filter(Boolean);
    const ask = (signal) => call("chat", {turns, model: model.name}, signal);
    const show = (reply) => {
      own.lastReply = reply.text;
      item.after(replyItem(reply));
      list.scrollTop = list.scrollHeight;
    };
    const retry = () => {
      if (field.value === said) field.value = "";
      send(said);
    };
    if (await requests.run(ask, show, retry) || own !== chat) return;
    item.remove();
    field.value ||= said;
  });
}

$("#chat form").addEventListener("submit", (event) => {
  event.preventDefault();
  const said = field.value.trim();
  field.value = "";
  if (said) send(said);
});

$("#afresh").addEventListener("click", () => {
  startAfresh();
  field.focus();
});
