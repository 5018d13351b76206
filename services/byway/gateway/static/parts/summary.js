// The lines above the list: what it holds and rests on, or why there is none and what to try.

import { button, el, withCode } from "../common/dom.js";
import { count, distance, evidenceLine, figure, filterWords, firstFew, kind } from "../common/words.js";
import { isWhole, mapped, valueOf } from "../state/reading.js";
import { change, site, state } from "../state/state.js";
import { NO_FILTER, go, searching } from "../state/view.js";
import { spotRow } from "./rows.js";

const MOST_TERMS = 6;
const FURTHER = 5;

const link = (text, action) => button(text, action, { class: "link" });
const headline = (text, ...links) => el("p", { class: "headline" }, el("span", {}, text), links);

export function summary() {
  const { value: list, error } =
    state.view.near && !state.position.value ? state.position : state.answers.list;
  if (!list) return error ? failed(error) : headline("Loading…");
  return [
    list.total ? found(list) : nothing(),
    site.saved &&
      el(
        "p",
        { id: "limit" },
        `This file holds ${list.cut ? "only the first" : "every spot, up to"} ${figure(site.saved.most_places)}.`,
      ),
    matched(list),
    suggestions(list.suggestions),
  ];
}

function conditions() {
  const { view } = state;
  const where = view.near
    ? ` within ${distance(Number(view.near))} of you`
    : view.box && " in the chosen area";
  return `${view.kind && ` of the kind “${view.kind}”`}${filterWords(view)}${where}`;
}

function found(list) {
  const { west, south, east, north } = list.city_bounds;
  const corners = !isWhole("list")
    ? [
        { lat: south, lon: west },
        { lat: north, lon: east },
      ]
    : [];
  const showAll = () => change({ goal: { spots: [...mapped(), ...corners], how: "frame" } });
  return [
    headline(`${count(list.total, "spot")}${conditions()}`, state.camera && link("Show all", showAll)),
    valueOf("inView") &&
      !isWhole("inView") &&
      el("p", {}, "The map draws the first of them in view, and the busiest. Zoom in for more."),
    el("p", {}, evidenceLine(list.evidence)),
  ];
}

function nothing() {
  const { month, near } = state.view;
  const further = () => go({ near: FURTHER * near, at: "" });
  return [
    headline(`No spot has enough people${conditions()}.`),
    el(
      "p",
      { class: "links" },
      near && link("Look further", further),
      month && link("Try any month", () => go({ month: "" })),
      clearing(),
    ),
  ];
}

function failed(error) {
  const place = (spot) => spotRow(spot, { kind: kind(spot), note: "Open this place", fields: NO_FILTER });
  const topics = error.status === "NOT_HELD" && valueOf("topics")?.topics.map(({ text }) => text);
  return [
    headline(withCode(error.message)),
    error.spots?.length && el("ul", { id: "namesakes" }, error.spots.map(place)),
    !error.passing && el("p", { class: "links" }, clearing()),
    topics && suggestions(topics),
  ];
}

function clearing() {
  const any = Object.keys(NO_FILTER).some((name) => state.view[name]);
  return any && link("Clear the filters", () => go({ ...NO_FILTER, at: "" }));
}

function matched({ matched_terms: terms }) {
  const { topic, exact } = state.view;
  const line = (word, related) => {
    const texts = terms.filter((term) => (term.origin === "related") === related).map((term) => term.text);
    return texts.length && [`${word} `, el("bdi", {}, firstFew(texts, MOST_TERMS)), ". "];
  };
  if (!topic || !(terms.length || exact)) return null;
  const other = link(exact ? "Include related words" : "Exact words only", () =>
    go({ exact: exact ? "" : "true" }),
  );
  return el(
    "p",
    { id: "matched" },
    el("span", {}, line("Matched", false), line("Related:", true)),
    !site.saved && other,
  );
}

function suggestions(topics) {
  const chip = (topic) => button(topic, () => go(searching(topic)), { dir: "auto" });
  return topics.length && el("p", { id: "suggestions", class: "chips" }, "Try", topics.map(chip));
}
