// Answers from the gateway. saved.js gives the same answers from a file.

import { query } from "../state/view.js";
import { failure } from "./failure.js";
import { askForToken, authorization } from "./token.js";

const PATIENCE_MS = 30000;
const WITHOUT_NAMES = ["cells", "ground"];
const lang = readersLanguage();

export const server = {
  ask: (call, city, fields, signal) => get(address(call, city, fields), (answer) => answer.json(), signal),
  file: (form, city, fields) => get(address(`spots.${form}`, city, fields), (answer) => answer.blob()),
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

function address(call, city, fields) {
  if (call === "cities") return "api/cities";
  const own = `spots/${encodeURIComponent(fields.spot)}`;
  const path = { spot: own, alternatives: `${own}/alternatives` }[call];
  const parameters = { ...fields, spot: !path && fields.spot, lang: !WITHOUT_NAMES.includes(call) && lang };
  return `api/cities/${encodeURIComponent(city)}/${path ?? call}?${query(parameters)}`;
}

async function get(url, read, unwanted) {
  const headers = authorization();
  const signal = AbortSignal.any([unwanted, AbortSignal.timeout(PATIENCE_MS)].filter(Boolean));
  const broken = () => Promise.reject(failure("Byway is out of reach.", "UNAVAILABLE", true));
  const answer = await fetch(url, { headers, signal }).catch(broken);
  if (answer.ok) return read(answer).catch(broken);
  if (answer.status === 401) {
    await askForToken(headers);
    return get(url, read, unwanted);
  }
  // A proxy's own error is not in Byway's form.
  const { error, status } = await answer.json().catch(broken);
  throw failure(error ?? "Byway is out of reach.", status, !error || answer.status >= 429);
}
