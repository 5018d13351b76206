// What the map draws on its canvas: the city's footprint, the cells and the spots.

import { SPECK_PX } from "./crowding.js";
import { point, square } from "./geometry.js";
import { isArea } from "./levels.js";
import { colour } from "./palette.js";

const PAPER = { id: "paper", type: "background", paint: { "background-color": "#f7f5f0" } };
// Contours of where people go. They give the city a shape when no base map loads.
const FOOTPRINT = {
  type: "heatmap",
  paint: {
    "heatmap-weight": ["get", "weight"],
    "heatmap-radius": [
      "interpolate",
      ["exponential", 2],
      ["zoom"],
      0,
      ["get", "reach"],
      20,
      ["*", 2 ** 20, ["get", "reach"]],
    ],
    "heatmap-color": [
      "step",
      ["heatmap-density"],
      "rgba(0,0,0,0)",
      0.01,
      "#f0ece3",
      0.08,
      "#eae5d9",
      0.22,
      "#e3ddce",
      0.5,
      "#dbd4c3",
    ],
  },
};
const CELLS = {
  type: "fill",
  paint: { "fill-color": ["get", "colour"], "fill-opacity": ["get", "opacity"], "fill-antialias": false },
};
const IS_SPECK = ["<=", ["get", "radius"], SPECK_PX];
const SPOTS = {
  type: "circle",
  // Specks lie at the bottom, and small discs over large ones.
  layout: { "circle-sort-key": ["case", IS_SPECK, 0, ["/", 1, ["get", "radius"]]] },
  paint: {
    "circle-color": ["get", "colour"],
    "circle-radius": ["get", "radius"],
    // An area is a pale ring, so that no one takes it for a place.
    "circle-opacity": ["case", ["get", "area"], 0.25, 0.92],
    "circle-stroke-color": ["case", ["get", "area"], ["get", "colour"], "#fff"],
    "circle-stroke-width": ["case", IS_SPECK, 0, 1.2],
  },
};
const drawn = { "byway-footprint": [], "byway-cells": [], "byway-spots": [] };
const collection = (features) => ({ type: "FeatureCollection", features });

/** Byway's layers, over a base map's style or else over plain paper. */
export function styleOver(base) {
  const ids = Object.keys(drawn);
  const [footprint, ...rest] = [FOOTPRINT, CELLS, SPOTS].map((layer, n) => ({
    ...layer,
    id: ids[n],
    source: ids[n],
  }));
  const sources = Object.fromEntries(ids.map((id) => [id, { type: "geojson", data: collection(drawn[id]) }]));
  // The footprint lies just above the ground, so that it also shows where a base map's tiles are missing.
  const [ground, ...streets] =
    base?.layers[0]?.type === "background" ? base.layers : [PAPER, ...(base?.layers ?? [])];
  return {
    version: 8,
    ...base,
    sources: { ...base?.sources, ...sources },
    layers: [ground, footprint, ...streets, ...rest],
  };
}

export class Layers {
  #map;

  constructor(map) {
    this.#map = map;
    map.on("style.load", () => Object.entries(drawn).forEach(([id, features]) => this.#draw(id, features)));
  }

  /** `reachAtZoom0` is the width of a cell in pixels at zoom 0. */
  footprint(cells, reachAtZoom0) {
    const weighed = (cell) => point(cell, { weight: Math.log10(cell.people) / 4, reach: 2 * reachAtZoom0 });
    this.#draw("byway-footprint", cells.map(weighed));
  }

  cells(cells, sizeM) {
    const opacity = (cell) => Math.min(0.08 + 0.08 * Math.log10(cell.people), 0.28);
    const shaded = (cell) =>
      square(cell, 0.92 * sizeM, { colour: colour(cell.obscurity), opacity: opacity(cell) });
    this.#draw("byway-cells", cells.map(shaded));
  }

  spots(arranged) {
    const dot = ([spot, { radius }]) =>
      point(spot, { colour: colour(spot.obscurity), radius, area: isArea(spot) });
    this.#draw("byway-spots", [...arranged].map(dot));
  }

  #draw(id, features) {
    drawn[id] = features;
    this.#map.getSource(id)?.setData(collection(features));
  }
}
