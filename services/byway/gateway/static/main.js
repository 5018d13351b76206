// Starts the page. Each change of the state asks what is now unknown, and draws every part from the state.

import { openMap } from "./map/map.js";
import { drawControls, wireControls } from "./parts/controls.js";
import { drawDownloads } from "./parts/downloads.js";
import { drawLegend } from "./parts/legend.js";
import { drawList, wireList } from "./parts/list.js";
import { drawPanel } from "./parts/panel.js";
import { drawStatus } from "./parts/status.js";
import { savedSource } from "./sources/saved.js";
import { server } from "./sources/server.js";
import { askAll, keepFresh } from "./state/asking.js";
import { followPosition } from "./state/position.js";
import { onChange, site, state } from "./state/state.js";
import { adjust } from "./state/view.js";

const source = site.saved ? savedSource(site.saved) : server;
const drawMap = openMap();

/** The address may give a city by its name, or give none. */
function identifyCity() {
  const asked = state.view.city.toLowerCase();
  const cities = state.answers.cities?.value?.cities ?? [];
  const city =
    cities.find(({ id }) => id === asked) ??
    cities.find(({ name }) => !asked || name.toLowerCase() === asked);
  if (city && city.id !== state.view.city) adjust({ city: city.id });
}

onChange(() => {
  identifyCity();
  followPosition();
  askAll(source);
  drawStatus();
  drawControls();
  drawList();
  drawDownloads(source);
  drawPanel();
  drawLegend();
  drawMap();
});
wireControls();
wireList();
adjust(site.saved && !location.hash ? { topic: site.saved.topic } : {});
if (!site.saved) keepFresh(source);
