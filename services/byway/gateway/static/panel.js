// One spot in full.

import { bars, gauge } from "./charts.js";
import { OUTWARD, button, byId, el, fill, isWebAddress } from "./dom.js";
import { isArea } from "./levels.js";
import { spotRow } from "./list.js";
import { go, view } from "./view.js";
import { MONTHS, distance, dotted, firstFew, kind, months, people, signed, verdict } from "./words.js";

const FLICKR = /^https?:\/\/([\w-]+\.)*((static)?flickr\.com|flic\.kr)\//i;
const FLICKR_NOTICE = "This product uses the Flickr API but is not endorsed or certified by SmugMug, Inc.";
const MOST_PHOTOS = 6;
const MOST_CHILDREN = 6;
const MOST_YEARS = 24;
const MOST_PARTS = 8;
const ARTICLE = /^([a-z]{2,3}(?:-[a-z]+)*|simple):(.+)/;

const section = (title, ...content) => el("section", {}, el("h3", {}, title), content);
const note = (text) => text && el("p", { class: "note" }, text);

export const heading = (text) => [
  button("×", () => go({ spot: "" }), { class: "close", "aria-label": "Close" }),
  el("h2", { tabindex: -1, "data-key": "heading", dir: "auto" }, text),
];

/** Every spot that a panel names. */
export const spotsIn = ({ spot, parent, children, alternatives = [] }) =>
  [spot, parent, ...children, ...alternatives.map((each) => each.spot)].filter(Boolean);

export function describe(detail, { onPoint, onZoom, simulated }) {
  const { spot } = detail;
  return [
    heading(spot.name),
    el("p", { id: "verdict" }, dotted(verdict(spot), kind(spot), spot.district)),
    note(dotted(`About ${people(spot.people)}`, `quality ${spot.quality.toFixed(2)}`)),
    gauge(spot),
    el("p", { id: "reason" }, detail.reason),
    el("p", { id: "match", hidden: "" }),
    el(
      "p",
      { class: "chips" },
      button("Zoom here", () => onZoom(spot)),
      links(detail),
    ),
    facts(detail),
    instead(detail, onPoint),
    seasons(detail),
    trend(detail),
    photos(detail.photos, simulated),
    detail.terms.length && section("Known for", el("p", { dir: "auto" }, dotted(...detail.terms))),
    family(detail, onPoint),
  ];
}

/** Adds the spot's figures under the current filter. `listed` is its row of the list, if it has one. */
export function showMatch(listed) {
  const line = listed?.matching_people && underFilter(listed);
  if (byId("match")) fill(byId("match"), line).hidden = !line;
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

function facts({ opening_hours, parts }) {
  const rows = Object.entries({ Hours: opening_hours, Includes: firstFew(parts, MOST_PARTS) })
    .filter(([, text]) => text)
    .map(([name, text]) => [el("dt", {}, name), el("dd", { dir: "auto" }, text)]);
  return rows.length && el("dl", { id: "facts" }, rows);
}

function underFilter({ matching_people, best_months, obscurity, quadrant }) {
  const subject = view.topic ? `“${view.topic}” here` : "it";
  const best = best_months.length ? `, most of all in ${months(best_months)}` : "";
  const when = view.month ? ` in ${MONTHS[view.month - 1]}` : best;
  const scored = `With that filter: ${quadrant}, ${signed(obscurity)}.`;
  return `About ${people(matching_people)} photographed ${subject}${when}. ${scored}`;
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

function seasons({ spot, month_people, month_levels, busiest_months }) {
  if (!month_people.some(Boolean)) return null;
  // Without levels, the counts would show the months that the photos cover, and not the seasons.
  if (!month_levels.length) {
    const when = spot.best_months.length && `It took place in ${months(spot.best_months)}.`;
    return note(when || "The photos cover too short a time to tell its seasons.");
  }
  const [word, named] = spot.best_months.length ? ["Best", spot.best_months] : ["Busiest", busiest_months];
  const columns = MONTHS.map((name, n) => ({
    name,
    label: name[0],
    count: month_people[n],
    size: month_levels[n],
    strong: named.includes(n + 1),
  }));
  return section(named.length ? `${word} in ${months(named)}` : "How busy each month is", bars(columns));
}

function trend({ years, last_active_year }) {
  const active = note(last_active_year && `Still visited in ${last_active_year}.`);
  if (years.length < 2) return active;
  const last = years.at(-1).year;
  const length = Math.min(last - years[0].year + 1, MOST_YEARS);
  const columns = Array.from({ length }, (_, n) => {
    const year = last - length + 1 + n;
    const label = (last - year) % Math.ceil(length / 5) ? "" : `${year}`;
    const { people: count = 0, share: size = 0 } = years.find((each) => each.year === year) ?? {};
    return { name: year, label, count, size };
  });
  return section("Share of the city’s people, by year", bars(columns), active);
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
  const fromFlickr = links.some((link) => FLICKR.test(link.url) || FLICKR.test(link.thumbnail_url));
  const remark = simulated ? "Simulated photos have no pictures." : fromFlickr && FLICKR_NOTICE;
  return links.length && section("Best photos", cards, note(remark));
}

function family({ spot, parent, children }, onPoint) {
  const rows = (spots) =>
    el(
      "ul",
      {},
      spots.map((each) => spotRow(each, dotted(verdict(each), people(each.people)), onPoint)),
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
