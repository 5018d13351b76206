// Starts the page, on the gateway's answers or on those saved with it.

import { byId } from "./dom.js";
import { explore } from "./explorer.js";
import { say } from "./list.js";
import { savedAnswers } from "./saved.js";
import { server } from "./server.js";
import { adjust, view } from "./view.js";

async function start(site) {
  const { saved } = site;
  const answers = saved ? savedAnswers(saved) : server;
  byId("simulated").hidden = !site.simulated;
  document.body.classList.toggle("saved", Boolean(saved));
  if (saved) byId("live").textContent = `Saved ${saved.updated_at.slice(0, 10)}`;

  const cities = await answers.cities();
  if (!cities.length)
    throw new Error("No city is tracked yet. Run `byway import FILE` or `byway cities add NAME`, then reload.");
  const asked = view.city.toLowerCase();
  const city =
    saved?.city ?? cities.find(({ id, name }) => !asked || asked === id || asked === name.toLowerCase());
  adjust({ city: city?.id ?? view.city, topic: location.hash ? view.topic : saved?.topic });
  explore(answers, cities, site);
}

start(JSON.parse(byId("site").textContent)).catch((error) => say(error.message));
