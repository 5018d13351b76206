// Loads what the view asks for, and keeps the map, the list and the panel in step.

import { spotChart } from "./charts.js";
import { wireControls, wireDownloads } from "./controls.js";
import { credit } from "./credits.js";
import { byId, byKey, el, fill } from "./dom.js";
import { cellSizeAt, metresPerPixel, widen } from "./geometry.js";
import { latest } from "./latest.js";
import { PLACES, levelAt } from "./levels.js";
import { List, say, summarise } from "./list.js";
import { Live } from "./live.js";
import { CityMap } from "./map.js";
import { describe, heading, showMatch, spotsIn } from "./panel.js";
import { onChange, view } from "./view.js";

const MOST_SPOTS = 400;
const MOST_LANDMARKS = 100;
const FRAMED_SPOTS = 12;
const MARGIN_M = 300;

export function explore(answers, cities, site) {
  let spots = [];
  let distances = null; // of the levels; unknown until the city has been ranked
  let opened = ""; // the spot in the panel
  let described; // its id, since `opened` may be a name or an old id
  let pointed;
  const map = openMap(site.basemap, onPoint);
  const list = new List(onPoint);
  const loadTopics = wireControls(answers, cities);
  const live = answers.watch && new Live(answers, () => (distances ? loadView().then(loadSpot) : loadCity()));

  const filter = () => ({ topic: view.topic, exact: view.exact, month: view.month });
  const matchPanel = () => showMatch(spots.find((spot) => spot.spot_id === described));
  const inView = () => ({
    ...filter(),
    ...(map && distances && { bbox: map.box, level: levelAt(map.scale, distances) }),
  });

  function onPoint(spot) {
    if (spot === pointed) return;
    pointed = spot;
    map?.ring("pointed", spot?.spot_id === opened ? undefined : spot);
    list.flag("pointed", spot?.spot_id);
  }

  function show(listed, landmarks = []) {
    spots = listed;
    onPoint();
    list.show(spots);
    matchPanel();
    const drawn = [...spots, ...landmarks];
    map?.show(drawn);
    credit("list", drawn);
    fill(byId("chart"), view.chart && spotChart(drawn, onPoint));
  }

  function fail(error) {
    show([]);
    say(el("p", { class: "headline" }, error.message));
    live?.follow(view.city, inView());
  }

  /** The best places of the whole city. */
  async function best(signal, limit) {
    const answer = await answers.spots(view.city, { ...filter(), limit }, signal);
    signal.throwIfAborted();
    return answer.spots;
  }

  /** Frames as many of the best places as fit on a map that is near enough to show places. */
  async function frameBest(signal, levels) {
    const framed = [];
    for (const spot of map ? await best(signal, FRAMED_SPOTS) : [])
      if (levelAt(map.scaleToFit([...framed, spot], MARGIN_M), levels) === PLACES) framed.push(spot);
    if (framed.length) map.fit(framed, MARGIN_M);
  }
  const showPlaces = latest((signal) => frameBest(signal, distances), fail);

  const showAll = latest(async (signal) => {
    const all = await best(signal, MOST_SPOTS);
    if (all.length) map?.fit(all, MARGIN_M);
  }, fail);

  const loadCity = latest(async (signal) => {
    distances = null;
    const city = cities.find((each) => each.id === view.city);
    const placed = map?.jump(view.at);
    if (!placed && city) map?.fit([city], city.radius_m / 2);
    const { level_distances_m } = await answers.spots(view.city, { limit: 1 }, signal);
    // A question that cannot be answered is reported by the list itself.
    if (!placed) await frameBest(signal, level_distances_m).catch(() => signal.throwIfAborted());
    distances = level_distances_m;
    loadTopics();
    await loadView().then(loadSpot);
  }, fail);

  const loadList = latest(async (signal) => {
    const fields = inView();
    const ask = (sort, limit) => answers.spots(view.city, { ...fields, sort, limit }, signal);
    const answer = await ask(view.sort, MOST_SPOTS);
    // A crowded view keeps its famous sights too, or the map would be all of one colour.
    const busiest = answer.total > MOST_SPOTS ? (await ask("popularity", MOST_LANDMARKS)).spots : [];
    signal.throwIfAborted();
    const listed = new Set(answer.spots.map((spot) => spot.spot_id));
    show(
      answer.spots,
      busiest.filter((spot) => !listed.has(spot.spot_id)),
    );
    summarise(answer, { showAll, showPlaces });
    live?.follow(view.city, fields, answer.freshness);
  }, fail);

  const loadCells = latest(async (signal) => {
    const ask = (size_m) => answers.cells(view.city, { size_m, bbox: widen(map.box, 2 * size_m) }, signal);
    const shaded = view.cells !== "off";
    const sizes = new Set([cellSizeAt(2 * map.scale), shaded && cellSizeAt(map.scale)].filter(Boolean));
    const [coarse, fine = coarse] = await Promise.all([...sizes].map(ask));
    map.layers.cells(shaded ? fine.cells : [], fine.size_m);
    map.layers.footprint(coarse.cells, coarse.size_m / metresPerPixel(map.box[1], 0));
  });

  async function loadView() {
    byId("results").ariaBusy = true;
    await Promise.all([loadList(), map && loadCells()]);
    byId("results").ariaBusy = false;
  }

  function showPanel(content, detail) {
    const spot = detail?.spot;
    const [before, panel] = [opened, byId("panel")];
    const hadFocus = panel.contains(document.activeElement);
    opened = view.spot;
    fill(panel, content).hidden = !opened;
    described = spot?.spot_id;
    matchPanel();
    map?.ring("chosen", spot);
    credit("panel", detail ? spotsIn(detail) : []);
    if (opened === before) return;
    onPoint();
    list.flag("chosen", opened);
    panel.scrollTop = 0;
    if (opened) byKey(panel, "heading").focus();
    else if (hadFocus) list.focus(before);
    if (spot) map?.reveal(spot);
  }

  const loadSpot = latest(
    async (signal) => {
      if (!view.spot) return showPanel([]);
      const detail = await answers.spot(view.city, view.spot, signal);
      const onZoom = (spot) => map?.reveal(spot, true);
      showPanel(describe(detail, { onPoint, onZoom, simulated: site.simulated }), detail);
    },
    (error) => showPanel([heading("Cannot show this spot"), el("p", {}, error.message)]),
  );

  wireDownloads(
    answers,
    () => ({ ...inView(), sort: view.sort }),
    (error) => say(error.message),
  );
  onChange((changed) => {
    if (changed("city")) return loadCity();
    if (!distances) return;
    if (changed("at")) map?.jump(view.at);
    if (changed("topic", "exact", "month", "sort")) list.rewind();
    if (changed("topic", "exact", "month", "sort", "at", "cells", "chart")) loadView();
    if (changed("spot")) loadSpot();
  });
  loadCity();
}

function openMap(basemap, onPoint) {
  try {
    return new CityMap(basemap, onPoint);
  } catch {
    fill(
      byId("map"),
      el("p", {}, "This browser cannot draw the map, which needs WebGL. The list still works."),
    );
    byId("legend").hidden = true;
    return null;
  }
}
