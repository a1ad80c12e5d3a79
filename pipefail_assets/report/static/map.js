// The map and the search. Users' text only ever reaches the page as text nodes.
(async () => {
  const byId = (id) => document.getElementById(id);
  const element = (tag, text, ...children) => {
    const made = document.createElement(tag);
    made.append(text, ...children);
    return made;
  };
  const button = (text, action) => Object.assign(element("button", text), { onclick: action });

  const packed = atob(byId("map-data").textContent);
  const bytes = new Uint8Array(packed.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = packed.charCodeAt(i);
  const unpacked = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const data = await new Response(unpacked).json();

  const summed = (steps) => {
    const places = Float64Array.from(steps);
    for (let i = 2; i < places.length; i++) places[i] += places[i - 2];
    return places.map((value) => value / data.stepsPerMetre);
  };
  const places = summed(data.places);
  const failures = summed(data.failures);
  const count = data.counts.length;
  const starts = new Int32Array(count + 1);
  data.counts.forEach((own, pipe) => (starts[pipe + 1] = starts[pipe] + 2 * own));
  const pointsOf = (pipe) =>
    Array.from({ length: data.counts[pipe] }, (_, n) => [
      places[starts[pipe] + 2 * n + 1],
      places[starts[pipe] + 2 * n],
    ]);

  const map = byId("map") && makeMap();

  function describe(pipe, others = []) {
    const text = ({ codes, texts }) => texts[codes[pipe]];
    const facts = data.facts.filter(([, values]) => text(values) !== undefined);
    const reasons = data.reasons
      .map((reason, n) => text(reason) && `${text(reason)} (risk \u00d7 ${text(data.effects[n])})`)
      .filter(Boolean);
    byId("pipe").replaceChildren(
      element("h3", `Pipe ${data.ids[pipe]}`),
      element("ol", "", ...reasons.map((reason) => element("li", reason))),
      element("dl", "", ...facts.flatMap(([name, v]) => [element("dt", name), element("dd", text(v))])),
      ...choices("Also here: ", others.filter((other) => other !== pipe), others),
    );
    if (map) map.mark([pipe]);
  }

  function choices(title, pipes, others) {
    const link = (pipe) => button(data.ids[pipe], () => (others ? describe(pipe, others) : go([pipe])));
    return pipes.length ? [element("p", title, ...pipes.slice(0, 12).map(link))] : [];
  }

  function go(pipes) {
    pipes.sort((a, b) => data.ranks[a] - data.ranks[b]);
    describe(pipes[0], pipes);
    if (map) map.show(pipes);
  }

  const say = (text, ...more) => byId("pipe").replaceChildren(element("p", text), ...more);
  const matching = (values, test) => values.flatMap((value, pipe) => (test(value) ? [pipe] : []));

  byId("search").onsubmit = (event) => {
    event.preventDefault();
    const typed = byId("pipe-id").value.trim();
    const wanted = typed.toLowerCase();
    let found = matching(data.ids, (id) => id === typed);
    if (!found.length) found = matching(data.ids, (id) => id.toLowerCase() === wanted);
    if (found.length) return go(found);
    const similar = wanted ? matching(data.ids, (id) => id.toLowerCase().includes(wanted)) : [];
    say(`No pipe here has the id "${typed}". ${byId("pipe").dataset.rest}`, ...choices("Like it: ", similar));
  };

  for (const link of document.querySelectorAll("[data-project]")) {
    link.onclick = () => go(matching(data.projects, (own) => own === Number(link.dataset.project)));
  }
  byId("pipe-id").disabled = false;

  function makeMap() {
    const boxes = new Float64Array(4 * count);
    for (let pipe = 0; pipe < count; pipe++) {
      let [west, south, east, north] = [Infinity, Infinity, -Infinity, -Infinity];
      for (let i = starts[pipe]; i < starts[pipe + 1]; i += 2) {
        west = Math.min(west, places[i]);
        east = Math.max(east, places[i]);
        south = Math.min(south, places[i + 1]);
        north = Math.max(north, places[i + 1]);
      }
      boxes[4 * pipe] = west;
      boxes[4 * pipe + 1] = south;
      boxes[4 * pipe + 2] = east;
      boxes[4 * pipe + 3] = north;
    }
    const ofBand = data.colours.map(() => []);
    data.bands.forEach((band, pipe) => ofBand[band].push(pipe));

    // A few stray coordinates must not shrink the network to a dot.
    const reach = (axis) => {
      const step = 2 * Math.ceil(places.length / 20000);
      const sample = places.filter((_, i) => i % step === axis).sort();
      const stray = Math.floor(sample.length / 1000);
      return [sample[stray] - 50, sample[sample.length - 1 - stray] + 50];
    };
    const [[west, east], [south, north]] = [reach(0), reach(1)];
    const whole = [[south, west], [north, east]];
    const view = L.map("map", { crs: L.CRS.Simple, minZoom: -14, maxZoom: 3, zoomSnap: 0.25, fadeAnimation: false });
    view.fitBounds(whole);
    view.attributionControl.setPrefix("Leaflet");
    L.control.scale({ metric: !data.isImperial, imperial: data.isImperial }).addTo(view);

    function tiles(draw) {
      const layer = L.gridLayer({ minZoom: -14, tileSize: 512, updateWhenZooming: false });
      layer.createTile = ({ x, y, z }) => {
        const tile = document.createElement("canvas");
        const sharpness = Math.min(devicePixelRatio, 2);
        tile.width = tile.height = 512 * sharpness;
        const pen = tile.getContext("2d");
        pen.scale(sharpness, sharpness);
        const scale = 2 ** z;
        const place = { scale, left: 512 * x, top: 512 * y };
        draw(pen, place, Math.min(Math.max(1.2 + (z + 4.5) * 0.3, 0.45), 2.6));
        return tile;
      };
      return layer;
    }

    function drawPipes(pen, { scale, left, top }, pipes, colour, width) {
      const [x0, x1] = [(left - 12) / scale, (left + 524) / scale];
      const [y1, y0] = [-(top - 12) / scale, -(top + 524) / scale];
      Object.assign(pen, { strokeStyle: colour, fillStyle: colour, lineWidth: width, lineCap: "round" });
      const isDrawn = new Uint8Array(540 * 540);
      for (const pipe of pipes) {
        const at = 4 * pipe;
        if (boxes[at] > x1 || boxes[at + 2] < x0 || boxes[at + 1] > y1 || boxes[at + 3] < y0) continue;
        const size = (boxes[at + 2] - boxes[at] + boxes[at + 3] - boxes[at + 1]) * scale;
        if (size < 2) {
          const [x, y] = [boxes[at] * scale - left, -boxes[at + 1] * scale - top];
          const pixel = ((y + 14) | 0) * 540 + ((x + 14) | 0);
          if (isDrawn[pixel]) continue;
          isDrawn[pixel] = 1;
          const side = data.counts[pipe] > 1 ? width : 1.5 * width;
          if (side < 3) {
            pen.fillRect(x - side / 2, y - side / 2, side, side);
          } else {
            pen.beginPath();
            pen.arc(x, y, side / 2, 0, 7);
            pen.fill();
          }
          continue;
        }
        pen.beginPath();
        for (let i = starts[pipe]; i < starts[pipe + 1]; i += 2) {
          pen.lineTo(places[i] * scale - left, -places[i + 1] * scale - top);
        }
        pen.stroke();
      }
    }

    const projects = tiles((pen, place, width) =>
      drawPipes(pen, place, data.planned, data.projectColour, 5.5 * width),
    );
    const pipes = tiles((pen, place, width) => {
      for (let band = ofBand.length - 1; band >= 0; band--) {
        drawPipes(pen, place, ofBand[band], data.colours[band], width * (2.4 - 0.3 * band));
      }
    });
    const crosses = tiles((pen, { scale, left, top }, width) => {
      const arm = Math.max(1.8 * width, 1.5);
      pen.lineWidth = Math.max(0.5 * width, 0.8);
      for (let i = 0; i < failures.length; i += 2) {
        const [x, y] = [failures[i] * scale - left, -failures[i + 1] * scale - top];
        if (x < -9 || x > 521 || y < -9 || y > 521) continue;
        pen.beginPath();
        for (const turn of [arm, -arm]) {
          pen.moveTo(x - arm, y - turn);
          pen.lineTo(x + arm, y + turn);
        }
        pen.stroke();
      }
    });
    [projects, pipes, crosses].forEach((layer, order) => layer.setZIndex(order + 1));
    pipes.addTo(view);
    for (const [id, layer] of [["show-projects", projects], ["show-failures", crosses]]) {
      byId(id).onchange = () => (byId(id).checked ? layer.addTo(view) : layer.remove());
      byId(id).onchange();
    }
    byId("show-all").onclick = () => view.fitBounds(whole);
    matchMedia("print").onchange = () => view.invalidateSize();

    view.on("click", ({ latlng }) => {
      const [spot, within] = [L.point(latlng.lng, latlng.lat), 10 / 2 ** view.getZoom()];
      const near = [];
      for (let pipe = 0; pipe < data.ids.length; pipe++) {
        const [w, s, e, n] = boxes.subarray(4 * pipe, 4 * pipe + 4);
        if (spot.x < w - within || spot.x > e + within || spot.y < s - within || spot.y > n + within) continue;
        const points = pointsOf(pipe).map(([y, x]) => L.point(x, y));
        const apart = Math.min(
          ...points.map((p, i) => L.LineUtil.pointToSegmentDistance(spot, p, points[i + 1] ?? p)),
        );
        if (apart <= within) near.push({ pipe, apart });
      }
      near.sort((a, b) => a.apart - b.apart || data.ranks[a.pipe] - data.ranks[b.pipe]);
      if (near.length) describe(near[0].pipe, near.map(({ pipe }) => pipe));
      else say(`No pipe is described here. ${byId("pipe").dataset.rest}`);
    });

    const marks = L.layerGroup().addTo(view);
    const ring = { color: "#000", weight: 2, fill: false, interactive: false, radius: 11 };
    const mark = (chosen) => {
      marks.clearLayers();
      for (const points of chosen.map(pointsOf).filter((own) => own.length)) {
        const shape = points.length > 1
          ? L.polyline(points, { ...ring, weight: 14, opacity: 0.3 })
          : L.circleMarker(points[0], ring);
        shape.addTo(marks);
      }
    };
    const show = (chosen) => {
      const points = chosen.flatMap(pointsOf);
      if (points.length) view.fitBounds(points, { maxZoom: -1, animate: false, padding: [40, 40] });
      mark(chosen);
    };
    return { mark, show };
  }
})();
