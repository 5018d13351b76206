// The strip under the map: what its colours mean, and whom its names and shapes come from.

import { OUTWARD, byId, el, fill } from "../common/dom.js";
import { ramp } from "../common/palette.js";
import { everySpot, valueOf } from "../state/reading.js";
import { state } from "../state/state.js";

const LICENCE = "https://www.openstreetmap.org/copyright";

export function drawLegend() {
  const owed = new Set([...everySpot(), valueOf("ground")].map((each) => each?.credit).filter(Boolean));
  fill(
    byId("credit"),
    [...owed].map((text) => el("a", { href: LICENCE, ...OUTWARD }, text)),
  );
  byId("ramp").style.background = ramp();
  byId("cells").hidden = !state.camera;
}
