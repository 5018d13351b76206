// The building blocks of the panel.

import { el } from "../common/dom.js";

export const section = (title, ...content) =>
  el("section", { "data-key": title }, el("h3", {}, title), content);

export const note = (text) => text && el("p", { class: "note" }, text);
