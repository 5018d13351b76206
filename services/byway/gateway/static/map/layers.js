// What the map draws on its canvas: the ground, the cells, the open spot's outline, the areas and the spots.

import { watcher } from "../common/dom.js";
import { dot, feature, metresPerPixel, square } from "../common/geometry.js";
import { colour } from "../common/palette.js";
import { valueOf } from "../state/reading.js";
import { change, site, state } from "../state/state.js";
import { SOURCES, collection, plainStyle, sourceId, styleOver } from "./style.js";

// For each source: the answer that it shows, and that answer's features.
const SHOWN = {
  footprint: ["footprint", ({ cells, size_m }) => cells.map((cell) => weighed(cell, size_m))],
  ground: ["ground", ({ layers }) => layers.map(({ name, geometry }) => shape(geometry, { name }))],
  cells: ["cells", ({ cells, size_m }) => cells.map((cell) => shaded(cell, size_m))],
  outline: ["place", ({ outline }) => (outline ? [shape(outline)] : [])],
};

export class Layers {
  #map;
  #drawn = {};
  #changed = Object.fromEntries([...SOURCES, "theme"].map((name) => [name, watcher()]));

  constructor(map) {
    this.#map = map;
    this.#changed.theme(state.dark);
    map.on("style.load", () => Object.entries(this.#drawn).forEach((each) => this.#set(...each)));
    // Byway's own layers never wait for the base map, and stay if it fails.
    map.once("load", () => this.#loadBase());
    map.on("error", ({ sourceId: failed }) => failed && state.based && change({ based: false }));
  }

  draw() {
    if (this.#changed.theme(state.dark)) {
      this.#map.setStyle(plainStyle(this.#drawn));
      change({ based: false });
      this.#loadBase();
    }
    for (const [source, [answer, featuresOf]] of Object.entries(SHOWN)) {
      const value = valueOf(answer);
      if (this.#changed[source](value, state.dark)) this.#set(source, value ? featuresOf(value) : []);
    }
  }

  scene({ discs, areas }) {
    const corner = ({ x, y }) => this.#map.unproject([x, y]).toArray();
    this.#set(
      "areas",
      areas.map(({ rim }) => feature("Polygon", [[...rim, rim[0]].map(corner)])),
    );
    this.#set(
      "spots",
      discs.map(({ spot, radius }) => dot(spot, { colour: colour(spot.obscurity), radius })),
    );
  }

  #loadBase() {
    const address = site.basemaps?.[state.dark ? "dark" : "light"];
    const transformStyle = (_, base) => {
      change({ based: true });
      return styleOver(base, this.#drawn);
    };
    if (address) this.#map.setStyle(address, { transformStyle });
  }

  #set(source, features) {
    if (!features.length && !this.#drawn[source]?.length) return;
    this.#drawn[source] = features;
    this.#map.getSource(sourceId(source))?.setData(collection(features));
  }
}

const shape = (text, properties) => ({ type: "Feature", geometry: JSON.parse(text), properties });

/** Its `reach` is in pixels at zoom 0. */
const weighed = (cell, sizeM) =>
  dot(cell, { weight: Math.log10(cell.people) / 4, reach: (2 * sizeM) / metresPerPixel(cell.lat, 0) });

function shaded(cell, sizeM) {
  const opacity = Math.min(0.06 + 0.07 * Math.log10(cell.people), 0.24);
  return square(cell, 0.92 * sizeM, { colour: colour(cell.obscurity), opacity });
}
