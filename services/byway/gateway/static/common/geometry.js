// Scales and shapes on the map. A box is [west, south, east, north].

const METRES_PER_DEGREE = 111195;
const CELL_SIZES_M = [100, 200, 400, 800, 1600];
const LEAST_CELL_PX = 11;
// A spot that is zoomed to gets this radius on the screen, and is taken to have at least this one.
const CLOSE_PX = 100;
const LEAST_RADIUS_M = 150;

const squeeze = (lat) => Math.cos((lat * Math.PI) / 180);

export const metresPerPixel = (lat, zoom) => (360 * METRES_PER_DEGREE * squeeze(lat)) / (512 * 2 ** zoom);

/** The zoom that shows a spot with its surroundings. */
export const zoomFor = ({ lat, radius_m }) =>
  Math.log2((metresPerPixel(lat, 0) * CLOSE_PX) / Math.max(radius_m, LEAST_RADIUS_M));

export const cellSizeAt = (scale) =>
  CELL_SIZES_M.find((size) => size / scale >= LEAST_CELL_PX) ?? CELL_SIZES_M.at(-1);

/** [lon, lat], on the same side of the 180th meridian as `middleLon`. */
export const beside = ({ lat, lon }, middleLon) => [lon - 360 * Math.round((lon - middleLon) / 360), lat];

export function boxAround(places, marginM) {
  const lons = places.map((place) => beside(place, places[0].lon)[0]);
  const lats = places.map((place) => place.lat);
  return widen([Math.min(...lons), Math.min(...lats), Math.max(...lons), Math.max(...lats)], marginM);
}

export function widen([west, south, east, north], metres) {
  const up = metres / METRES_PER_DEGREE;
  const across = up / squeeze((south + north) / 2);
  return rounded([west - across, Math.max(south - up, -90), east + across, Math.min(north + up, 90)]);
}

export const rounded = (box) => box.map((degrees) => Number(degrees.toFixed(5)));

/** The box that two have in common, if any. */
export function overlapOf(one, other) {
  const turn = 360 * Math.round((one[0] - other[0]) / 360);
  const box = one.map((edge, n) => (n < 2 ? Math.max : Math.min)(edge, other[n] + (n % 2 ? 0 : turn)));
  return box[0] < box[2] && box[1] < box[3] ? box : null;
}

export const inBox = (box) => (place) => {
  if (!box) return true;
  const [lon, lat] = beside(place, (box[0] + box[2]) / 2);
  return lon >= box[0] && lat >= box[1] && lon <= box[2] && lat <= box[3];
};

export const dot = ({ lat, lon }, properties) => feature("Point", [lon, lat], properties);

export function square(middle, widthM, properties) {
  const [west, south, east, north] = boxAround([middle], widthM / 2);
  const ring = [
    [west, south],
    [east, south],
    [east, north],
    [west, north],
    [west, south],
  ];
  return feature("Polygon", [ring], properties);
}

export const feature = (type, coordinates, properties) => ({
  type: "Feature",
  geometry: { type, coordinates },
  properties,
});
