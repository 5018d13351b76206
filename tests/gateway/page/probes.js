// Runs before the page, and lets a test read what is on the screen.

const all = (selector) => [...document.querySelectorAll(selector)];
const text = (selector, within = document) => within.querySelector(selector)?.textContent ?? null;
const isSeen = (element) => element.checkVisibility({ visibilityProperty: true });

// The page keeps its map to itself.
let library;
Object.defineProperty(window, "maplibregl", {
  get: () => library,
  set(given) {
    library = { ...given };
    library.Map = class extends given.Map {
      constructor(options) {
        // Fewer pixels, since they are drawn in software.
        super({ ...options, pixelRatio: 0.25 });
        window.probes.map = this;
      }
    };
  },
});

function pin(element) {
  const [own, map] = [element, document.getElementById("map")].map((each) => each.getBoundingClientRect());
  const beneath = (control) => {
    const { left, right, top, bottom } = control.getBoundingClientRect();
    return own.left + 1 < right && left < own.right - 1 && own.top + 1 < bottom && top < own.bottom - 1;
  };
  return {
    id: element.dataset.spot,
    rank: Number(element.textContent),
    // From the middle of the map.
    x: (own.left + own.right - map.left - map.right) / 2,
    y: (own.top + own.bottom - map.top - map.bottom) / 2,
    covered: all(".maplibregl-ctrl, #panel").filter(isSeen).some(beneath),
    inside: own.left >= map.left && own.right <= map.right && own.top >= map.top && own.bottom <= map.bottom,
  };
}

function contrast(element) {
  const parts = (colour) => colour.match(/[\d.]+/g).map(Number);
  const linear = (part) => (part <= 10.31 ? part / 3294.6 : ((part / 255 + 0.055) / 1.055) ** 2.4);
  const light = ([red, green, blue]) =>
    0.2126 * linear(red) + 0.7152 * linear(green) + 0.0722 * linear(blue) + 0.05;
  let ground = element;
  while (parts(getComputedStyle(ground).backgroundColor)[3] === 0) ground = ground.parentElement;
  const style = getComputedStyle(element);
  const ink = element instanceof SVGElement ? style.fill : style.color;
  const ratio = light(parts(ink)) / light(parts(getComputedStyle(ground).backgroundColor));
  return Math.max(ratio, 1 / ratio);
}

window.probes = {
  shown: () => ({
    controls: Object.fromEntries(
      ["city", "topic", "month", "kind", "sort"].map((id) => [id, document.getElementById(id).value]),
    ),
    headline: text("#summary .headline span"),
    rows: all("#list button").map((row) => ({
      id: row.dataset.key,
      rank: Number(text(".disc", row)),
      name: text("strong", row),
      note: text("small", row),
    })),
    camera: window.probes.map && [
      ...window.probes.map.getCenter().toArray().reverse(),
      window.probes.map.getZoom(),
    ],
    pins: all(".pin").map(pin),
    names: all(".name").map((name) => name.textContent),
    ring: text(".ring.chosen"),
    panel: !document.getElementById("panel").hidden && {
      name: text("#panel h2"),
      verdict: text("#verdict"),
      figures: text("#figures"),
      reason: text("#reason"),
      directions: all("#panel a").find((link) => link.textContent === "Directions")?.href,
      text: text("#panel"),
    },
  }),

  features: (source) => window.probes.map.getSource(`byway-${source}`)?.serialize().data.features ?? [],

  /** Each visible text, with its contrast. */
  contrasts: () =>
    all("body *")
      .filter((each) => isSeen(each) && [...each.childNodes].some((node) => node.data?.trim()))
      .concat(all("select, input").filter(isSeen))
      .map((each) => [each.textContent.slice(0, 30), contrast(each)]),

  /** Each visible control, with its lesser side. */
  targets: () =>
    all("button, a, select, input")
      .filter(isSeen)
      .map((each) => [each.id || each.textContent, Math.min(each.offsetWidth, each.offsetHeight)]),
};
