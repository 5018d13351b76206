// How the map's canvas looks: Byway's own layers, alone or around a base map's.

import { themed } from "../common/palette.js";
import { SPECK_PX } from "./crowding.js";

export const SOURCES = ["footprint", "ground", "cells", "outline", "areas", "spots"];
const IS_SPECK = ["<=", ["get", "radius"], SPECK_PX];
const REACH = ["get", "reach"];

export const sourceId = (name) => `byway-${name}`;

export const collection = (features) => ({ type: "FeatureCollection", features });

export const plainStyle = (drawn) => styleOver({ layers: [] }, drawn);

/** `drawn` has each source's features. */
export function styleOver(base, drawn = {}) {
  const sources = SOURCES.map((name) => [
    sourceId(name),
    { type: "geojson", data: collection(drawn[name] ?? []) },
  ]);
  const paper = { id: "paper", type: "background", paint: { "background-color": themed("paper") } };
  const [bottom, ...rest] = base.layers[0]?.type === "background" ? base.layers : [paper, ...base.layers];
  return {
    version: 8,
    ...base,
    sources: { ...base.sources, ...Object.fromEntries(sources) },
    // Byway's ground lies beneath a base map's, so that it shows where tiles are missing.
    layers: [bottom, footprint(), ...ground(), ...rest.map(legible), ...findings()],
  };
}

const layer = (source, id, type, paint, more) => ({
  id: sourceId(id),
  source: sourceId(source),
  type,
  paint,
  ...more,
});

/** Contours of where people go. They give a city a shape when it has no imported streets. */
function footprint() {
  const shades = [0.01, 0.08, 0.22, 0.5].flatMap((density, n) => [density, themed(`contour-${n + 1}`)]);
  return layer("footprint", "footprint", "heatmap", {
    "heatmap-weight": ["get", "weight"],
    "heatmap-radius": ["interpolate", ["exponential", 2], ["zoom"], 0, REACH, 20, ["*", 2 ** 20, REACH]],
    "heatmap-color": ["step", ["heatmap-density"], "rgba(0,0,0,0)", ...shades],
  });
}

function ground() {
  const only = (name) => ({ filter: ["==", ["get", "name"], name] });
  const area = (name) => layer("ground", name, "fill", { "fill-color": themed(name) }, only(name));
  const line = (name, colour, farPx, nearPx, more) => {
    const width = ["interpolate", ["exponential", 1.6], ["zoom"], 10, farPx, 17, nearPx];
    const paint = { "line-color": themed(colour), "line-width": width, ...more };
    return layer("ground", name, "line", paint, {
      ...only(name),
      layout: { "line-join": "round", "line-cap": "round" },
    });
  };
  return [
    area("green"),
    line("river", "water", 2, 20),
    area("water"),
    line("street", "street", 0.4, 5),
    line("rail", "main-street", 0.6, 2, { "line-dasharray": [3, 3] }),
    line("main street", "main-street", 0.8, 8),
  ];
}

function findings() {
  const [colour, ink] = [["get", "colour"], themed("ink")];
  // From close up the cells are large, and would drown the streets.
  const shading = [
    "interpolate",
    ["linear"],
    ["zoom"],
    12,
    ["get", "opacity"],
    15,
    ["*", 0.3, ["get", "opacity"]],
  ];
  const spots = {
    "circle-color": colour,
    "circle-radius": ["get", "radius"],
    "circle-stroke-color": themed("card"),
    "circle-stroke-width": ["case", IS_SPECK, 0, 1.2],
  };
  return [
    layer("cells", "cells", "fill", {
      "fill-color": colour,
      "fill-opacity": shading,
      "fill-antialias": false,
    }),
    layer("outline", "outline", "line", { "line-color": ink, "line-width": 2 }),
    layer("areas", "areas", "fill", { "fill-color": themed("area"), "fill-opacity": 0.55 }),
    layer("areas", "rims", "line", { "line-color": themed("rim") }),
    // Specks lie at the bottom, and small discs over large ones.
    layer("spots", "spots", "circle", spots, {
      layout: { "circle-sort-key": ["case", IS_SPECK, 0, ["/", 1, ["get", "radius"]]] },
    }),
  ];
}

/** The map library would draw a base map's Arabic or Hebrew names backwards, so those get their Latin form. */
function legible(base) {
  const field = base.layout?.["text-field"];
  if (!JSON.stringify(field ?? "").includes("name") || field.stops || field[0] === "step") return base;
  const parts =
    typeof field === "string" && field.split(/\{(.*?)\}/).map((part, n) => (n % 2 ? ["get", part] : part));
  const names = ["concat", ["get", "name"], ["get", "name:nonlatin"]];
  const latin = ["coalesce", ["get", "name:latin"], ["get", "name:en"], ""];
  const text = ["case", ["is-supported-script", names], parts ? ["concat", ...parts] : field, latin];
  return { ...base, layout: { ...base.layout, "text-field": text } };
}
