// When to go: a spot's seasons, quiet times and trend.

import { el } from "../common/dom.js";
import { MONTHS, WEEKDAYS, clock, count, hours, months, people } from "../common/words.js";
import { bars } from "./charts.js";
import { note, section } from "./sections.js";

const MOST_YEARS = 24;
const HOURS_A_LABEL = 6;

export const times = (place) => [seasons(place), quiet(place), trend(place)];

function seasons({ spot, month_people, month_levels, busiest_months }) {
  if (!month_people.some(Boolean)) return null;
  // Without levels, the counts would show the months that the photos cover, and not the seasons.
  if (!month_levels.length) {
    const when = spot.best_months.length && `It took place in ${months(spot.best_months)}.`;
    return note(when || "The photos cover too short a time to tell its seasons.");
  }
  const [word, named] = spot.best_months.length ? ["Best", spot.best_months] : ["Busiest", busiest_months];
  const columns = MONTHS.map((name, n) => ({
    name,
    label: name[0],
    count: month_people[n],
    size: month_levels[n],
    strong: named.includes(n + 1),
  }));
  return section(
    named.length ? `${word} in ${months(named)}` : "How busy each month is",
    bars(columns, people),
  );
}

function quiet({ quieter_months, quieter_weekdays, quieter_hours, hour_days }) {
  const clauses = Object.entries({
    at: hours(quieter_hours),
    on: quieter_weekdays.map((day) => WEEKDAYS[day - 1]).join(", "),
    in: months(quieter_months),
  }).filter(([, named]) => named);
  const columns = hour_days.map((days, hour) => ({
    name: clock(hour),
    label: hour % HOURS_A_LABEL ? "" : `${hour}`,
    count: days,
    size: days,
    strong: quieter_hours.includes(hour),
  }));
  const chart = hour_days.filter(Boolean).length > 1 && bars(columns, (days) => count(days, "visit"));
  const told =
    clauses.length &&
    el("p", { id: "quiet" }, `Quietest ${clauses.map((each) => each.join(" ")).join("; ")}.`);
  return (told || chart) && section(told ? "Quiet times" : "How busy each hour is", told, chart);
}

function trend({ years, last_active_year }) {
  const active = note(last_active_year && `Still visited in ${last_active_year}.`);
  if (years.length < 2) return active;
  const last = years.at(-1).year;
  const length = Math.min(last - years[0].year + 1, MOST_YEARS);
  const columns = Array.from({ length }, (_, n) => {
    const year = last - length + 1 + n;
    const label = (last - year) % Math.ceil(length / 5) ? "" : `${year}`;
    const { people: count = 0, share: size = 0 } = years.find((each) => each.year === year) ?? {};
    return { name: year, label, count, size };
  });
  return section("Share of the city’s people, by year", bars(columns, people), active);
}
