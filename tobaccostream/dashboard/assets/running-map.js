// Draw the ground that a count has seen so far. Points come as flat lists: x, y, x, y.
const MARGIN_PX = 8;

export function drawMap(canvas, map) {
  const density = devicePixelRatio, style = getComputedStyle(canvas);
  const colour = (name) => style.getPropertyValue(`--${name}`);
  canvas.width = canvas.clientWidth * density;
  canvas.height = canvas.clientHeight * density;
  const room = [canvas.width, canvas.height].map((side) => side - 2 * MARGIN_PX * density);
  const scale = Math.min(room[0] / map.size[0], room[1] / map.size[1]), pixel = density / scale;
  const pen = canvas.getContext("2d");
  pen.setTransform(scale, 0, 0, scale, (canvas.width - map.size[0] * scale) / 2, (canvas.height - map.size[1] * scale) / 2);

  const shape = (rings) => new Path2D(rings.map((ring) => `M${ring.join(" ")}Z`).join(""));
  const dots = (points, radius, fill) => {
    pen.fillStyle = fill;
    for (let index = 0; index < points.length; index += 2) {
      pen.beginPath();
      pen.arc(points[index], points[index + 1], radius, 0, 2 * Math.PI);
      pen.fill();
    }
  };

  pen.fillStyle = colour("seen");
  for (const stretch of map.seen) pen.fill(shape(stretch), "evenodd");
  const radius = Math.max(map.plant_width / 3, pixel / 2);
  dots(map.plants, radius, colour("plant"));
  dots(map.gaps, Math.max(1.3 * radius, pixel), colour("gap"));
  pen.lineWidth = 2 * pixel;
  pen.fillStyle = pen.strokeStyle = colour("hole");
  for (const hole of map.holes) {
    pen.fill(shape(hole), "evenodd");
    pen.stroke(shape(hole));
  }
  pen.strokeStyle = style.color;
  if (map.camera.length) pen.stroke(shape([map.camera]));
}
