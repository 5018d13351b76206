// The map: draws the state, and turns pointing and tapping into changes of it.

import { byId, el, fill, watcher } from "../common/dom.js";
import { everySpot, mapped, valueOf } from "../state/reading.js";
import { change, point, state } from "../state/state.js";
import { go, open } from "../state/view.js";
import { Camera } from "./camera.js";
import { arrange, under } from "./crowding.js";
import { label, ring } from "./labels.js";
import { Layers } from "./layers.js";
import { plainStyle } from "./style.js";

const OPTIONS = { minZoom: 3, maxZoom: 18, dragRotate: false, touchPitch: false, maxPitch: 0 };

/** Gives the function that draws it. */
export function openMap() {
  let map;
  try {
    map = new maplibregl.Map({
      container: "map",
      style: plainStyle(),
      attributionControl: { compact: false },
      ...OPTIONS,
    });
  } catch {
    fill(
      byId("map"),
      el("p", {}, "This browser cannot draw the map, which needs WebGL. The list still works."),
    );
    return () => {};
  }
  map.touchZoomRotate.disableRotation();
  map.keyboard.disableRotation();
  map.addControl(new maplibregl.NavigationControl({ showCompass: false }), "top-left");
  map.addControl(new maplibregl.ScaleControl(), "bottom-left");

  const [camera, layers] = [new Camera(map), new Layers(map)];
  const [sceneChanged, pointedChanged] = [watcher(), watcher()];
  let [scene, markers, pointer] = [{ discs: [], areas: [] }, [], null];

  map.on("mouseout", () => point());
  map.on("mousemove", (event) => {
    const { spot, area } = under(scene, event.point);
    map.getCanvas().style.cursor = spot || area ? "pointer" : "";
    point(spot?.spot_id);
  });
  map.on("click", (event) => {
    const { spot, area } = under(scene, event.point);
    if (area) change({ goal: { spots: area.spots, how: "split" } });
    else if (spot) open(spot);
    else go({ spot: "" });
  });

  return () => {
    camera.follow();
    layers.draw();
    const answers = ["list", "inView", "landmarks", "place"].map(valueOf);
    if (sceneChanged(...answers, state.camera, state.dark, state.position, state.view.spot)) {
      scene = arrange(map, mapped());
      layers.scene(scene);
      for (const marker of markers) marker.remove();
      markers = label(map, scene);
    }
    const isOpen = state.pointed === valueOf("place")?.spot.spot_id;
    const pointed = state.pointed && !isOpen && everySpot().find(({ spot_id }) => spot_id === state.pointed);
    if (pointedChanged(pointed && JSON.stringify(pointed))) {
      pointer?.remove();
      pointer = pointed ? ring(map, pointed, "pointed") : null;
    }
  };
}
