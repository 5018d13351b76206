// Whether the map shows real places or, from far off, the coarsest areas of the tree.

export const PLACES = -1;
export const AREAS = 0;
// Places show once the parts of an area would lie this far apart.
const APART_PX = 9;

export const isArea = ({ level }) => level !== PLACES;

/** `scale` is the metres in a pixel, and `distances` the merging distance of each level of the tree. */
export const levelAt = (scale, distances) => (distances[AREAS + 1] / scale >= APART_PX ? PLACES : AREAS);
