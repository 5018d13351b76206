// The access token, which the tab keeps until it closes.

import { byId } from "../common/dom.js";

const KEY = "byway-token";
let asking = null;

export function authorization() {
  const token = sessionStorage.getItem(KEY);
  return token ? { Authorization: `Bearer ${token}` } : {};
}

/** Ends once there is another token to try than the one in the `refused` headers. */
export async function askForToken(refused) {
  if (refused.Authorization !== authorization().Authorization) return;
  await (asking ??= showDialog(refused.Authorization).finally(() => (asking = null)));
}

async function showDialog(again) {
  if (again) byId("unlock-hint").textContent = "That token is unknown. Check it, and try again.";
  byId("token").value = "";
  byId("unlock").showModal();
  await new Promise((done) => byId("unlock").addEventListener("close", done, { once: true }));
  sessionStorage.setItem(KEY, byId("token").checkValidity() ? byId("token").value.trim() : "");
}
