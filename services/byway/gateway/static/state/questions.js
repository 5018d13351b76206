// What the state needs answered. A question may depend on the answers to those before it.

import { cellSizeAt, overlapOf, widen } from "../common/geometry.js";
import { isArea } from "../common/words.js";
import { chosenSpot, filter, isFiltered, isWhole, listFields, rowsShown, valueOf } from "./reading.js";
import { site, state } from "./state.js";

export const MOST_ROWS = 5000;
const ROWS_AT_ONCE = 500;
// A list that is longer than the rows loaded also gets these, so that the map is as full wherever it looks.
const MOST_IN_VIEW = 600;
const MOST_LANDMARKS = 100;
const BEYOND_PX = 60;
const MOST_TOPICS = 8;
const MOST_ROWS_IN_PANEL = 5;

/** An answer stays on the page while one that differs only in its `extent` is on its way. */
const about = (call, fields, extent) => state.view.city && { call, city: state.view.city, fields, extent };

export const QUESTIONS = {
  cities: () => ({ call: "cities" }),
  topics: () => about("topics", { limit: MOST_TOPICS }),
  hints: () => state.typed && about("topics", { limit: MOST_TOPICS }, { prefix: state.typed }),
  list() {
    const limit = Math.min(Math.ceil(rowsShown() / ROWS_AT_ONCE) * ROWS_AT_ONCE, MOST_ROWS);
    return listFields() && about("spots", listFields(), { limit });
  },

  place: () => state.view.spot && about("spot", { spot: state.view.spot }),
  match: () => state.view.spot && isFiltered() && about("spot", { spot: state.view.spot, ...filter() }),
  instead: () => site.crowded.includes(chosenSpot()?.quadrant) && fromPlace("alternatives"),
  next: () => fromPlace("flows"),

  inView: () => spotsInView({}, MOST_IN_VIEW),
  landmarks: () =>
    valueOf("inView") && !isWhole("inView") && spotsInView({ sort: "popularity" }, MOST_LANDMARKS),
  cells: () => state.view.cells !== "off" && cells(1),
  ground() {
    if (!isPlaced() || state.based) return null;
    const { box, scale } = state.camera;
    return about("ground", {}, { bbox: widen(box, 4 * BEYOND_PX * scale), scale_m: scale.toPrecision(2) });
  },
  footprint: () => valueOf("ground")?.layers.length === 0 && cells(2),
};

/** Whether the map has come to rest, and is not about to frame an answer. */
const isPlaced = () => state.camera && (state.view.at || state.answers.list.error);

function fromPlace(call) {
  const spot = valueOf("place")?.spot;
  return spot && !isArea(spot) && about(call, { spot: spot.spot_id, limit: MOST_ROWS_IN_PANEL });
}

function spotsInView(fields, limit) {
  if (!valueOf("list") || isWhole("list") || !isPlaced()) return null;
  const around = widen(state.camera.box, BEYOND_PX * state.camera.scale);
  const bbox = state.view.box ? overlapOf(around, state.view.box.split(",").map(Number)) : around;
  return bbox && about("spots", { ...listFields(), ...fields }, { bbox, limit });
}

function cells(coarseness) {
  if (!isPlaced()) return null;
  const size_m = cellSizeAt(coarseness * state.camera.scale);
  return about("cells", {}, { size_m, bbox: widen(state.camera.box, 2 * size_m) });
}
