// All that the page knows. Its parts hold nothing of their own: they change this, and are drawn from it.

import { byId } from "../common/dom.js";

const DARK = matchMedia("(prefers-color-scheme: dark)");
let listener;
let due = false;

/** What page.py wrote into the page. */
export const site = JSON.parse(byId("site").textContent);

export const state = {
  view: {}, // what the address asks for: see view.js
  answers: {}, // to each of questions.js: see asking.js
  position: null, // the reader's, as { value } or { error }, while "Near me" is on
  camera: null, // the map's { box, zoom, scale }
  goal: null, // where the map was last asked to move: { spots, how }
  typed: "", // in the search box, and not yet searched for
  unfolded: null, // { list, rows }, after "Show more"
  pointed: "", // the id of the spot under the pointer
  unsaved: null, // { list, error }, after a download failed
  based: false, // whether a base map is drawn
  dark: DARK.matches,
};

export const onChange = (draw) => (listener = draw);

/** Changes made together are drawn once. */
export function change(fields = {}) {
  Object.assign(state, fields);
  if (due) return;
  due = true;
  queueMicrotask(() => {
    due = false;
    listener();
  });
}

export const point = (pointed = "") => pointed !== state.pointed && change({ pointed });

DARK.addEventListener("change", () => change({ dark: DARK.matches }));
