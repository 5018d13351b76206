// Builds the page. People's text only ever becomes a text node or an attribute's value, never markup.

export const byId = (id) => document.getElementById(id);

/** An element. `on…` attributes are listeners, `style` is an object, and empty children are left out. */
export function el(tag, attributes = {}, ...children) {
  return fill(dress(document.createElement(tag), attributes), ...children);
}

export function svg(tag, attributes = {}, ...children) {
  return fill(dress(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), ...children);
}

/** Replaces the children. The keyboard's focus moves to the new element with the same `data-key`. */
export function fill(parent, ...children) {
  const key = parent.contains(document.activeElement) && document.activeElement.dataset.key;
  parent.replaceChildren(...children.flat(Infinity).filter(Boolean));
  if (key) byKey(parent, key)?.focus({ preventScroll: true });
  return parent;
}

export const byKey = (parent, key) => parent.querySelector(`[data-key="${CSS.escape(key)}"]`);

export const button = (text, onclick, attributes = {}) =>
  el("button", { type: "button", "data-key": text, onclick, ...attributes }, text);

/** The attributes of a link that leaves the page. */
export const OUTWARD = { target: "_blank", rel: "noopener noreferrer" };

export const isWebAddress = (text) => /^https?:\/\//i.test(text);

function dress(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else element.setAttribute(name, value);
  }
  return element;
}
