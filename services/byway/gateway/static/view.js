// What the page shows. It lives in the address, so a link restores it and Back undoes a step.

const FIELDS = ["city", "topic", "exact", "month", "sort", "chart", "cells", "spot", "at"];
const listeners = [];

/** Each field is text, and empty by default. `at` is "lat,lon,zoom". */
export const view = read();

/** `listener` is given a function that says whether any of the named fields changed. */
export const onChange = (listener) => listeners.push(listener);

/** Changes the view, as a step in the browser's history. */
export const go = (fields) => update(fields, "pushState");

/** Changes the view without a step. */
export const adjust = (fields) => update(fields, "replaceState");

export const query = (fields) =>
  new URLSearchParams(Object.entries(fields).filter(([, value]) => value || value === 0));

function update(fields, method) {
  const address = `#${query({ ...view, ...fields })}`.replaceAll("%2C", ",");
  // In a notebook's frame, a bare "#…" would be relative to the notebook's own address.
  if (address !== location.hash) history[method](null, "", new URL(address, location.href));
  announce();
}

function announce() {
  const before = { ...view };
  const now = { ...Object.assign(view, read()) };
  for (const listener of listeners) listener((...names) => names.some((name) => before[name] !== now[name]));
}

function read() {
  const given = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries(FIELDS.map((name) => [name, given.get(name) ?? ""]));
}

addEventListener("hashchange", announce);
