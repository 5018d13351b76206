// The search box, the menus and the switches: they change the view, and follow it.

import { button, byId, el, fill } from "./dom.js";
import { latest } from "./latest.js";
import { RAMP } from "./palette.js";
import { adjust, go, onChange, view } from "./view.js";
import { MONTHS } from "./words.js";

const CHIPS = 8;
const option = (value, text) => el("option", { value }, text);
const search = (topic) => go({ topic, exact: "", spot: "" });

export function wireControls(answers, cities) {
  let topics = [];
  const showChips = () => {
    const chip = ({ text }) =>
      button(text, () => search(text === view.topic ? "" : text), { "aria-pressed": text === view.topic });
    fill(byId("topics"), topics.map(chip));
  };
  const loadChips = latest(async (signal) => {
    topics = await answers.topics(view.city, { limit: CHIPS }, signal);
    showChips();
  });
  const hint = latest(async (signal, prefix) => {
    const found = await answers.topics(view.city, { prefix, limit: CHIPS }, signal);
    fill(
      byId("topic-hints"),
      found.map(({ text }) => option(text)),
    );
  });

  function follow(changed) {
    for (const name of ["city", "topic", "month", "sort"]) if (changed(name)) byId(name).value = view[name];
    if (changed("topic")) showChips();
    byId("cells").checked = view.cells !== "off";
    byId("charted").ariaPressed = Boolean(view.chart);
    document.title = [view.topic, cities.find((city) => city.id === view.city)?.name, "Byway"]
      .filter(Boolean)
      .join(" · ");
  }

  fill(
    byId("city"),
    cities.map((city) => option(city.id, city.name)),
  );
  byId("month").append(...MONTHS.map((name, index) => option(index + 1, name)));
  byId("ramp").style.background = RAMP;
  byId("city").onchange = ({ target }) => go({ city: target.value, spot: "", at: "" });
  byId("month").onchange = ({ target }) => go({ month: target.value, spot: "" });
  byId("sort").onchange = ({ target }) => adjust({ sort: target.value });
  byId("cells").onchange = ({ target }) => adjust({ cells: target.checked ? "" : "off" });
  byId("charted").onclick = () => adjust({ chart: view.chart ? "" : "on" });
  byId("search").onsubmit = (event) => {
    event.preventDefault();
    search(byId("topic").value.trim());
  };
  byId("topic").oninput = ({ target, inputType = "insertReplacementText" }) => {
    // Picking a hint, or emptying the box, searches at once.
    if (inputType === "insertReplacementText" || !target.value) search(target.value.trim());
    else hint(target.value);
  };
  addEventListener("keydown", (event) => {
    if (event.target.matches("input")) return;
    if (event.key === "Escape") go({ spot: "" });
    if (event.key !== "/") return;
    event.preventDefault();
    byId("topic").select();
  });
  onChange(follow);
  follow(() => true);
  return loadChips;
}

/** `fields` gives the question that the list answers. */
export function wireDownloads(answers, fields, onFailure) {
  const save = async (form) => {
    const file = await answers.file(view.city, form, fields());
    // Without the mark, a spreadsheet reads UTF-8 in its own code page.
    const href = URL.createObjectURL(new Blob([form === "csv" ? "\ufeff" : "", file], { type: file.type }));
    el("a", { href, download: `${view.city}-spots.${form}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  };
  for (const each of byId("downloads").querySelectorAll("button"))
    each.onclick = () => save(each.value).catch(onFailure);
}
