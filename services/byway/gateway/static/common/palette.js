// The colour and the size of a spot.

import { state } from "../state/state.js";

// From obscurity −1 (visitors) to 1 (locals), in equal steps. The ends stand out most from the ground.
const LIGHT = [
  "#70061e",
  "#981026",
  "#bc282e",
  "#c44c3c",
  "#b4aeb4",
  "#3870b4",
  "#1c58aa",
  "#103a8a",
  "#082462",
];
const DARK = [
  "#ffa79b",
  "#ff8478",
  "#f25c54",
  "#c4645c",
  "#7c7c88",
  "#5a8cc8",
  "#559ff5",
  "#7cbaff",
  "#a6d2ff",
];
// Above this luminance black has the better contrast, and below it white. Either then has over 4.5:1.
const EVEN_LUMINANCE = 0.179;

const stops = () => (state.dark ? DARK : LIGHT);
const partsOf = (hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));

function mix(obscurity) {
  const place = ((obscurity + 1) / 2) * (LIGHT.length - 1);
  const below = Math.min(Math.floor(place), LIGHT.length - 2);
  const [from, to] = stops()
    .slice(below, below + 2)
    .map(partsOf);
  return from.map((part, n) => Math.round(part + (to[n] - part) * (place - below)));
}

function luminance(parts) {
  const linear = (share) => (share <= 0.04045 ? share / 12.92 : ((share + 0.055) / 1.055) ** 2.4);
  const [red, green, blue] = parts.map((part) => linear(part / 255));
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

export const colour = (obscurity) => `rgb(${mix(obscurity)})`;

export const ramp = () => `linear-gradient(to right, ${stops()})`;

/** The style of a disc with a figure on it. */
export const discStyle = ({ obscurity }) => ({
  background: colour(obscurity),
  color: luminance(mix(obscurity)) > EVEN_LUMINANCE ? "#000" : "#fff",
});

/** One of the theme's colours in base.css, for the map's canvas. */
export const themed = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

export const crowd = (spot) => spot.matching_people ?? spot.people;

/** Gives a function from a spot to its radius in pixels, against the busiest of `spots`. */
export function sizing(spots, least, most) {
  const busiest = Math.max(30, ...spots.map(crowd));
  return (spot) => least + (most - least) * Math.sqrt(crowd(spot) / busiest);
}
