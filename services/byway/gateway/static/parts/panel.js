// One spot in full. Its verdict and figures are those of the list, under the same filter.

import {
  OUTWARD,
  button,
  byId,
  byKey,
  el,
  fill,
  isWebAddress,
  named,
  watcher,
  withCode,
} from "../common/dom.js";
import {
  crowdOf,
  distance,
  dotted,
  filterWords,
  firstFew,
  isArea,
  kind,
  months,
  people,
  verdict,
} from "../common/words.js";
import { chosenAnswer, chosenSpot, isFiltered, mapped, nextStops, valueOf } from "../state/reading.js";
import { change, state } from "../state/state.js";
import { go } from "../state/view.js";
import { gauge } from "./charts.js";
import { photos } from "./photos.js";
import { spotRow } from "./rows.js";
import { note, section } from "./sections.js";
import { times } from "./times.js";

const MOST_CHILDREN = 6;
const MOST_PARTS = 8;
const ARTICLE = /^([a-z]{2,3}(?:-[a-z]+)*|simple):(.+)/;
const spotChanged = watcher();

export function drawPanel() {
  const [panel, { spot }] = [byId("panel"), state.view];
  const [left, hadFocus] = [panel.dataset.spot, panel.contains(document.activeElement)];
  fill(panel, spot && content()).hidden = !spot;
  if (!spotChanged(spot)) return;
  panel.dataset.spot = spot;
  panel.scrollTop = 0;
  if (spot) byKey(panel, "heading").focus();
  else if (hadFocus) (byKey(byId("list"), left) ?? byId("sort")).focus();
}

function content() {
  const { value: place, error } = state.answers.place;
  if (!place && error) {
    const gone = error.status === "NOT_FOUND" && "It is not on the map of this city, or no longer.";
    return [heading("Cannot show this spot"), el("p", {}, gone || withCode(error.message))];
  }
  if (!place)
    return [heading(mapped().find(({ spot_id }) => spot_id === state.view.spot)?.name), note("Loading…")];
  const zoom = () => change({ goal: { spots: [place.spot], how: "closely" } });
  // A saved map holds only the `spot` of a lesser place.
  const inFull = "reason" in place;
  return [
    heading(place.spot.name),
    judgement(place.spot),
    el("p", { class: "chips" }, state.camera && button("Zoom here", zoom), links(place)),
    inFull ? details(place) : note("This file does not hold more about this spot."),
  ];
}

const heading = (text = "") =>
  el(
    "div",
    { class: "heading" },
    el("h2", { tabindex: -1, "data-key": "heading" }, named(text)),
    button("×", () => go({ spot: "" }), { class: "close", "aria-label": "Close" }),
  );

function judgement(place) {
  const { value, error } = chosenAnswer();
  const what = (spot) => [
    dotted(spot.quadrant && verdict(spot), kind(spot)),
    spot.district && named(spot.district),
  ];
  const line = (spot) =>
    el(
      "p",
      { id: "verdict" },
      what(spot)
        .filter(Boolean)
        .flatMap((part, n) => [n && " · ", part]),
    );
  if (!value)
    return el("div", {}, line({ ...place, quadrant: "" }), error ? unmatched(error) : note("Loading…"));
  const { spot, reason } = value;
  const best = isFiltered() && spot.best_months.length && `best in ${months(spot.best_months)}`;
  const figures = dotted(
    `About ${crowdOf(spot)}${filterWords(state.view)}`,
    best,
    `quality ${spot.quality.toFixed(2)}`,
  );
  return el(
    "div",
    {},
    line(spot),
    el("p", { id: "figures", class: "note" }, figures),
    gauge(spot),
    reason && el("p", { id: "reason" }, reason),
  );
}

function unmatched(error) {
  const why =
    error.status === "NOT_FOUND" ? `Too few people to show here${filterWords(state.view)}.` : error.message;
  const without = () => go({ topic: "", exact: "", month: "" });
  return el(
    "p",
    { id: "unmatched" },
    why,
    " ",
    button("Show it without the filter", without, { class: "link" }),
  );
}

function links({ spot, website, wikipedia }) {
  const [, language, title] = ARTICLE.exec(wikipedia) ?? [];
  const addresses = {
    // An area's centre is nowhere to go to.
    Directions: !isArea(spot) && `https://www.openstreetmap.org/directions?route=;${spot.lat},${spot.lon}`,
    Website: website,
    Wikipedia: title && `https://${language}.wikipedia.org/wiki/${encodeURIComponent(title)}`,
  };
  return Object.entries(addresses).map(
    ([text, href]) => isWebAddress(href) && el("a", { href, ...OUTWARD }, text),
  );
}

function details(place) {
  const rest = [
    instead(),
    times(place),
    next(),
    photos(place.photos),
    place.terms.length && section("Known for", el("p", { dir: "auto" }, dotted(...place.terms))),
    family(place),
  ];
  return [
    facts(place),
    isFiltered() && el("p", { id: "unfiltered" }, "The rest holds for every topic and month."),
    rest,
  ];
}

function facts({ opening_hours, parts }) {
  const rows = Object.entries({ Hours: opening_hours, Includes: firstFew(parts, MOST_PARTS) })
    .filter(([, text]) => text)
    .map(([name, text]) => [el("dt", {}, name), el("dd", {}, named(text))]);
  return rows.length && el("dl", { id: "facts" }, rows);
}

function instead() {
  const row = ({ spot, shared_terms }) => {
    const alike = shared_terms
      .filter((term) => term !== spot.kind)
      .slice(0, 2)
      .join(", ");
    return spotRow(spot, {
      kind: kind(spot),
      note: dotted(`${distance(spot.distance_m)} away`, people(spot.people), alike),
    });
  };
  const rows = chosenSpot() && valueOf("instead")?.alternatives.map(row);
  return rows?.length && section("Instead, go to", el("ul", { id: "alternatives" }, rows));
}

function next() {
  const row = (stop) => {
    const passing = stop.gems.length && `past ${stop.gems.join(", ")}`;
    return spotRow(stop, { note: dotted(`${distance(stop.distance_m)} away`, people(stop.people), passing) });
  };
  const title = valueOf("next")?.ordered ? "Where people go next" : "Seen on the same day";
  return nextStops().length && section(title, el("ul", { id: "next" }, nextStops().map(row)));
}

function family({ spot, parent, children }) {
  const rows = (spots) =>
    el(
      "ul",
      {},
      spots.map((each) => spotRow(each, { kind: kind(each), note: people(each.people) })),
    );
  // In the tree, an only child is the same ground again.
  const [hasChildren, hasParent] = isArea(spot)
    ? [children.length > 1, parent?.people > spot.people]
    : [children.length, parent];
  return [
    hasChildren && section("Within it", rows(children.slice(0, MOST_CHILDREN))),
    hasParent && section("Part of", rows([parent])),
  ];
}
