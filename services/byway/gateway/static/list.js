// The ranked list, and the lines above it that say what it rests on.

import { button, byId, byKey, el, fill } from "./dom.js";
import { isArea } from "./levels.js";
import { disc } from "./palette.js";
import { go, view } from "./view.js";
import { MONTHS, count, dotted, evidenceLine, firstFew, kind, months, people, verdict } from "./words.js";

const PAGE = 30;
const MOST_TERMS = 6;

export class List {
  #spots = [];
  #length = PAGE;
  #onPoint;

  constructor(onPoint) {
    this.#onPoint = onPoint;
    byId("more").onclick = () => {
      const next = this.#spots[this.#length];
      this.#length += PAGE;
      this.show(this.#spots);
      this.focus(next.spot_id);
    };
    byId("list").onkeydown = (event) => {
      const row = event.target.closest("li");
      const next = { ArrowDown: row.nextElementSibling, ArrowUp: row.previousElementSibling }[event.key];
      if (!next) return;
      event.preventDefault();
      next.firstChild.focus();
    };
  }

  rewind() {
    this.#length = PAGE;
    byId("scroller").scrollTop = 0;
  }

  show(spots) {
    this.#spots = spots;
    const rows = spots
      .slice(0, this.#length)
      .map((spot, index) => spotRow(spot, facts(spot), this.#onPoint, index + 1));
    fill(byId("list"), rows);
    byId("downloads").hidden = !spots.length;
    byId("more").hidden = spots.length <= this.#length;
    this.flag("chosen", view.spot);
  }

  flag(state, id) {
    for (const row of byId("list").querySelectorAll("button"))
      row.classList.toggle(state, row.dataset.key === id);
  }

  focus(id) {
    (byKey(byId("list"), id) ?? byId("sort")).focus();
  }
}

/** A row that opens a spot, and shows it on the map while it is pointed at. */
export function spotRow(spot, note, onPoint, rank = "") {
  const [enter, leave] = [() => onPoint(spot), () => onPoint()];
  const listeners = { onmouseenter: enter, onfocus: enter, onmouseleave: leave, onblur: leave };
  const row = el(
    "button",
    { class: "row", "data-key": spot.spot_id, onclick: () => go({ spot: spot.spot_id }), ...listeners },
    el("span", { class: isArea(spot) ? "disc area" : "disc", style: disc(spot) }, `${rank}`),
    el(
      "span",
      {},
      el("strong", { dir: "auto" }, spot.name),
      kind(spot) && [" ", el("span", { class: "kind" }, kind(spot))],
      el("small", {}, note),
    ),
  );
  return el("li", {}, row);
}

function facts(spot) {
  const everyone = people(spot.people);
  return dotted(
    verdict(spot),
    spot.matching_people ? `${spot.matching_people.toLocaleString("en")} of ${everyone}` : everyone,
    spot.best_months.length && `best in ${months(spot.best_months)}`,
  );
}

function termList(terms) {
  const texts = terms.map((term) => term.text);
  return firstFew(texts, MOST_TERMS);
}

export const say = (...lines) => fill(byId("summary"), lines);

/** `showAll` moves the map to the whole list, and `showPlaces` to the best places. */
export function summarise(answer, { showAll, showPlaces }) {
  const unit = isArea(answer) ? "area" : "spot";
  const filter = `${view.topic && ` for “${view.topic}”`}${view.month && ` in ${MONTHS[view.month - 1]}`}`;
  const link = (text, action) => [" ", button(text, action, { class: "link" })];
  const isRelated = (term) => term.origin === "related";
  const [matched, related] = [
    answer.matched_terms.filter((term) => !isRelated(term)),
    answer.matched_terms.filter(isRelated),
  ];
  const lost = answer.suggestions.length > 0 || !answer.evidence.people;
  const headline = lost
    ? `${answer.unsaved ? "This file holds no list" : "No spot has enough people"}${filter}.`
    : `${answer.total ? count(answer.total, unit) : `No ${unit}s`} in view${filter}`;
  say(
    el(
      "p",
      { class: "headline" },
      headline,
      !lost && link("Show all", showAll),
      lost && view.month && link("Try any month", () => go({ month: "" })),
    ),
    !lost &&
      isArea(answer) &&
      el("p", {}, "From this far out, places are grouped into areas.", link("Show places", showPlaces)),
    answer.total > answer.spots.length &&
      el("p", {}, `Zoom in for more than the first ${answer.spots.length}.`),
    !lost && el("p", {}, evidenceLine(answer.evidence)),
    (answer.matched_terms.length || view.exact) &&
      el(
        "p",
        { id: "matched" },
        matched.length && `Matched ${termList(matched)}.`,
        related.length && ` Related: ${termList(related)}.`,
        link(view.exact ? "Include related words" : "Exact words only", () =>
          go({ exact: view.exact ? "" : "true" }),
        ),
      ),
    answer.suggestions.length &&
      el(
        "p",
        { id: "suggestions", class: "chips" },
        "Try",
        answer.suggestions.map((topic) => button(topic, () => go({ topic }))),
      ),
  );
}
