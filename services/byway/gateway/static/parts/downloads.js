// Saves the list as a file.

import { button, byId, el, fill, withCode } from "../common/dom.js";
import { figure } from "../common/words.js";
import { MOST_ROWS } from "../state/questions.js";
import { listFields, listKey, valueOf } from "../state/reading.js";
import { change, state } from "../state/state.js";

const FORMS = { geojson: "GeoJSON", csv: "CSV", gpx: "GPX" };
const ERROR_SHOWN_MS = 8000;
const FILE_KEPT_MS = 60000;

export function drawDownloads(source) {
  const total = valueOf("list")?.total;
  const { list, error } = state.unsaved ?? {};
  fill(
    byId("downloads"),
    el("span", {}, total > MOST_ROWS ? `Save the first ${figure(MOST_ROWS)} as` : "Save this list as"),
    Object.entries(FORMS).map(([form, name]) => button(name, () => save(source, form), { class: "link" })),
    list === listKey() && el("p", { role: "alert" }, "Not saved. ", withCode(error.message)),
  ).hidden = !total || !source.file;
}

async function save(source, form) {
  const [list, { city }] = [listKey(), state.view];
  change({ unsaved: null });
  try {
    const file = await source.file(form, city, { ...listFields(), limit: MOST_ROWS });
    // Without the mark, a spreadsheet reads UTF-8 in its own code page.
    const href = URL.createObjectURL(new Blob([form === "csv" ? "\ufeff" : "", file], { type: file.type }));
    el("a", { href, download: `${city}-spots.${form}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), FILE_KEPT_MS);
  } catch (error) {
    const unsaved = { list, error };
    change({ unsaved });
    setTimeout(() => state.unsaved === unsaved && change({ unsaved: null }), ERROR_SHOWN_MS);
  }
}
