// What the reader asks for. It lives in the address, so a link restores it and Back undoes a step.

import { change, state } from "./state.js";

// Each is text, and empty by default. `near` is a reach in metres, and `box` "west,south,east,north".
// `at` is "lat,lon,zoom". Without it, the map frames the answer.
const FIELDS = "city topic exact month kind near box sort chart cells spot at".split(" ");

export const NO_FILTER = { topic: "", exact: "", month: "", kind: "", near: "", box: "" };

/** Changes the view, as a step in the browser's history. */
export const go = (fields) => update(fields, "pushState");

/** Changes the view without a step. */
export const adjust = (fields) => update(fields, "replaceState");

/** Searches the whole city, and frames what is found. */
export const searching = (topic) => ({ topic, exact: "", kind: "", near: "", box: "", spot: "", at: "" });

/** Opens a spot's panel. The map moves only if the spot is out of sight. */
export function open(spot, fields) {
  go({ ...fields, spot: spot.spot_id });
  change({ goal: { spots: [spot], how: "reveal" } });
}

export const query = (fields) => new URLSearchParams(Object.entries(fields).filter(([, value]) => value));

function update(fields, method) {
  const view = { ...read(), ...fields };
  // There is nothing to measure from once "Near me" is off.
  if (!view.near && view.sort === "distance") view.sort = "";
  const address = `#${query(view)}`.replaceAll("%2C", ",");
  // In a notebook's frame, a bare "#…" would be relative to the notebook's own address.
  if (address !== (location.hash || "#")) history[method](null, "", new URL(address, location.href));
  follow();
}

function follow() {
  const [before, view] = [state.view, read()];
  if (["city", "topic"].some((name) => view[name] !== before[name])) change({ typed: "" });
  change({ view, pointed: view.spot === before.spot ? state.pointed : "" });
}

function read() {
  const given = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries(FIELDS.map((name) => [name, given.get(name) ?? ""]));
}

addEventListener("hashchange", follow);
