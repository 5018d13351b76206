// The chart of the list, and the panel's small charts.

import { el, svg } from "../common/dom.js";
import { colour, ramp, sizing } from "../common/palette.js";
import { signed, verdict } from "../common/words.js";
import { point } from "../state/state.js";
import { open } from "../state/view.js";

const [WIDTH, HEIGHT, MARGIN] = [340, 330, 22];

/**
 * Obscurity across and quality up. The vertical axis is stretched to fit, about ordinary quality.
 * Its corners bear no verdicts, since those also rest on the interval and the crowd.
 */
export function spotChart(spots) {
  const spread = Math.max(0.1, ...spots.map((spot) => Math.abs(spot.quality - 0.5)));
  const [midX, midY] = [(MARGIN + WIDTH) / 2, (HEIGHT - MARGIN) / 2];
  const radius = sizing(spots, 2.5, 10);
  const text = (words, x, y, anchor, more) => svg("text", { x, y, "text-anchor": anchor, ...more }, words);
  const half = (words, y) => text(words, MARGIN + 8, y, "start", { class: "half" });
  const dot = (spot) =>
    svg(
      "circle",
      {
        cx: midX + spot.obscurity * (WIDTH - midX - 10),
        cy: midY - ((spot.quality - 0.5) / spread) * (midY - 32),
        r: radius(spot),
        fill: colour(spot.obscurity),
        onclick: () => open(spot),
        onmouseenter: () => point(spot.spot_id),
        onmouseleave: () => point(),
      },
      svg("title", {}, `${spot.name} · ${verdict(spot)}`),
    );
  return svg(
    "svg",
    {
      viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
      role: "img",
      "aria-label": "The listed spots, by obscurity and quality",
    },
    svg("rect", { class: "ground", x: MARGIN, width: WIDTH - MARGIN, height: 2 * midY }),
    svg("rect", { class: "worthwhile", x: MARGIN, width: WIDTH - MARGIN, height: midY }),
    svg("path", { d: `M${midX} 0V${2 * midY}M${MARGIN} ${midY}H${WIDTH}` }),
    [half("Worth the trip", 17), half("Less to see", 2 * midY - 9)],
    [text("← More visitors", MARGIN, HEIGHT - 5, "start"), text("More locals →", WIDTH, HEIGHT - 5, "end")],
    text("Quality →", -midY, 13, "middle", { transform: "rotate(-90)" }),
    [...spots].sort((a, b) => radius(b) - radius(a)).map(dot),
  );
}

/**
 * Each column is { name, label, count, size, strong }, and as high as its size.
 * `inWords` spells a count, and one of 0 stands for too few to show.
 */
export function bars(columns, inWords) {
  const most = Math.max(...columns.map((column) => column.size));
  const told = ({ name, count }) => `${name}: ${count ? inWords(count) : "too few to show"}`;
  const bar = (column) =>
    el(
      "div",
      { title: told(column), class: column.strong ? "strong" : "" },
      el("i", { style: { height: `${(44 * column.size) / (most || 1)}px` } }),
      el("span", {}, column.label),
    );
  return el(
    "div",
    { class: "bars", role: "img", "aria-label": columns.map(told).join("; ") },
    columns.map(bar),
  );
}

/** The spot's obscurity and its interval, on the map's colours. */
export function gauge({ obscurity, obscurity_low: low, obscurity_high: high }) {
  const percent = (score) => `${50 * (score + 1)}%`;
  return el(
    "div",
    { class: "gauge" },
    el(
      "div",
      { class: "ramp", style: { background: ramp() } },
      el("i", { style: { left: percent(low), right: percent(-high) } }),
      el("b", { style: { left: percent(obscurity), background: colour(obscurity) } }),
    ),
    el(
      "div",
      { class: "ends" },
      el("span", {}, "Visitors"),
      el(
        "span",
        { title: "Obscurity, and its 90% interval" },
        `${signed(obscurity)} (${signed(low)} to ${signed(high)})`,
      ),
      el("span", {}, "Locals"),
    ),
  );
}
