// How large each spot is drawn, so that hundreds of them do not bury each other.

import { crowd, sizing } from "./palette.js";

const RANKED = 12;
export const SPECK_PX = 1.5;
const PIN_PX = 11;
const LEAST_PX = 2.5;
// Two discs may overlap until their centres are this share of their radii apart.
const APART = 0.7;

/**
 * Gives a Map from each spot to its `pixel`, its `radius` and, if it has a numbered pin, its `rank`.
 * The top of the list gets room first, then the busiest. One that finds none is a speck.
 */
export function arrange(spots, pixelOf, mostPx) {
  const sized = sizing(spots, LEAST_PX, mostPx);
  const busiest = spots.slice(RANKED).sort((a, b) => crowd(b) - crowd(a));
  const [arranged, discs] = [new Map(), []];
  for (const [index, spot] of [...spots.slice(0, RANKED), ...busiest].entries()) {
    const rank = index < RANKED ? index + 1 : undefined;
    const disc = { pixel: pixelOf(spot), radius: Math.max(sized(spot), rank ? PIN_PX : 0), rank };
    const clear = ({ pixel, radius }) => pixel.dist(disc.pixel) >= APART * (radius + disc.radius);
    const hasRoom = discs.every(clear);
    if (hasRoom) discs.push(disc);
    arranged.set(spot, hasRoom ? disc : { pixel: disc.pixel, radius: SPECK_PX });
  }
  return arranged;
}
