// Answers from the data in a self-contained map, which snapshot.py writes. See server.js for the calls.

import { inBox } from "./geometry.js";
import { PLACES } from "./levels.js";
import { crowd } from "./palette.js";

const NO_LIST = { spots: [], matched_terms: [], evidence: { people: 0 } };
const ORDERS = { obscurity: (spot) => spot.obscurity, quality: (spot) => spot.quality, popularity: crowd };

const fold = (text) =>
  text
    .normalize("NFKD")
    .replace(/[\p{M}\s]/gu, "")
    .toLowerCase()
    .replace(/s$/, "");

export function savedAnswers(saved) {
  const whole = (brief) => ({ ...saved.spots[brief.spot_id], ...brief });
  const list = (level, month, topic) => saved.lists[`${level}/${month || 0}/${topic}`] ?? NO_LIST;

  /** The saved topic that has this name or matched this word. */
  function topicFor(text) {
    const same = (other) => fold(other) === fold(text);
    const matched = (topic) => list(PLACES, 0, topic).matched_terms.some((term) => same(term.text));
    return saved.topics.find(same) ?? saved.topics.find(matched);
  }

  return {
    cities: async () => [saved.city],
    topics: async () => saved.topics.map((text) => ({ text })),
    cells: async (_, { size_m, bbox }) => ({ size_m, cells: saved.cells[size_m].filter(inBox(bbox)) }),

    async spots(_, { topic, month, sort, bbox, limit, level = PLACES }) {
      const known = topic ? topicFor(topic) : "";
      const found = known === undefined ? NO_LIST : list(level, month, known);
      const spots = found.spots.map(whole).filter(inBox(bbox));
      if (Object.hasOwn(ORDERS, sort)) spots.sort((a, b) => ORDERS[sort](b) - ORDERS[sort](a));
      return {
        ...found,
        level,
        spots: spots.slice(0, limit),
        total: spots.length,
        suggestions: topic && !found.spots.length ? saved.topics.filter((each) => each !== known) : [],
        unsaved: known === undefined,
        level_distances_m: saved.level_distances_m,
      };
    },

    async spot(_, id) {
      if (!Object.hasOwn(saved.details, id)) throw new Error("This file does not hold that spot.");
      const detail = saved.details[id];
      return {
        ...detail,
        spot: saved.spots[id],
        parent: saved.spots[detail.parent],
        children: detail.children.map((child) => saved.spots[child]),
      };
    },
  };
}
