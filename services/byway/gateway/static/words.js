// Figures as words.

import { isArea } from "./levels.js";

export const MONTHS = Array.from({ length: 12 }, (_, index) =>
  new Date(2000, index).toLocaleString("en", { month: "long" }),
);
const BEARING = /(^|, )[\d.,]+ k?m [a-z-]+ of .*/;

export const count = (number, one, many = `${one}s`) =>
  `${number.toLocaleString("en")} ${number === 1 ? one : many}`;

export const people = (number) => count(number, "person", "people");

export const months = (numbers) => numbers.map((month) => MONTHS[month - 1].slice(0, 3)).join(", ");

export const distance = (metres) =>
  metres < 950 ? `${Math.round(metres / 50) * 50} m` : `${(metres / 1000).toFixed(1)} km`;

export const signed = (score) => `${score < 0 ? "−" : "+"}${Math.abs(score).toFixed(2)}`;

export const verdict = ({ quadrant }) => quadrant[0].toUpperCase() + quadrant.slice(1);

/** What a spot is, where that adds to its verdict. */
export const kind = (spot) => (isArea(spot) ? "area" : spot.kind !== spot.quadrant && spot.kind);

export const firstFew = (texts, most) =>
  texts.slice(0, most).join(", ") + (texts.length > most ? ` and ${texts.length - most} more` : "");

export const dotted = (...parts) => parts.filter(Boolean).join(" · ");

/** A name without its "400 m north of …", which a map shows better than words do. */
export const shortName = (spot) => spot.name.replace(BEARING, "");

export function evidenceLine({ photos, people: everyone, likely_locals, first_year, last_year }) {
  const locals = likely_locals ? likely_locals.toLocaleString("en") : "hardly any";
  const years = first_year ? `, in ${[...new Set([first_year, last_year])].join("–")}` : "";
  return `From about ${count(photos, "photo")} by ${people(everyone)}, ${locals} of them likely locals${years}.`;
}
