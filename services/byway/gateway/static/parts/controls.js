// The search box, the menus and the switches.

import { button, byId, el, fill, watcher } from "../common/dom.js";
import { MONTHS, capital } from "../common/words.js";
import { city, valueOf } from "../state/reading.js";
import { change, state } from "../state/state.js";
import { NO_FILTER, adjust, go, searching } from "../state/view.js";

const NEAR_M = 2000;
const ORDERS = {
  "": "Hidden gems first",
  obscurity: "Most local first",
  quality: "Best quality first",
  popularity: "Busiest first",
};
const searchChanged = watcher();

/** A step that also searches for what is typed, so that the box never shows words that the list ignores. */
function choose(fields) {
  const topic = byId("topic").value.trim();
  go({ ...(topic !== state.view.topic && searching(topic)), ...fields });
}

export function wireControls() {
  const toggle = (name, value, more) => choose({ [name]: state.view[name] ? "" : value, ...more });
  byId("city").onchange = ({ target }) => go({ ...NO_FILTER, city: target.value, spot: "", at: "" });
  byId("month").onchange = ({ target }) => choose({ month: target.value });
  byId("kind").onchange = ({ target }) => choose({ kind: target.value, spot: "", at: "" });
  byId("sort").onchange = ({ target }) => choose({ sort: target.value });
  byId("near").onclick = () => toggle("near", NEAR_M, { box: "", spot: "", at: "" });
  byId("box").onclick = () => toggle("box", state.camera.box, { near: "" });
  byId("charted").onclick = () => adjust({ chart: state.view.chart ? "" : "on" });
  byId("cells").onclick = () => adjust({ cells: state.view.cells ? "" : "off" });
  byId("search").onsubmit = (event) => {
    event.preventDefault();
    go(searching(byId("topic").value.trim()));
  };
  byId("topic").onchange = () => choose({});
  byId("topic").oninput = ({ target, inputType = "insertReplacementText" }) => {
    // Picking a hint, or emptying the box, searches at once.
    if (inputType === "insertReplacementText" || !target.value) choose({});
    else change({ typed: target.value });
  };
  addEventListener("keydown", (event) => {
    if (event.target.matches("input")) return;
    if (event.key === "Escape") go({ spot: "" });
    if (event.key !== "/") return;
    event.preventDefault();
    byId("topic").select();
  });
}

export function drawControls() {
  const { view } = state;
  const { topics = [], kinds = [] } = valueOf("topics") ?? {};
  const cities = valueOf("cities")?.cities ?? [];
  menu(
    "city",
    cities.map(({ id, name }) => [id, name]),
  );
  menu("month", [["", "Any month"], ...MONTHS.map((name, n) => [`${n + 1}`, name])]);
  menu("kind", [["", "Any kind"], ...kinds.map((kind) => [kind, capital(kind)])]);
  menu("sort", Object.entries({ ...ORDERS, ...(view.near && { distance: "Nearest first" }) }));
  byId("kind").classList.toggle("on", Boolean(view.kind));
  byId("kind").hidden = !view.kind && !kinds.length;
  byId("box").hidden = !view.box && !state.camera;
  const pressed = { near: view.near, box: view.box, charted: view.chart, cells: view.cells !== "off" };
  for (const [id, on] of Object.entries(pressed)) byId(id).ariaPressed = Boolean(on);

  if (searchChanged(view.city, view.topic)) byId("topic").value = view.topic;
  const hints = valueOf("hints") ?? { names: [], topics: [] };
  const texts = new Set([...hints.names, ...hints.topics.map(({ text }) => text)]);
  fill(
    byId("topic-hints"),
    [...texts].map((value) => el("option", { value })),
  );
  fill(byId("topics"), topics.map(chip));
  document.title = [view.topic, city()?.name, "Byway"].filter(Boolean).join(" · ");
}

function chip({ text }) {
  const on = text === state.view.topic;
  return button(text, () => go(searching(on ? "" : text)), { "aria-pressed": on, dir: "auto" });
}

/** A value that only the address has is shown too, so that the menu never claims another. */
function menu(name, choices) {
  const value = state.view[name];
  const all = choices.some(([each]) => each === value) ? choices : [...choices, [value, value]];
  const select = fill(
    byId(name),
    all.map(([each, text]) => el("option", { value: each }, text)),
  );
  if (select.value !== value) select.value = value;
}
