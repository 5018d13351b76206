// One spot in full.

import { bars, gauge } from "./charts.js";
import { button, el, isWebAddress } from "./dom.js";
import { spotRow } from "./list.js";
import { go, view } from "./view.js";
import { MONTHS, count, distance, dotted, kind, months, people, signed } from "./words.js";

const MOST_PHOTOS = 6;
const MOST_CHILDREN = 6;
const MOST_YEARS = 24;
const OUTWARD = { target: "_blank", rel: "noopener noreferrer" };

const section = (title, ...content) => el("section", {}, el("h3", {}, title), content);
const note = (text) => text && el("p", { class: "note" }, text);

export const heading = (text) => [
  button("×", () => go({ spot: "" }), { class: "close", "aria-label": "Close" }),
  el("h2", { tabindex: -1, "data-key": "heading", dir: "auto" }, text),
];

/** `listed` is the same spot under the current filter, if it is in the list. */
export function describe(detail, listed, { onPoint, onZoom, simulated }) {
  const { spot } = detail;
  const directions = `https://www.openstreetmap.org/directions?route=;${spot.lat},${spot.lon}`;
  return [
    heading(spot.name),
    note(
      dotted(
        kind(spot),
        people(spot.people),
        count(spot.photos, "photo"),
        `quality ${spot.quality.toFixed(2)}`,
      ),
    ),
    gauge(spot),
    el("p", { id: "reason" }, detail.reason),
    listed?.matching_people && el("p", { class: "match" }, underFilter(listed)),
    el(
      "p",
      { class: "chips" },
      button("Zoom here", () => onZoom(spot)),
      el("a", { href: directions, ...OUTWARD }, "Directions"),
    ),
    instead(detail, onPoint),
    seasons(detail),
    trend(detail),
    photos(detail.photos, simulated),
    detail.terms.length && section("Known for", el("p", { dir: "auto" }, dotted(...detail.terms))),
    family(detail, onPoint),
  ];
}

function underFilter({ matching_people, best_months, obscurity }) {
  const subject = view.topic ? `“${view.topic}” here` : "it";
  const best = best_months.length ? `, most of all in ${months(best_months)}` : "";
  const when = view.month ? ` in ${MONTHS[view.month - 1]}` : best;
  return `${people(matching_people)} photographed ${subject}${when}. With that filter it scores ${signed(obscurity)}.`;
}

function instead({ alternatives = [], quieter_months = [] }, onPoint) {
  const row = ({ spot, shared_terms }) => {
    const alike = shared_terms.slice(0, 2).join(", ");
    return spotRow(spot, dotted(`${distance(spot.distance_m)} away`, people(spot.people), alike), onPoint);
  };
  const later =
    quieter_months.length &&
    `${alternatives.length ? "Or come" : "Come"} in ${months(quieter_months)}, when it is quietest.`;
  if (!alternatives.length) return later && section("Avoid the crowd", note(later));
  return section("Instead, go to", el("ul", { id: "alternatives" }, alternatives.map(row)), note(later));
}

function seasons({ spot, month_people }) {
  if (!month_people.some(Boolean)) return null;
  const columns = MONTHS.map((name, n) => ({
    name,
    label: name[0],
    count: month_people[n],
    strong: spot.best_months.includes(n + 1),
  }));
  return section(
    spot.best_months.length ? `Best in ${months(spot.best_months)}` : "People by month",
    bars(columns),
  );
}

function trend({ years, last_active_year }) {
  const active = note(last_active_year && `Last active in ${last_active_year}.`);
  if (years.length < 2) return active;
  const last = years.at(-1).year;
  const length = Math.min(last - years[0].year + 1, MOST_YEARS);
  const columns = Array.from({ length }, (_, n) => {
    const year = last - length + 1 + n;
    const label = (last - year) % Math.ceil(length / 5) ? "" : `${year}`;
    return { name: year, label, count: years.find((each) => each.year === year)?.people ?? 0 };
  });
  return section("People by year", bars(columns), active);
}

function photos(links, simulated) {
  const card = ({ title, url, thumbnail_url, license }) => {
    const image =
      isWebAddress(thumbnail_url) &&
      el("img", { src: thumbnail_url, alt: "", loading: "lazy", onerror: (event) => event.target.remove() });
    const content = [image, el("span", { dir: "auto" }, title || "Untitled"), el("small", {}, license)];
    return el(
      "li",
      {},
      isWebAddress(url) && !simulated ? el("a", { href: url, ...OUTWARD }, content) : el("div", {}, content),
    );
  };
  const cards = el("ul", { id: "photos" }, links.slice(0, MOST_PHOTOS).map(card));
  return (
    links.length && section("Best photos", cards, note(simulated && "Simulated photos have no pictures."))
  );
}

function family({ spot, parent, children }, onPoint) {
  const rows = (spots) =>
    el(
      "ul",
      {},
      spots.map((each) => spotRow(each, people(each.people), onPoint)),
    );
  return [
    children.length > 1 && section("Within it", rows(children.slice(0, MOST_CHILDREN))),
    parent?.people > spot.people && parent.name !== spot.name && section("Part of", rows([parent])),
  ];
}
