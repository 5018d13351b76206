// The map: its camera, and pointing at spots.

import { SPECK_PX, arrange } from "./crowding.js";
import { byId, el } from "./dom.js";
import { beside, boxAround, metresPerPixel, zoomFor } from "./geometry.js";
import { label, mark, overlap, pixelOf } from "./labels.js";
import { Layers, styleOver } from "./layers.js";
import { adjust, go } from "./view.js";
import { shortName } from "./words.js";

const TOUCH_PX = 10;
const EDGE_PX = 36;
const FRAMING = { padding: EDGE_PX, maxZoom: 15 };

const rectOf = (element) => element.getBoundingClientRect();

export class CityMap {
  #map;
  #arranged = new Map();
  #labels = [];
  #rings = {};
  #chosen;

  /** Throws where the browser has no WebGL. `onPoint` is told the spot under the pointer, or nothing. */
  constructor(basemap, onPoint) {
    const flat = { dragRotate: false, touchPitch: false, maxPitch: 0 };
    const options = { container: "map", style: styleOver(), minZoom: 3, maxZoom: 18, attributionControl: {} };
    const map = new maplibregl.Map({ ...options, ...flat });
    this.#map = map;
    this.layers = new Layers(map);
    map.touchZoomRotate.disableRotation();
    map.keyboard.disableRotation();
    map.addControl(new maplibregl.NavigationControl({ showCompass: false }), "top-left");
    map.addControl(new maplibregl.ScaleControl(), "bottom-right");
    map.on("moveend", () => adjust({ at: this.at }));
    map.on("mouseout", () => onPoint());
    map.on("mousemove", (event) => {
      const spot = this.#under(event.point);
      map.getCanvas().style.cursor = spot ? "pointer" : "";
      onPoint(spot);
    });
    map.on("click", (event) => go({ spot: this.#under(event.point)?.spot_id ?? "" }));
    // The spots never wait for the base map, and stay if it fails.
    if (basemap)
      map.once("load", () => map.setStyle(basemap, { transformStyle: (_, base) => styleOver(base) }));
  }

  get at() {
    const { lat, lng } = this.#map.getCenter().wrap();
    return [lat.toFixed(5), lng.toFixed(5), this.#map.getZoom().toFixed(2)].join();
  }

  get box() {
    return this.#map
      .getBounds()
      .toArray()
      .flat()
      .map((degrees) => Number(degrees.toFixed(5)));
  }

  /** Metres in a pixel. */
  get scale() {
    return metresPerPixel(this.#map.getCenter().lat, this.#map.getZoom());
  }

  /** Goes to "lat,lon,zoom", and says whether that is a place. */
  jump(at) {
    const [lat, lon, zoom] = at.split(",").map(Number);
    const sound = Math.abs(lat) <= 90 && Number.isFinite(lon + zoom);
    if (sound && at !== this.at) this.#map.jumpTo({ center: [lon, lat], zoom });
    return sound;
  }

  fit(places, marginM) {
    this.#map.fitBounds(boxAround(places, marginM), { ...FRAMING, animate: false });
  }

  /** The scale that `fit` would end at. */
  scaleToFit(places, marginM) {
    const camera = this.#map.cameraForBounds(boxAround(places, marginM), FRAMING);
    return camera ? metresPerPixel(camera.center.lat, camera.zoom) : this.scale;
  }

  /** Brings a spot into the part of the map that the panel leaves free: `closely`, or by the least move. */
  reveal(spot, closely) {
    const [frame, panel] = [byId("map"), byId("panel")].map(rectOf);
    const covered =
      panel.left > frame.left + EDGE_PX && panel.top < frame.bottom ? frame.right - panel.left : 0;
    const { x, y } = pixelOf(this.#map, spot);
    const beyond = (at, size) => at - Math.max(2 * EDGE_PX, Math.min(at, size - 2 * EDGE_PX));
    const shift = [beyond(x, frame.width - covered), beyond(y, frame.height)];
    const zoom = Math.max(zoomFor(spot), this.#map.getZoom());
    if (closely)
      this.#map.easeTo({ center: beside(spot, this.#map.getCenter().lng), zoom, offset: [-covered / 2, 0] });
    else if (shift.some((pixels) => Math.abs(pixels) > 1.5 * EDGE_PX)) this.#map.panBy(shift);
  }

  show(spots) {
    const mostPx = Math.min(17, byId("map").clientWidth / 32);
    this.#arranged = arrange(spots, (spot) => pixelOf(this.#map, spot), mostPx);
    this.layers.spots(this.#arranged);
    for (const marker of this.#labels) marker.remove();
    this.#labels = label(this.#map, this.#arranged);
    this.#muteChosen();
  }

  /** Rings a spot as "chosen" or "pointed", or with no spot takes that ring away. */
  ring(kind, spot) {
    this.#rings[kind]?.remove();
    const ring = spot && el("div", { class: `ring ${kind}`, "aria-hidden": true }, el("span", {}, spot.name));
    this.#rings[kind] = spot && mark(this.#map, spot, ring);
    if (kind === "chosen") this.#chosen = spot && shortName(spot);
    this.#muteChosen();
  }

  /** The ring carries the chosen spot's name, which may also cover other names. */
  #muteChosen() {
    const edges = (element) => ["left", "top", "right", "bottom"].map((side) => rectOf(element)[side]);
    const tag = byId("map").querySelector(".ring.chosen span");
    for (const name of byId("map").querySelectorAll(".name")) {
      const muted = tag && (name.textContent === this.#chosen || overlap(edges(name), edges(tag)));
      name.style.visibility = muted ? "hidden" : "";
    }
  }

  /** The disc under a pixel, or else the nearest spot in reach of a finger. A speck may lie beneath a disc. */
  #under(pixel) {
    const gap = (spot) => pixelOf(this.#map, spot).dist(pixel) - this.#arranged.get(spot).radius;
    const near = [...this.#arranged.keys()].filter((spot) => gap(spot) < TOUCH_PX);
    near.sort((a, b) => gap(a) - gap(b));
    return near.find((spot) => gap(spot) <= 0 && this.#arranged.get(spot).radius > SPECK_PX) ?? near[0];
  }
}
