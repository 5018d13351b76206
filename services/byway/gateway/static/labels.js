// Ranks and names on the map. They are HTML, so they need no fonts from a tile server.

import { SPECK_PX } from "./crowding.js";
import { el } from "./dom.js";
import { beside } from "./geometry.js";
import { isArea } from "./levels.js";
import { disc } from "./palette.js";
import { shortName } from "./words.js";

const LANDMARKS = 8;
const TOP_PIN = 19; // under the rings
const SMALL_PX = 4;
const PIXELS_A_NAME = 22000;
const ruler = document.createElement("canvas").getContext("2d");

export const overlap = (a, b) => a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];
const around = ({ x, y }, reach) => [x - reach, y - reach, x + reach, y + reach];

export const pixelOf = (map, spot) => map.project(beside(spot, map.getCenter().lng));

export const mark = (map, spot, element) =>
  new maplibregl.Marker({ element }).setLngLat([spot.lon, spot.lat]).addTo(map);

/** Numbers the first spots, then names them and the busiest wherever there is room. Gives the markers. */
export function label(map, arranged) {
  const { clientWidth: width, clientHeight: height } = map.getContainer();
  const reach = (spot) => arranged.get(spot).radius;
  const spots = [...arranged.keys()].filter((spot) => reach(spot) > SPECK_PX);
  const ranked = spots.filter((spot) => arranged.get(spot).rank);
  const boxOf = (spot) => around(arranged.get(spot).pixel, reach(spot) - 1);
  const leading = spots.slice(0, ranked.length + LANDMARKS);
  const [taken, discs] = [leading.map(boxOf), spots.filter((spot) => reach(spot) > SMALL_PX).map(boxOf)];
  const inside = (box) => box[0] > 0 && box[1] > 0 && box[2] < width && box[3] < height;
  const covered = (box, others) => others.filter((other) => overlap(box, other)).length;
  const markers = ranked.map((spot) => mark(map, spot, pin(spot, arranged.get(spot))));
  ruler.font = `600 12px ${getComputedStyle(document.body).fontFamily}`;

  for (const spot of spots) {
    if (markers.length - ranked.length > (width * height) / PIXELS_A_NAME) break;
    // "Shrine, 400 m north of …" helps to find a ranked spot, but is no landmark.
    const text = ranked.includes(spot) || shortName(spot) === spot.name ? shortName(spot) : "";
    const half = Math.min(ruler.measureText(text).width, 170) / 2 + 2;
    const [{ x, y }, gap] = [arranged.get(spot).pixel, reach(spot) + 2];
    const boxAt = ([dx, dy]) => [x + dx - half, y + dy - 8, x + dx + half, y + dy + 8];
    const [offset] = [
      [gap + half, 0],
      [-gap - half, 0],
      [0, -gap - 8],
      [0, gap + 8],
    ]
      .filter((each) => inside(boxAt(each)) && !covered(boxAt(each), taken))
      .sort((a, b) => covered(boxAt(a), discs) - covered(boxAt(b), discs));
    // Only the leading names may lie over other spots.
    if (!text || !offset || (covered(boxAt(offset), discs) && !leading.includes(spot))) continue;
    taken.push(boxAt(offset));
    const name = el(
      "div",
      { class: ranked.includes(spot) ? "name ranked" : "name", "aria-hidden": true },
      text,
    );
    markers.push(mark(map, spot, name).setOffset(offset));
  }
  return markers;
}

function pin(spot, { rank, radius }) {
  const style = { ...disc(spot), width: `${2 * radius}px`, height: `${2 * radius}px`, zIndex: TOP_PIN - rank };
  return el("div", { class: isArea(spot) ? "pin area" : "pin", "aria-hidden": true, style }, `${rank}`);
}
