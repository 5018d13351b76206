// Credits the source of the spots on the page, with or without a base map.

import { OUTWARD, byId, el, fill } from "./dom.js";

const LICENCE = "https://www.openstreetmap.org/copyright";
const shown = {};

/** Says which spots a part of the page, such as "list", now shows. */
export function credit(part, spots) {
  shown[part] = spots;
  const owed = new Set(Object.values(shown).flatMap((each) => each.map((spot) => spot.credit)));
  const links = [...owed].filter(Boolean).map((text) => el("a", { href: LICENCE, ...OUTWARD }, text));
  fill(byId("credit"), links).hidden = !links.length;
}
