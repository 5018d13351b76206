// Answers from the gateway. saved.js has the same calls, for a map in one file.

import { byId } from "./dom.js";
import { isArea } from "./levels.js";
import { query } from "./view.js";

const TOKEN = "byway-token";
const RETRY_MS = [1000, 2000, 5000, 15000];
// The verdicts of places that are worth avoiding at times. snapshot.py has the same.
const CROWDED = ["famous sight", "tourist stop", "mixed crowd"];
const lang = readersLanguage();
let unlocking = null;

export const server = {
  cities: async () => (await json("api/cities")).cities,
  spots: (city, fields, signal) => json(address(city, "spots", { ...fields, lang }), signal),
  cells: (city, fields, signal) => json(address(city, "cells", fields), signal),
  topics: async (city, fields, signal) => (await json(address(city, "topics", fields), signal)).topics,
  file: async (city, form, fields) => (await get(address(city, `spots.${form}`, { ...fields, lang }))).blob(),

  async spot(city, id, signal) {
    const path = `spots/${encodeURIComponent(id)}`;
    const detail = await json(address(city, path, { lang }), signal);
    if (isArea(detail.spot) || !CROWDED.includes(detail.spot.quadrant)) return detail;
    return { ...(await json(address(city, `${path}/alternatives`, { limit: 5, lang }), signal)), ...detail };
  },

  /** Calls `onNews` with each message about a list, and `onLost` at each break, until `signal` aborts. */
  async watch(city, fields, signal, onNews, onLost) {
    for (let failures = 0; !signal.aborted; failures++) {
      try {
        const response = await get(address(city, "events", { ...fields, lang, snapshot: "false" }), signal);
        for await (const news of messages(response)) {
          failures = 0;
          onNews(news);
        }
      } catch {
        // Whatever broke the stream, the cure is to open it again.
      }
      if (!signal.aborted) onLost();
      await new Promise((done) => setTimeout(done, RETRY_MS[failures] ?? RETRY_MS.at(-1)));
    }
  },
};

/** The browser's language and its script, such as "zh-Hant" for "zh-TW". Names go by those, not by country. */
function readersLanguage() {
  try {
    // Some systems add a variant of their own, as in "en-US@posix".
    const { language, script } = new Intl.Locale(navigator.language.split("@")[0]).maximize();
    return script ? `${language}-${script}` : language;
  } catch {
    return "";
  }
}

const address = (city, path, fields) => `api/cities/${encodeURIComponent(city)}/${path}?${query(fields)}`;

const json = async (url, signal) => (await get(url, signal)).json();

async function get(url, signal) {
  const token = sessionStorage.getItem(TOKEN);
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(url, { headers, signal }).catch(() => {
    throw new Error("Byway is out of reach. Check that it still runs.");
  });
  if (response.ok) return response;
  if (response.status === 401) {
    await (unlocking ??= askForToken(Boolean(token)).finally(() => (unlocking = null)));
    return get(url, signal);
  }
  const failure = await response
    .json()
    .catch(() => ({ error: `Byway answered with status ${response.status}.` }));
  throw new Error(failure.error);
}

async function askForToken(refused) {
  if (refused) byId("unlock-hint").textContent = "That token is unknown. Check it, and try again.";
  byId("token").value = "";
  byId("unlock").showModal();
  await new Promise((done) => byId("unlock").addEventListener("close", done, { once: true }));
  sessionStorage.setItem(TOKEN, byId("token").checkValidity() ? byId("token").value.trim() : "");
}

// EventSource cannot send a token, so the stream is read here.
async function* messages(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    const blocks = (rest + part.value).split("\n\n");
    rest = blocks.pop();
    for (const block of blocks) {
      const [name, data] = block.split("\ndata: ");
      if (name === "event: spots") yield JSON.parse(data);
    }
  }
}
