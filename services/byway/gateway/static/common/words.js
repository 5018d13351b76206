// Figures as words.

const PLACES = -1;
const BEARING = /(^|, )[\d.,]+ k?m [a-z-]+ of .*/;
const spelt = (length, dateOf, form) =>
  Array.from({ length }, (_, n) => dateOf(n).toLocaleString("en", form));

export const MONTHS = spelt(12, (n) => new Date(2000, n), { month: "long" });
// 2001 began on a Monday.
export const WEEKDAYS = spelt(7, (n) => new Date(2001, 0, n + 1), { weekday: "long" });

/** An area of the tree, which only an address can open. */
export const isArea = ({ level }) => level !== PLACES;

export const figure = (number) => number.toLocaleString("en");

export const count = (number, one, many = `${one}s`) => `${figure(number)} ${number === 1 ? one : many}`;

export const people = (number) => count(number, "person", "people");

export const months = (numbers) => numbers.map((month) => MONTHS[month - 1].slice(0, 3)).join(", ");

export const clock = (hour) => `${`${hour}`.padStart(2, "0")}:00`;

/** As "07:00–09:00", for the hours 7 and 8. */
export function hours(numbers) {
  const [starts, ends] = [-1, 1].map((step) => numbers.filter((hour) => !numbers.includes(hour + step)));
  return starts.map((start, n) => `${clock(start)}–${clock(ends[n] + 1)}`).join(", ");
}

export const distance = (metres) =>
  metres < 950
    ? `${Math.max(Math.round(metres / 50), 1) * 50} m`
    : `${figure(Math.round(metres / 100) / 10)} km`;

export const signed = (score) => `${score < 0 ? "−" : "+"}${Math.abs(score).toFixed(2)}`;

export const capital = (text) => text[0].toUpperCase() + text.slice(1);

export const verdict = ({ quadrant }) => capital(quadrant);

/** What a spot is, where that adds to its verdict. */
export const kind = (spot) => (isArea(spot) ? "area" : spot.kind !== spot.quadrant && spot.kind);

/** As "21 of 76 people", where a filter leaves some out. */
export const crowdOf = ({ matching_people: some, people: all }) =>
  `${some < all ? `${figure(some)} of ` : ""}${people(all)}`;

/** As " for “maples” in November". The marks around the topic keep its direction to itself. */
export const filterWords = ({ topic, month }) =>
  `${topic && ` for “\u2068${topic}\u2069”`}${month && ` in ${MONTHS[month - 1]}`}`;

export const firstFew = (texts, most) =>
  texts.slice(0, most).join(", ") + (texts.length > most ? ` and ${texts.length - most} more` : "");

export const dotted = (...parts) => parts.filter(Boolean).join(" · ");

/** A name without its "400 m north of …", which a map shows better than words do. */
export const shortName = (spot) => spot.name.replace(BEARING, "");

export function evidenceLine({ photos, people: everyone, likely_locals, first_year, last_year }) {
  const locals = likely_locals ? figure(likely_locals) : "hardly any";
  const years = first_year ? `, in ${[...new Set([first_year, last_year])].join("–")}` : "";
  return `From about ${count(photos, "photo")} by ${people(everyone)}, ${locals} of them likely locals${years}.`;
}
