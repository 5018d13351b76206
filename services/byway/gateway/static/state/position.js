// Where the reader is. It is not in the address, so a link to "Near me" is about whoever opens it.

import { change, state } from "./state.js";

const PATIENCE_MS = 20000;
// About 100 m, which is all that the server is told.
const coarse = (degrees) => Number(degrees.toFixed(3));

export function followPosition() {
  if (!state.view.near) state.position = null;
  if (!state.view.near || state.position) return;
  const asked = (state.position = {});
  const told = (position) => state.position === asked && change({ position });
  navigator.geolocation.getCurrentPosition(
    ({ coords }) => told({ value: { lat: coarse(coords.latitude), lon: coarse(coords.longitude) } }),
    () => told({ error: new Error("Your browser did not say where you are. Allow it to, and try again.") }),
    { timeout: PATIENCE_MS },
  );
}
