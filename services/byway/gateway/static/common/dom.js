// Builds the page. People's text only ever becomes a text node or an attribute's value, never markup.

const given = new WeakMap(); // each element's attributes

export const byId = (id) => document.getElementById(id);

export const byKey = (parent, key) => parent.querySelector(`[data-key="${CSS.escape(key)}"]`);

/** An element. `on…` attributes are listeners, `style` is an object, and empty children are left out. */
export const el = (tag, attributes, ...children) => make(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  make(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const button = (text, onclick, attributes = {}) =>
  el("button", { type: "button", "data-key": text, onclick, ...attributes }, text);

/** A name, which may run right to left without turning the words around it. */
export const named = (text) => el("bdi", {}, text);

/** A message of the server's, which marks commands with backticks. */
export const withCode = (text) => text.split("`").map((part, n) => (n % 2 ? el("code", {}, part) : part));

/** The attributes of a link that leaves the page. */
export const OUTWARD = { target: "_blank", rel: "noopener noreferrer" };

export const isWebAddress = (text) => /^https?:\/\//i.test(text);

/**
 * Makes the parent's children like these, changing only what differs, so a redraw breaks no tap or selection.
 * The keyboard's focus stays with its `data-key`.
 */
export function fill(parent, ...children) {
  const key = parent.contains(document.activeElement) && document.activeElement.dataset.key;
  patch(parent, nodes(children));
  if (key && document.activeElement.dataset.key !== key) byKey(parent, key)?.focus({ preventScroll: true });
  return parent;
}

/** Gives a function that says whether any of its arguments differs from the last call's. */
export function watcher() {
  let last;
  return (...now) => {
    const before = last;
    last = now;
    return !before || now.some((each, n) => each !== before[n]);
  };
}

const nodes = (children) =>
  children
    .flat(Infinity)
    .filter(Boolean)
    .map((child) => (child instanceof Node ? child : new Text(child)));

function make(element, attributes = {}, children) {
  dress(element, attributes);
  element.append(...nodes(children));
  return element;
}

function patch(parent, wanted) {
  for (const [n, node] of wanted.entries()) {
    const held = parent.childNodes[n];
    if (!held) parent.append(node);
    else if (held.nodeName !== node.nodeName || held.dataset?.key !== node.dataset?.key)
      held.replaceWith(node);
    else if (held instanceof Element) {
      dress(held, given.get(node));
      patch(held, [...node.childNodes]);
    } else if (held.data !== node.data) held.data = node.data;
  }
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

function dress(element, attributes) {
  const before = given.get(element) ?? {};
  given.set(element, attributes);
  for (const name of Object.keys({ ...before, ...attributes })) {
    const value = attributes[name];
    if (value === before[name]) continue;
    if (name.startsWith("on")) element[name] = value;
    else if (name === "style") Object.assign(element.style, { cssText: "" }, value);
    else if (value === undefined) element.removeAttribute(name);
    else element.setAttribute(name, value);
  }
}
