// The colour and the size of a spot.

// From obscurity −1 (visitors) to 1 (locals), in equal steps.
const STOPS = [
  [112, 6, 30],
  [152, 16, 38],
  [188, 40, 46],
  [222, 108, 86],
  [205, 198, 202],
  [76, 138, 200],
  [28, 88, 170],
  [16, 58, 138],
  [8, 36, 98],
];

export function colour(obscurity) {
  const place = ((obscurity + 1) / 2) * (STOPS.length - 1);
  const below = Math.min(Math.floor(place), STOPS.length - 2);
  const mixed = STOPS[below].map((part, index) => part + (STOPS[below + 1][index] - part) * (place - below));
  return `rgb(${mixed.map(Math.round)})`;
}

export const RAMP = `linear-gradient(to right, ${STOPS.map((stop) => `rgb(${stop})`)})`;

/** The style of a disc with a figure on it. */
export const disc = ({ obscurity }) => ({
  background: colour(obscurity),
  color: Math.abs(obscurity) > 0.27 ? "#fff" : "#14181f",
});

export const crowd = (spot) => spot.matching_people ?? spot.people;

/** Gives a function from a spot to its radius in pixels, against the busiest of `spots`. */
export function sizing(spots, least, most) {
  const busiest = Math.max(30, ...spots.map(crowd));
  return (spot) => least + (most - least) * Math.sqrt(crowd(spot) / busiest);
}
