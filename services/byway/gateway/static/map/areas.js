// Groups places into areas, as the paper's tree does: by centroid linkage, over a distance that shrinks as
// the map zooms in. Each step joins whole groups of the step before, so zooming in only ever splits an area.

const JOINING_PX = 36;
const NEAREST_ZOOM = 16;
const ZOOM_STEP = 0.5;
const LEAST_PLACES = 3;
const RIM_PX = 9;
const RIM_POINTS = 16;

/** Lists of places that are too close together to tell apart at this zoom. */
export function areasAt(zoom, spots) {
  // By id, so that the list's order has no say.
  let groups = spots
    .toSorted((a, b) => a.spot_id.localeCompare(b.spot_id))
    .map((spot) => ({ ...maplibregl.MercatorCoordinate.fromLngLat([spot.lon, spot.lat]), spots: [spot] }));
  for (let step = NEAREST_ZOOM; step > zoom - ZOOM_STEP; step -= ZOOM_STEP)
    groups = joined(groups, JOINING_PX / (512 * 2 ** step));
  return groups.map((group) => group.spots).filter((members) => members.length >= LEAST_PLACES);
}

function joined(groups, reach) {
  const wider = [];
  for (const group of groups.toSorted((a, b) => b.spots.length - a.spots.length)) {
    let [nearest, least] = [null, reach ** 2];
    for (const other of wider) {
      const gap = (other.x - group.x) ** 2 + (other.y - group.y) ** 2;
      if (gap < least) [nearest, least] = [other, gap];
    }
    if (!nearest) wider.push({ ...group });
    else {
      nearest.spots = [...nearest.spots, ...group.spots];
      const share = group.spots.length / nearest.spots.length;
      for (const axis of ["x", "y"]) nearest[axis] += share * (group[axis] - nearest[axis]);
    }
  }
  return wider;
}

/** A rounded outline around these pixels, clockwise on the screen. */
export function rimAround(pixels) {
  return Array.from({ length: RIM_POINTS }, (_, n) => (2 * Math.PI * n) / RIM_POINTS).map((angle) => {
    const [across, down] = [Math.cos(angle), Math.sin(angle)];
    const outermost = pixels.reduce((a, b) => ((b.x - a.x) * across + (b.y - a.y) * down > 0 ? b : a));
    return { x: outermost.x + RIM_PX * across, y: outermost.y + RIM_PX * down };
  });
}

export const isWithin = (rim, { x, y }) =>
  rim.every((from, n) => {
    const to = rim[(n + 1) % rim.length];
    return (to.x - from.x) * (y - from.y) >= (to.y - from.y) * (x - from.x);
  });
