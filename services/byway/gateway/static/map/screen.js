// Positions on the map, in pixels. A rectangle is [left, top, right, bottom].

import { beside } from "../common/geometry.js";

export const pixelOf = (map, spot) => map.project(beside(spot, map.getCenter().lng));

export const around = ({ x, y }, across, up = across) => [x - across, y - up, x + across, y + up];

export const overlap = (a, b) => a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];

export function wholeMap(map) {
  const { clientWidth, clientHeight } = map.getContainer();
  return [0, 0, clientWidth, clientHeight];
}

export function rectangleOf(map, element) {
  const [{ x, y }, own] = [map.getContainer(), element].map((each) => each.getBoundingClientRect());
  return [own.left - x, own.top - y, own.right - x, own.bottom - y];
}

/** What lies over the map. */
export const controlsOver = (map) =>
  [...document.querySelectorAll(".maplibregl-ctrl, #panel")]
    .filter((control) => control.offsetWidth)
    .map((control) => rectangleOf(map, control));
