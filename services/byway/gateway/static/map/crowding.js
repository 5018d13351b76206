// How each place is drawn, so that hundreds of them do not bury each other.

import { crowd, sizing } from "../common/palette.js";
import { areasAt, isWithin, rimAround } from "./areas.js";
import { around, controlsOver, overlap, pixelOf, wholeMap } from "./screen.js";

export const PINS = 12;
export const SPECK_PX = 2;
export const PIN_PX = 11;
const LEAST_PX = 3.5;
const FINGER_PX = 22;
const PIXELS_A_LANDMARK = 80000;
// Two discs may overlap until their centres are this share of their radii apart.
const APART = 0.85;

/**
 * Gives the `areas`, and `discs` of { spot, pixel, radius } with a `rank` for the top of the list.
 * Those get room first, then the busiest. A place in an area, or with no room, is a speck.
 */
export function arrange(map, spots) {
  const [screen, controls] = [wholeMap(map), controlsOver(map)];
  const sized = sizing(spots, LEAST_PX, Math.min(16, screen[2] / 32));
  const groups = areasAt(map.getZoom(), spots);
  const grouped = new Set(groups.flat());
  const busiest = spots.slice(PINS).sort((a, b) => crowd(b) - crowd(a));
  const [discs, standing] = [[], []];
  let landmarks = (screen[2] * screen[3]) / PIXELS_A_LANDMARK;

  for (const [index, spot] of [...spots.slice(0, PINS), ...busiest].entries()) {
    const rank = index < PINS ? index + 1 : undefined;
    const disc = { spot, rank, pixel: pixelOf(map, spot), radius: Math.max(sized(spot), rank ? PIN_PX : 0) };
    const box = around(disc.pixel, disc.radius);
    const clear = ({ pixel, radius }) => pixel.dist(disc.pixel) >= APART * (radius + disc.radius);
    disc.landmark = !rank && overlap(screen, box) && landmarks-- > 0;
    const wanted = rank || disc.landmark || !grouped.has(spot);
    const hasRoom = wanted && standing.every(clear) && !controls.some((control) => overlap(control, box));
    if (hasRoom) standing.push(disc);
    discs.push(hasRoom ? disc : { spot, pixel: disc.pixel, radius: SPECK_PX });
  }
  const areas = groups.map((members) => {
    const pixels = members.map((spot) => pixelOf(map, spot));
    return {
      spots: members,
      rim: rimAround(pixels),
      middle: pixels.reduce((a, b) => a.add(b)).div(pixels.length),
    };
  });
  return { discs, areas };
}

/** The `spot` or the `area` that a tap at this pixel means. Each has at least a finger's width. */
export function under({ discs, areas }, pixel) {
  const nearest = (among) =>
    among
      .filter((disc) => disc.pixel.dist(pixel) <= FINGER_PX)
      .sort((a, b) => a.pixel.dist(pixel) - a.radius - (b.pixel.dist(pixel) - b.radius))[0];
  const disc = nearest(discs.filter(({ radius }) => radius > SPECK_PX));
  const area =
    areas.find(({ rim }) => isWithin(rim, pixel)) ??
    (!disc && areas.find(({ middle }) => middle.dist(pixel) <= FINGER_PX));
  if (disc && (!area || disc.rank || disc.pixel.dist(pixel) <= disc.radius)) return { spot: disc.spot };
  return area ? { area } : { spot: nearest(discs)?.spot };
}
