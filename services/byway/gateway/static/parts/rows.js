// A spot as a row, in the list or in the panel.

import { el, named } from "../common/dom.js";
import { point, state } from "../state/state.js";
import { open } from "../state/view.js";

/** It shows the spot on the map while pointed at, and opens it with `fields` of the view. `mark` leads the name. */
export function spotRow(spot, { mark, kind, note, fields }) {
  const id = spot.spot_id;
  const [enter, leave] = [() => point(id), () => point()];
  const listeners = { onmouseenter: enter, onfocus: enter, onmouseleave: leave, onblur: leave };
  const states = [
    "row",
    id === state.pointed && "pointed",
    id === state.answers.place.value?.spot.spot_id && "chosen",
  ];
  const text = el(
    "span",
    {},
    el("strong", {}, named(spot.name)),
    kind && [" ", el("span", { class: "kind" }, kind)],
    el("small", {}, note),
  );
  const attributes = {
    class: states.filter(Boolean).join(" "),
    "data-key": id,
    onclick: () => open(spot, fields),
  };
  return el("li", {}, el("button", { ...attributes, ...listeners }, mark, text));
}
