// The map itself, on Leaflet. Places are [x, y] in the result's own units, with y down; nothing here needs GPS or a GPU.
import { element } from "./dom.js";
import { linesOf } from "./finding.js";
import { Fetched, Painted, ScaleBar, TILE_PX } from "./leaflet-parts.js";
import { paintMosaic, paintSigns } from "./painting.js";

const L = window.leaflet;
const LEAF_PX = 400; // a plant's width at the deepest zoom
const SHOWN_PX = 60; // and when the map goes to it
const CHOSEN = { color: "#ff3df2", weight: 3, fill: false, interactive: false };

const toLeaflet = ([x, y]) => L.latLng(-y, x);
const fromLeaflet = ({ lat, lng }) => [lng, -lat];

export class FieldView {
  /** `shown` says which layers are on. At zoom 0 the whole field just fits. */
  constructor(container, store, shown, onClick) {
    Object.assign(this, { store, shown });
    const { frame, plant_width, field } = store.state;
    const extent = [0, 1].map((axis) => frame[1][axis] - frame[0][axis]);
    this.fit = Math.min(container.clientWidth / extent[0], container.clientHeight / extent[1]) || 1;
    this.plantWidth = plant_width || Math.max(...extent) / 100;
    const crs = { ...L.CRS.Simple, transformation: new L.Transformation(this.fit, 0, -this.fit, 0) };
    const zooms = { minZoom: -2, maxZoom: Math.max(this.levelFor(this.finest), 2) };
    this.map = L.map(container, { crs, attributionControl: false, fadeAnimation: false, ...zooms });
    this.map.setView(L.latLngBounds(frame.map(toLeaflet)).getCenter(), 0);
    this.map.on("click", ({ latlng, originalEvent }) => onClick(fromLeaflet(latlng), originalEvent));
    if (field.scale_from) new ScaleBar({ imperial: false }).addTo(this.map);

    this.pictures = L.layerGroup();
    const paint = (pen, view) => paintSigns(pen, view, store.state, shown);
    this.signs = new Painted((coords) => this.viewOf(coords), paint, { zIndex: 3 }).addTo(this.map);
    [this.names, this.chosen, this.sketch] = [0, 1, 2].map(() => L.layerGroup().addTo(this.map));
    this.ready = this.addMosaic().catch(() => {});
  }

  get zoom() {
    return this.fit * 2 ** this.map.getZoom();
  }

  get finest() {
    return LEAF_PX / this.plantWidth;
  }

  levelFor(zoom) {
    return Math.round(Math.log2(zoom / this.fit));
  }

  viewOf({ x, y, z }) {
    const zoom = this.fit * 2 ** z;
    return { x: (x * TILE_PX) / zoom, y: (y * TILE_PX) / zoom, zoom, size: TILE_PX };
  }

  async addMosaic() {
    const matrix = this.store.state.from_mosaic;
    if (!matrix) return;
    const image = await createImageBitmap(await (await this.store.ask("mosaic")).blob());
    const paint = (pen, view) => paintMosaic(pen, view, image, matrix);
    this.pictures.addLayer(new Painted((coords) => this.viewOf(coords), paint, { zIndex: 1 }));
  }

  /** Lay tiles from the footage over the mosaic, at the zooms that show more in them. Return why not, if it cannot. */
  async addDetail() {
    const { why_not, finest, coarsest } = await (await this.store.ask("detail")).json();
    if (why_not) return why_not;
    const minZoom = Math.ceil(Math.log2(1 / coarsest / this.fit));
    const maxNativeZoom = Math.max(Math.ceil(Math.log2(1 / finest / this.fit)), minZoom);
    const addressOf = (coords) => {
      const { x, y, zoom } = this.viewOf(coords);
      return this.store.url("tile", { x, y, pixel: 1 / zoom });
    };
    this.pictures.addLayer(new Fetched(addressOf, { zIndex: 2, className: "detail", minZoom, maxNativeZoom }));
  }

  repaint() {
    const { state } = this.store;
    this.map[this.shown.mosaic ? "addLayer" : "removeLayer"](this.pictures);
    this.signs.repaint();
    this.names.clearLayers();
    for (const { text, xy, layer } of state.labels.filter(({ layer }) => this.shown[layer])) {
      const icon = L.divIcon({ html: element("span", {}, text), className: `name ${layer}`, iconSize: [0, 0] });
      this.names.addLayer(L.marker(toLeaflet(xy), { icon, interactive: false, keyboard: false }));
    }
  }

  choose(thing) {
    this.chosen.clearLayers();
    if (!thing) return;
    const lines = linesOf(this.store.state, thing).map((line) => line.map(toLeaflet));
    this.chosen.addLayer(L.polyline(lines, { ...CHOSEN, weight: 2 }));
    if (!thing.xy) return;
    const radius = 0.9 * (thing.width ?? this.plantWidth / 3);
    this.chosen.addLayer(L.circle(toLeaflet(thing.xy), { ...CHOSEN, radius }));
  }

  goTo(thing) {
    const closest = this.levelFor(SHOWN_PX / this.plantWidth);
    const points = linesOf(this.store.state, thing).flat().map(toLeaflet);
    if (thing.xy) this.map.setView(toLeaflet(thing.xy), Math.max(closest, this.map.getZoom()), { animate: false });
    else if (points.length) this.map.fitBounds(points, { maxZoom: closest, animate: false });
  }

  reveal(xy) {
    if (!this.map.getBounds().contains(toLeaflet(xy))) this.map.panTo(toLeaflet(xy), { animate: false });
  }

  drawSketch(corners) {
    this.sketch.clearLayers();
    const points = corners.map(toLeaflet);
    this.sketch.addLayer(L.polygon(points, { ...CHOSEN, fill: true, dashArray: "6" }));
    points.forEach((point) => this.sketch.addLayer(L.circleMarker(point, { ...CHOSEN, radius: 4 })));
  }

  /** The middle of the screen and its zoom, which `restore` goes back to on a screen of any size. */
  get position() {
    return { xy: fromLeaflet(this.map.getCenter()), zoom: this.zoom };
  }

  restore({ xy, zoom }) {
    this.map.setView(toLeaflet(xy), this.levelFor(zoom), { animate: false });
  }
}
