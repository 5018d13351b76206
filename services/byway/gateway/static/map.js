// The map: its camera, and pointing at spots.

import { byId, el } from "./dom.js";
import { beside, boxAround, metresPerPixel } from "./geometry.js";
import { label, mark, pixelOf } from "./labels.js";
import { Layers, styleOver } from "./layers.js";
import { sizing } from "./palette.js";
import { adjust, go } from "./view.js";
import { shortName } from "./words.js";

const TOUCH_PX = 10;
const EDGE_PX = 36;

export class CityMap {
  #map;
  #spots = [];
  #radius;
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
    this.#map.fitBounds(boxAround(places, marginM), { padding: EDGE_PX, maxZoom: 15, animate: false });
  }

  /** Brings a spot into the part of the map that the panel leaves free. Without `zoom`, by the least move. */
  reveal(spot, zoom) {
    const [frame, panel] = [byId("map"), byId("panel")].map((each) => each.getBoundingClientRect());
    const covered =
      panel.left > frame.left + EDGE_PX && panel.top < frame.bottom ? frame.right - panel.left : 0;
    const { x, y } = pixelOf(this.#map, spot);
    const beyond = (at, size) => at - Math.max(2 * EDGE_PX, Math.min(at, size - 2 * EDGE_PX));
    const shift = [beyond(x, frame.width - covered), beyond(y, frame.height)];
    if (zoom)
      this.#map.easeTo({ center: beside(spot, this.#map.getCenter().lng), zoom, offset: [-covered / 2, 0] });
    else if (shift.some((pixels) => Math.abs(pixels) > 1.5 * EDGE_PX)) this.#map.panBy(shift);
  }

  show(spots) {
    this.#spots = spots;
    this.#radius = sizing(spots, 2.5, Math.min(17, byId("map").clientWidth / 32));
    this.layers.spots(spots, this.#radius);
    for (const marker of this.#labels) marker.remove();
    this.#labels = label(this.#map, spots, this.#radius);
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

  /** The ring carries the chosen spot's name. */
  #muteChosen() {
    for (const name of byId("map").querySelectorAll(".name")) name.hidden = name.textContent === this.#chosen;
  }

  #under(pixel) {
    const gap = (spot) => pixelOf(this.#map, spot).dist(pixel);
    return this.#spots
      .filter((spot) => gap(spot) < this.#radius(spot) + TOUCH_PX)
      .sort((a, b) => gap(a) - gap(b))[0];
  }
}
