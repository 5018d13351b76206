// Where the map looks. It follows the address, and writes its own moves there.

import { byId, watcher } from "../common/dom.js";
import { beside, boxAround, metresPerPixel, rounded, zoomFor } from "../common/geometry.js";
import { city, listed, valueOf } from "../state/reading.js";
import { change, state } from "../state/state.js";
import { adjust } from "../state/view.js";
import { PINS } from "./crowding.js";
import { pixelOf } from "./screen.js";

const EDGE_PX = 28;
const BUTTONS_PX = 54;
const MARGIN_M = 100;
const NEAREST_FRAMING = 16;

export class Camera {
  #map;
  #at; // the address's, while the two agree
  #cityChanged = watcher();
  #goalChanged = watcher();

  constructor(map) {
    this.#map = map;
    map.on("moveend", ({ originalEvent }) => {
      const zoom = map.getZoom();
      const box = rounded(map.getBounds().toArray().flat());
      change({ camera: { box, zoom, scale: metresPerPixel(map.getCenter().lat, zoom) } });
      // While the map waits for an answer to frame, only the reader's own move takes its place.
      if (state.view.at || originalEvent) this.#note();
      else this.#at = null;
    });
  }

  follow() {
    const { at } = state.view;
    const [lat, lon, zoom] = at.split(",").map(Number);
    const otherCity = this.#cityChanged(city()?.id);
    if (!(Math.abs(lat) <= 90 && Number.isFinite(lon + zoom))) this.#frameAnswer(otherCity);
    else if (at !== this.#at) this.#map.jumpTo({ center: [lon, lat], zoom });
    if (!this.#goalChanged(state.goal) || !state.goal) return;
    const { spots, how } = state.goal;
    if (how === "reveal") this.#reveal(spots[0]);
    else this.#map.easeTo(how === "closely" ? this.#closeTo(spots[0]) : this.#around(spots, how === "split"));
  }

  #note() {
    const { lat, lng } = this.#map.getCenter().wrap();
    this.#at = [lat.toFixed(5), lng.toFixed(5), this.#map.getZoom().toFixed(2)].join();
    adjust({ at: this.#at });
  }

  /** The open spot, or else all that a search found, or else the city's best. */
  #frameAnswer(otherCity) {
    const { view, answers, position } = state;
    if (otherCity && city()) this.#map.jumpTo(this.#around([city()], false, city().radius_m / 2));
    if (view.spot && !answers.place.answered) return;
    const chosen = valueOf("place")?.spot;
    const found = view.topic || view.kind || view.near ? listed() : listed().slice(0, PINS);
    const spots = [...found, ...(position?.value ? [position.value] : [])];
    const known =
      valueOf("list") || (position?.value && answers.list.answered && !answers.list.error.passing);
    if (!chosen && !(known && (spots.length || city()))) return;
    if (chosen || spots.length) this.#map.jumpTo(chosen ? this.#closeTo(chosen) : this.#around(spots));
    // A city with nothing to show yet is framed once it has.
    if (chosen || spots.length || view.topic) this.#note();
  }

  /** The width of the map that a floating panel covers. */
  get #covered() {
    const [frame, panel] = [byId("map"), byId("panel")].map((part) => part.getBoundingClientRect());
    return panel.left > frame.left + EDGE_PX && panel.top < frame.bottom ? frame.right - panel.left : 0;
  }

  /** A camera that has them all clear of the controls. To `split` them, it is always nearer than now. */
  #around(spots, split = false, marginM = MARGIN_M) {
    const { clientWidth, clientHeight } = byId("map");
    const edge = Math.min(EDGE_PX, clientHeight / 4);
    const left = Math.min(BUTTONS_PX + edge, clientWidth / 3);
    const padding = { top: edge, bottom: 1.5 * edge, left, right: edge + this.#covered };
    const box = boxAround(spots, split ? 0 : marginM);
    const camera = this.#map.cameraForBounds(box, {
      padding,
      maxZoom: split ? this.#map.getMaxZoom() : NEAREST_FRAMING,
    });
    const zoom = split ? Math.max(camera?.zoom ?? 0, this.#map.getZoom() + 1) : camera?.zoom;
    return camera ? { center: camera.center, zoom } : {};
  }

  #closeTo(spot) {
    const zoom = Math.max(zoomFor(spot), state.view.at ? this.#map.getZoom() : 0);
    const [lon, lat] = beside(spot, this.#map.getCenter().lng);
    const degreesPerPixel = 360 / (512 * 2 ** zoom);
    return { center: [lon + (this.#covered / 2) * degreesPerPixel, lat], zoom };
  }

  /** The least move that brings a spot into the part of the map that the panel leaves free. */
  #reveal(spot) {
    const { clientWidth, clientHeight } = byId("map");
    const { x, y } = pixelOf(this.#map, spot);
    const beyond = (at, size) =>
      at > 0 && at < size ? 0 : at - Math.max(3 * EDGE_PX, Math.min(at, size - 3 * EDGE_PX));
    const shift = [beyond(x, clientWidth - this.#covered), beyond(y, clientHeight)];
    if (shift.some(Boolean)) this.#map.panBy(shift);
  }
}
