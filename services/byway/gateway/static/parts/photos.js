// A spot's best photos, each with the credit that its licence asks for.

import { OUTWARD, el, isWebAddress, named } from "../common/dom.js";
import { site } from "../state/state.js";
import { note, section } from "./sections.js";

const FLICKR = /^https?:\/\/([\w-]+\.)*((static)?flickr\.com|flic\.kr)\//i;
const FLICKR_NOTICE = "This product uses the Flickr API but is not endorsed or certified by SmugMug, Inc.";
const MOST_PHOTOS = 6;

export function photos(links) {
  const cards = el("ul", { id: "photos" }, links.slice(0, MOST_PHOTOS).map(card));
  const fromFlickr = links.some((link) => FLICKR.test(link.url) || FLICKR.test(link.thumbnail_url));
  const remark = site.simulated ? "Simulated photos have no pictures." : fromFlickr && FLICKR_NOTICE;
  return links.length && section("Best photos", cards, note(remark));
}

function card({ title, url, thumbnail_url: src, license, author }) {
  const onerror = ({ target }) => (target.hidden = true);
  const content = [
    isWebAddress(src) && el("img", { src, "data-key": src, alt: "", loading: "lazy", onerror }),
    el("span", { dir: "auto" }, title || "Untitled"),
    author && el("small", {}, "by ", named(author)),
    license && el("small", {}, license),
  ];
  const linked = isWebAddress(url) && !site.simulated;
  return el("li", {}, linked ? el("a", { href: url, ...OUTWARD }, content) : el("div", {}, content));
}
