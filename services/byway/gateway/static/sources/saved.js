// The server's answers, as snapshot.py recorded them. It ranks and matches nothing: it picks rows of a
// recorded list, or says that the file does not hold the answer.

import { inBox } from "../common/geometry.js";
import { failure } from "./failure.js";

const MOST_NAMES = 8;

const notHeld = (what, offers) =>
  Object.assign(failure(`This file does not hold ${what}.`, "NOT_HELD"), offers);
const own = (object, key) => (Object.hasOwn(object, key) ? object[key] : undefined);
const lower = (text) => text.trim().toLowerCase();

export function savedSource(saved) {
  const places = Object.values(saved.spots);
  const named = (text) => places.filter(({ name }) => lower(name).includes(lower(text))).slice(0, MOST_NAMES);

  /** A list's rows hold only what differs from their spots' own figures. */
  function recorded({ topic, exact, month }) {
    const months = Object.entries(saved.lists).find(([text]) => lower(text) === lower(topic ?? ""))?.[1];
    if (!months) throw notHeld(`a list for “${topic}”`, { spots: named(topic) });
    const list = !exact && own(months, month || 0);
    if (!list) throw notHeld("that list");
    return { ...list, rows: list.rows.map((row) => ({ ...saved.spots[row.spot_id], ...row })) };
  }

  function placeOf(text) {
    const same = places.filter(({ name }) => lower(name) === lower(text));
    const spot = own(saved.spots, text) ?? (same.length === 1 && same[0]);
    if (!spot) throw notHeld("that spot");
    return spot;
  }

  function part(call, { spot }) {
    const answer = own(saved.panels, spot)?.[call];
    if (!answer) throw notHeld("more about this spot");
    return answer;
  }

  const calls = {
    cities: () => ({ cities: [saved.city] }),
    topics: ({ prefix = "" }) => ({
      topics: Object.keys(saved.lists)
        .filter((text) => text && lower(text).startsWith(lower(prefix)))
        .map((text) => ({ text })),
      names: prefix ? named(prefix).map(({ name }) => name) : [],
      kinds: Object.keys(saved.kinds),
    }),

    spots({ kind, bbox, near, sort, limit, ...filter }) {
      if (near) throw notHeld("lists by distance");
      const { rows, orders, about } = recorded(filter);
      const [order, kinds] = [own(orders, sort || "gem"), kind && own(saved.kinds, kind)];
      if (!order || (kind && !kinds)) throw notHeld("that list");
      const inside = inBox(bbox && `${bbox}`.split(",").map(Number));
      const spots = order
        .map((row) => rows[row])
        .filter((spot) => inside(spot) && (!kind || kinds.includes(spot.kind)));
      return {
        ...about,
        spots: spots.slice(0, limit),
        total: spots.length,
        cut: about.total > order.length,
      };
    },

    spot({ spot: text, ...filter }) {
      const place = placeOf(text);
      if (!filter.topic && !filter.month) return { ...own(saved.panels, place.spot_id)?.spot, spot: place };
      const { rows, about } = recorded(filter);
      const spot = rows.find(({ spot_id }) => spot_id === place.spot_id);
      if (spot) return { spot };
      throw about.total > rows.length ? notHeld("its figures") : failure("Too few people.", "NOT_FOUND");
    },
    alternatives: (fields) => part("alternatives", fields),
    flows: (fields) => part("flows", fields),
    cells: ({ size_m, bbox }) => ({ size_m, cells: saved.cells[size_m].filter(inBox(bbox)) }),
    ground: () => saved.ground,
  };

  return {
    async ask(call, city, fields) {
      if (city && city !== saved.city.id) throw notHeld("that city");
      return calls[call](fields);
    },
  };
}
