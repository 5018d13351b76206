// Ranks, names and counts on the map. They are HTML, so they need no fonts and run in either direction.

import { el } from "../common/dom.js";
import { discStyle } from "../common/palette.js";
import { figure, shortName } from "../common/words.js";
import { isWhole, valueOf } from "../state/reading.js";
import { state } from "../state/state.js";
import { PINS, PIN_PX, SPECK_PX } from "./crowding.js";
import { around, controlsOver, overlap, rectangleOf, wholeMap } from "./screen.js";

const PIXELS_A_NAME = 22000;
const [HALF_LINE_PX, WIDEST_PX] = [8, 170];
const ruler = document.createElement("canvas").getContext("2d");

const mark = (map, place, element) =>
  new maplibregl.Marker({ element }).setLngLat([place.lon, place.lat]).addTo(map);

/** Rings a spot as "chosen" or "pointed". Its name slides sideways to stay on the map. */
export function ring(map, spot, kind) {
  const name = el("span", { dir: "auto" }, spot.name);
  const marker = mark(map, spot, el("div", { class: `ring ${kind}`, "aria-hidden": true }, name));
  const [[left, , right], [, , width]] = [rectangleOf(map, name), wholeMap(map)];
  const most = (right - left) / 2;
  name.style.marginLeft = `${Math.min(Math.max(-left, 0), most) - Math.min(Math.max(right - width, 0), most)}px`;
  return marker;
}

/** Numbers the first spots, then writes names and the areas' counts wherever there is room. Gives the markers. */
export function label(map, { discs, areas }) {
  const standing = discs.filter(({ radius }) => radius > SPECK_PX);
  const [chosen, here] = [valueOf("place")?.spot, state.position?.value];
  const markers = standing.filter(({ rank }) => rank).map((disc) => mark(map, disc.spot, pin(disc)));
  const leading = standing.filter(({ rank, landmark }) => rank || landmark);
  const boxOf = ({ pixel, radius }) => around(pixel, radius - 1);
  const room = new Room(map, leading.map(boxOf), standing.map(boxOf));
  if (here) {
    markers.push(mark(map, here, el("div", { class: "here", title: "You are here" })));
    room.take(rectangleOf(map, markers.at(-1).getElement()));
  }
  if (chosen) {
    markers.push(ring(map, chosen, "chosen"));
    room.take(rectangleOf(map, markers.at(-1).getElement().firstChild));
  }

  const written = new Set([chosen && shortName(chosen), ""]);
  const name = ({ spot, pixel, radius, rank, landmark }) => {
    // "Shrine, 400 m north of …" helps to find a ranked spot, but is no landmark.
    const text = rank || shortName(spot) === spot.name ? shortName(spot) : "";
    const offset = !written.has(text) && room.beside(pixel, radius + 2, text, rank || landmark);
    if (!offset) return;
    written.add(text);
    const element = el(
      "div",
      { class: rank ? "name ranked" : "name", dir: "auto", "aria-hidden": true },
      text,
    );
    markers.push(mark(map, spot, element).setOffset(offset));
  };
  const tally = ({ spots, middle, rim }) => {
    const text = `${figure(spots.length)}${["list", "inView"].some(isWhole) ? "" : "+"} places`;
    const offset = room.within(middle, Math.max(...rim.map(({ y }) => Math.abs(y - middle.y))), text);
    const { lat, lng: lon } = map.unproject(middle);
    if (offset) markers.push(mark(map, { lat, lon }, el("div", { class: "area" }, text)).setOffset(offset));
  };

  const largest = areas.toSorted((a, b) => b.spots.length - a.spots.length);
  largest.slice(0, 1).forEach(tally);
  leading.forEach(name);
  largest.slice(1).forEach(tally);
  const [, , width, height] = wholeMap(map);
  for (const disc of standing) if (written.size < (width * height) / PIXELS_A_NAME) name(disc);
  return markers;
}

function pin({ spot, rank, radius }) {
  const size = `${2 * radius}px`;
  const style = { ...discStyle(spot), width: size, height: size, zIndex: PINS + 1 - rank };
  return el("div", { class: "pin", "data-spot": spot.spot_id, "aria-hidden": true, style }, `${rank}`);
}

/** The space that is left for text. Each method takes some and gives its offset, or finds none. */
class Room {
  #screen;
  #taken;
  #discs;

  constructor(map, taken, discs) {
    [this.#screen, this.#taken, this.#discs] = [wholeMap(map), [...controlsOver(map), ...taken], discs];
    ruler.font = `600 12px ${getComputedStyle(document.body).fontFamily}`;
  }

  take(box) {
    this.#taken.push(box);
  }

  /** Only a `leading` name may lie over other spots. */
  beside(pixel, gap, text, leading) {
    const half = halfWidth(text);
    const offsets = [
      [gap + half, 0],
      [-gap - half, 0],
      [0, -gap - HALF_LINE_PX],
      [0, gap + HALF_LINE_PX],
    ];
    return this.#first(pixel, half, offsets, leading);
  }

  /** In an area that reaches so far up and down, or else at its rim. */
  within(pixel, reach, text) {
    const rim = Math.max(reach, PIN_PX + HALF_LINE_PX + 2);
    const offsets = [0, reach / 2, -reach / 2, rim, -rim].map((down) => [0, down]);
    return this.#first(pixel, halfWidth(text), offsets, false);
  }

  #first({ x, y }, half, offsets, overDiscs) {
    const [, , width, height] = this.#screen;
    const boxAt = ([across, down]) => around({ x: x + across, y: y + down }, half, HALF_LINE_PX);
    const covers = (offset, boxes) => boxes.filter((box) => overlap(box, boxAt(offset))).length;
    const inside = ([left, top, right, bottom]) => left > 0 && top > 0 && right < width && bottom < height;
    const [offset] = offsets
      .filter((each) => inside(boxAt(each)) && !covers(each, this.#taken))
      .sort((a, b) => covers(a, this.#discs) - covers(b, this.#discs));
    if (!offset || (!overDiscs && covers(offset, this.#discs))) return null;
    this.take(boxAt(offset));
    return offset;
  }
}

const halfWidth = (text) => Math.min(ruler.measureText(text).width, WIDEST_PX) / 2 + 2;
