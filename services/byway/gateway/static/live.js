// Follows the list in view, and says when it must be loaded again.

import { byId } from "./dom.js";

const PAUSE_MS = 700;

export class Live {
  #answers;
  #reload;
  #question = "";
  #held;
  #watch;
  #due = false;
  #busy = false;

  constructor(answers, reload) {
    this.#answers = answers;
    this.#reload = reload;
    // A browser allows a site six connections, so tabs that no one sees give theirs up.
    document.addEventListener("visibilitychange", () => this.#question && this.#open());
  }

  /** `freshness` is that of the list on the page, if there is one. */
  follow(city, fields, freshness) {
    const question = JSON.stringify([city, fields]);
    this.#held = freshness;
    if (question === this.#question) return;
    this.#question = question;
    this.#open();
  }

  #open() {
    this.#watch?.abort();
    if (document.hidden) return;
    this.#watch = new AbortController();
    const onNews = ({ first, freshness }) => {
      this.#badge(freshness.stale ? "Delayed" : "Live");
      if (!first || ["token", "settled"].some((name) => freshness[name] !== this.#held?.[name]))
        this.#catchUp();
    };
    this.#answers.watch(...JSON.parse(this.#question), this.#watch.signal, onNews, () =>
      this.#badge("Not live"),
    );
  }

  /** One reload at a time, however fast the news comes. */
  async #catchUp() {
    this.#due = true;
    if (this.#busy) return;
    this.#busy = true;
    while (this.#due) {
      this.#due = false;
      await this.#reload();
      await new Promise((done) => setTimeout(done, PAUSE_MS));
    }
    this.#busy = false;
  }

  #badge(text) {
    byId("live").textContent = text;
    byId("live").classList.toggle("on", text === "Live");
  }
}
