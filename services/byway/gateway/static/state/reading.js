// What follows from the state, for the parts that must agree on it.

import { state } from "./state.js";

export const PAGE = 30;

export const valueOf = (name) => state.answers[name]?.value;

/** Whether an answer has all the spots of its list. */
export const isWhole = (name) => valueOf(name) && valueOf(name).total === valueOf(name).spots.length;

export const city = () => valueOf("cities")?.cities.find(({ id }) => id === state.view.city);

/** What decides a spot's figures. */
export function filter() {
  const { topic, exact, month } = state.view;
  return { topic, exact: topic && exact, month };
}

export const isFiltered = () => Boolean(state.view.topic || state.view.month);

/** What decides the list. It is unknown while "Near me" waits for a position. */
export function listFields() {
  const { kind, near, box, sort } = state.view;
  const here = state.position?.value;
  if (near && !here) return null;
  return {
    ...filter(),
    kind,
    sort,
    bbox: box,
    ...(near && { near: `${here.lat},${here.lon}`, distance_m: near }),
  };
}

export const listKey = () => JSON.stringify([state.view.city, listFields()]);

export const rowsShown = () => (state.unfolded?.list === listKey() ? state.unfolded.rows : PAGE);

export const listed = () => valueOf("list")?.spots ?? [];

/** The answer that has the open spot's figures under the filter in force. */
export const chosenAnswer = () => state.answers[isFiltered() ? "match" : "place"];

export const chosenSpot = () => chosenAnswer().value?.spot;

/** Where people go from the open spot, as spots. */
export const nextStops = () =>
  (valueOf("next")?.flows ?? []).map((flow) => ({
    ...flow,
    spot_id: flow.to_id,
    name: flow.to_name,
    lat: flow.to_lat,
    lon: flow.to_lon,
  }));

/** The listed spots that the map draws, each once, and the list's first rows first. */
export function mapped() {
  const spots = new Map();
  for (const name of ["list", "inView", "landmarks"])
    for (const spot of valueOf(name)?.spots ?? [])
      if (!spots.has(spot.spot_id)) spots.set(spot.spot_id, spot);
  return [...spots.values()];
}

/** Every spot that the page names or draws. */
export function everySpot() {
  const { spot, parent, children = [] } = valueOf("place") ?? {};
  const alternatives = valueOf("instead")?.alternatives.map((each) => each.spot) ?? [];
  return [...mapped(), spot, parent, ...children, ...alternatives, ...nextStops()].filter(Boolean);
}
