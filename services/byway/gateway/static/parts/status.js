// Whether the page is up to date, why not, and what to do before there is a city.

import { byId, el, fill, withCode } from "../common/dom.js";
import { isOverdue } from "../state/asking.js";
import { site, state } from "../state/state.js";

export function drawStatus() {
  const { cities } = state.answers;
  const entries = Object.values(state.answers).filter(({ question }) => question);
  const [word, reason] = site.saved ? [`Saved ${site.saved.updated_at.slice(0, 10)}`] : liveness(entries);
  fill(byId("live"), word).classList.toggle("on", word === "Live");
  fill(byId("notice"), reason && withCode(reason)).hidden = !reason;
  byId("simulated").hidden = !site.simulated;
  const locating = state.position && !state.position.value && !state.position.error;
  document.body.ariaBusy = Boolean(locating) || entries.some(({ answered }) => !answered);

  const empty = cities.value?.cities.length === 0;
  document.body.classList.toggle("empty", empty || (!cities.value && !state.view.city));
  fill(
    byId("welcome"),
    empty ? welcome() : el("p", {}, cities.error ? "The map will open once Byway answers." : "Loading…"),
  );
}

function liveness(entries) {
  const { cities, topics } = state.answers;
  const pulse = topics.question && cities.value?.cities.length !== 0 ? topics : cities;
  const broken = entries.find(({ error }) => error?.passing)?.error;
  if (broken) return ["Not live", `${broken.message} Trying again…`];
  if (isOverdue(pulse)) return ["Not live", "Byway does not answer. Trying again…"];
  if (pulse.error?.status === "NOT_FOUND")
    return ["Not live", "Byway does not track this city. Choose another."];
  if (pulse.error) return ["Not live", pulse.error.message];
  if (pulse.value?.freshness.stale || entries.some(isOverdue)) return ["Delayed"];
  return [pulse.value ? "Live" : ""];
}

const welcome = () => [
  el("h2", {}, "No city yet"),
  el("p", {}, "Import a file of geotagged photos, and their city appears here."),
  el("pre", {}, "byway import photos.csv"),
  el("p", {}, "Or look around a simulated city first."),
  el("pre", {}, "byway demo"),
];
