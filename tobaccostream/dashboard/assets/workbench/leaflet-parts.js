// What this map adds to Leaflet: two kinds of layer, and a scale bar that goes down to centimetres.
import "../leaflet/leaflet.js";
import { element } from "./dom.js";

const L = window.leaflet;
export const TILE_PX = 256;

/** A layer of canvases, which `repaint` draws again in place, so that nothing flickers. */
export const Painted = L.GridLayer.extend({
  initialize(viewOf, paint, options) {
    Object.assign(this, { viewOf, paint, squares: new Map() });
    L.setOptions(this, { minZoom: -Infinity, updateWhenZooming: false, keepBuffer: 1, ...options });
    this.on("tileunload", ({ tile }) => this.squares.delete(tile));
  },
  createTile(coords) {
    const side = TILE_PX * Math.min(Math.ceil(devicePixelRatio), 2);
    const canvas = element("canvas", { width: side, height: side });
    this.squares.set(canvas, coords);
    this.paintOne(coords, canvas);
    return canvas;
  },
  paintOne(coords, canvas) {
    const pen = canvas.getContext("2d");
    pen.reset();
    pen.scale(canvas.width / TILE_PX, canvas.width / TILE_PX);
    this.paint(pen, this.viewOf(coords));
  },
  repaint() {
    this.squares.forEach((coords, canvas) => this.paintOne(coords, canvas));
  },
});

/** A layer of the server's pictures. They are slow to make, so they are asked for one at a time, and only while they
 * are on the map: else they would take all the browser's connections, and a correction would wait behind them. */
export const Fetched = L.GridLayer.extend({
  initialize(addressOf, options) {
    Object.assign(this, { addressOf, queue: Promise.resolve() });
    L.setOptions(this, { updateWhenIdle: true, updateWhenZooming: false, keepBuffer: 0, ...options });
  },
  createTile(coords, done) {
    const image = element("img", { alt: "" });
    this.queue = this.queue.then(async () => {
      if (!image.isConnected) return;
      image.src = this.addressOf(coords);
      await image.decode().then(() => done(null, image), (error) => done(error, image));
    });
    return image;
  },
});

export const ScaleBar = L.Control.Scale.extend({
  _updateMetric(mostMetres) {
    const cm = this._getRoundNum(100 * mostMetres);
    this._updateScale(this._mScale, cm < 100 ? `${cm} cm` : `${cm / 100} m`, cm / 100 / mostMetres);
  },
});
