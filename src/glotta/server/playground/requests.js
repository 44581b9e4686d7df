// Asking the server, and telling the user how that goes.

import {$, element} from "./elements.js";

const BUSY_AFTER = 250;  // milliseconds; a quicker answer takes the old one's place with no flicker

// `body` is an object to send as JSON, a FormData, or nothing for a GET.
export async function call(path, body, signal) {
  // A header holds bytes, so the key goes as its UTF-8.
  const key = String.fromCharCode(...new TextEncoder().encode($("#key-text").value));
  const json = body && !(body instanceof FormData);
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    headers: {Authorization: `Bearer ${key}`, ...(json && {"Content-Type": "application/json"})},
    body: json ? JSON.stringify(body) : body,
    signal,
  }).catch(() => {
    throw new Error("The server cannot be reached. Is it running?");
  });
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  if (/ API key$/.test(answer?.error)) {
    $("#key").hidden = false;
    throw new Error(key ? "That API key is wrong." : "Enter the API key first.");
  }
  throw new Error(answer?.error ?? `The server gave no usable answer (status ${response.status}).`);
}

// The requests of one part of the page. Only the latest counts, and `clear` takes an answer away
// as soon as it could be mistaken for the answer to newer input.
export class Requests {
  #place; #status; #clear; #latest; #timer;

  constructor(place, clear = () => {}) {
    this.#place = place;
    this.#status = place.querySelector(".status");
    this.#clear = clear;
  }

  cancel() {
    this.#latest?.abort();
    this.#settle();
  }

  // `ask` takes a signal and gives the answer for `show`. Returns whether that was shown.
  async run(ask, show, retry = () => this.run(ask, show)) {
    this.#latest?.abort();
    const {signal} = this.#latest = new AbortController();
    this.#place.ariaBusy = "true";
    this.#timer ??= setTimeout(() => {
      this.#clear();
      this.#say("Waiting for the server…");
    }, BUSY_AFTER);
    try {
      const answer = await ask(signal);
      if (signal.aborted) return false;
      this.#settle();
      show(answer);
      return true;
    } catch (failure) {
      if (signal.aborted) return false;
      this.#settle();
      this.#clear();
      this.#say(failure.message, element("button", {onclick: retry}, "Try again"));
      this.#status.classList.add("error");
      if (this.#place.contains(document.activeElement)) {
        this.#status.scrollIntoView({block: "nearest"});
      }
      return false;
    }
  }

  #settle() {
    clearTimeout(this.#timer);
    this.#timer = this.#place.ariaBusy = null;
    this.#say();
  }

  #say(...message) {
    this.#status.classList.remove("error");
    this.#status.replaceChildren(...message);
  }
}
