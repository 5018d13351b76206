// The ranked list, which is the same wherever the map looks.

import { byId, byKey, el, fill, watcher } from "../common/dom.js";
import { discStyle } from "../common/palette.js";
import { crowdOf, distance, dotted, kind, months, verdict } from "../common/words.js";
import { MOST_ROWS } from "../state/questions.js";
import { PAGE, listKey, listed, rowsShown, valueOf } from "../state/reading.js";
import { change, state } from "../state/state.js";
import { spotChart } from "./charts.js";
import { spotRow } from "./rows.js";
import { summary } from "./summary.js";

const [questionChanged, chartChanged] = [watcher(), watcher()];

export function wireList() {
  byId("more").onclick = () => {
    const next = listed()[rowsShown()];
    change({ unfolded: { list: listKey(), rows: rowsShown() + PAGE } });
    if (next) queueMicrotask(() => byKey(byId("list"), next.spot_id).focus());
  };
  byId("list").onkeydown = (event) => {
    const row = event.target.closest("li");
    const next = { ArrowDown: row.nextElementSibling, ArrowUp: row.previousElementSibling }[event.key];
    if (!next) return;
    event.preventDefault();
    next.firstChild.focus();
  };
}

export function drawList() {
  const list = valueOf("list");
  const charted = state.view.chart && listed().length;
  fill(byId("summary"), summary());
  if (chartChanged(charted && list, state.dark)) fill(byId("chart"), charted && spotChart(listed()));
  fill(byId("list"), listed().slice(0, rowsShown()).map(row));
  byId("more").hidden = !list || rowsShown() >= Math.min(list.total, MOST_ROWS);
  if (questionChanged(listKey(), state.view.chart)) byId("scroller").scrollTop = 0;
}

function row(spot, index) {
  const note = dotted(
    verdict(spot),
    crowdOf(spot),
    spot.distance_m >= 0 && `${distance(spot.distance_m)} away`,
    spot.best_months.length && `best in ${months(spot.best_months)}`,
  );
  const mark = el("span", { class: "disc", style: discStyle(spot) }, `${index + 1}`);
  return spotRow(spot, { mark, kind: kind(spot), note });
}
