// Feeds recorded learners to the Bokeh chart. Users' text only ever becomes textContent.
const iterlearn = (() => {
  const data = JSON.parse(document.getElementById("learners").textContent);
  const arrays = {};
  for (const [name, {kind, size, bytes}] of Object.entries(data.arrays)) {
    const text = atob(bytes), raw = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) raw[i] = text.charCodeAt(i);
    const Typed = window[`${kind}Array`], values = new Typed(raw.buffer);
    arrays[name] = values.length === size ? values : new Typed(size).fill(values[0]);
  }
  const count = data.shown.length, cells = count * data.generations.length;
  const placeOf = new Map(data.shown.map((seat, place) => [seat, place]));
  const starts = new Uint32Array(cells + 1);
  arrays.teachers.forEach((n, cell) => { starts[cell + 1] = starts[cell] + Math.min(n, data.listed); });
  let frame = 0, inspected = count === 1 ? 0 : null, held = false, timer = null;

  const row = (name, cell) => {
    const width = arrays[name].length / cells;
    return Array.from(arrays[name].subarray(cell * width, (cell + 1) * width));
  };
  const short = (x) => Number(x.toPrecision(4));

  function belief(values, which) {
    if (data.belief === "listed") {
      return values.map((p, i) => `${data.grammars[which ? which[i] : i]}: ${p.toFixed(2)}`).join("\n");
    }
    if (data.grammars.length) return `chance of a 1, by bit: ${values.map((p) => p.toFixed(2)).join(" ")}`;
    const half = values.length / 2;
    return values.slice(0, half).map((m, i) => `${short(m)} ± ${short(Math.sqrt(values[half + i]))}`).join("\n");
  }

  function describe(place) {
    const cell = frame * count + place, type = data.types[arrays.type?.[cell] ?? 0];
    const born = data.generations[frame] - (arrays.age?.[cell] ?? 0);
    const which = arrays.which && row("which", cell), scale = data.grammars.length ? 100 : 1;
    const teachers = [];
    for (let i = starts[cell]; i < starts[cell + 1]; i++) {
      teachers.push(`seat ${data.labels[arrays.teacher[i]]}, generation ${born - arrays.back[i]}: ${arrays.items[i]} items`);
    }
    if (arrays.teachers[cell] > teachers.length) teachers.push(`and ${arrays.teachers[cell] - teachers.length} more`);
    return {
      seat: data.labels[data.shown[place]],
      generation: born,
      type: type.name,
      grammar: arrays.grammar ? data.held[arrays.grammar[cell]] : row("value", cell).map(short).join(", "),
      ...(data.meanings.length && {signals: data.held[arrays.grammar[cell]].split(" ").pop().split("-").map((signal, i) => `${data.meanings[i]} → ${signal}`).join("\n")}),
      ...(arrays.rate && {rate: arrays.rate[cell] / 1000}),
      prior: belief(which ? which.map((g) => type.prior[g]) : type.prior, which),
      posterior: belief(row("posterior", cell).map((p) => p / scale), which),
      teachers: teachers.join("\n") || (born ? "not recorded" : "none: a founder"),
    };
  }

  // A shaft and its head as one line, stopping at the edge of each dot.
  function arrow({x, y}, from, to, lines) {
    if (from === undefined || from === to) return;
    const length = Math.hypot(x[to] - x[from], y[to] - y[from]), r = data.radius;
    const dx = (x[to] - x[from]) / length, dy = (y[to] - y[from]) / length;
    const tipX = x[to] - r * dx, tipY = y[to] - r * dy, back = 0.014, side = 0.006;
    lines.xs.push([x[from] + r * dx, tipX, tipX - back * dx - side * dy, tipX - back * dx + side * dy, tipX]);
    lines.ys.push([y[from] + r * dy, tipY, tipY - back * dy + side * dx, tipY - back * dy - side * dx, tipY]);
  }

  function annotate({seats, arrows, ring}) {
    const lines = {xs: [], ys: []}, table = document.getElementById("inspector");
    for (const place of inspected === null ? data.pupils.map((seat) => placeOf.get(seat)) : [inspected]) {
      const cell = frame * count + place;
      const end = inspected === null ? Math.min(starts[cell] + 1, starts[cell + 1]) : starts[cell + 1];
      for (let i = starts[cell]; i < end; i++) arrow(seats.data, placeOf.get(arrays.teacher[i]), place, lines);
    }
    arrows.data = lines;
    ring.data = inspected === null ? {x: [], y: []} : {x: [seats.data.x[inspected]], y: [seats.data.y[inspected]]};
    table.replaceChildren();
    for (const [name, value] of Object.entries(inspected === null ? {} : describe(inspected))) {
      const line = table.insertRow();
      line.appendChild(document.createElement("th")).textContent = name;
      line.insertCell().textContent = value;
    }
  }

  return {
    show(parts) {
      const found = data.generations.findIndex((t) => t >= parts.slider.value);
      const before = data.networks[frame];
      frame = found < 0 ? data.generations.length - 1 : found;
      if (data.networks[frame] !== before) parts.ties.data = data.ties[data.networks[frame]];
      parts.seats.data = {...parts.seats.data, shade: arrays.shade.slice(frame * count, (frame + 1) * count)};
      annotate(parts);
    },
    point(parts, event, clicked) {
      if (held && !clicked) return;
      const {x, y} = parts.seats.data;
      let nearest = count === 1 ? 0 : null, least = 1.3 * data.radius;
      for (let i = 0; i < count; i++) {
        const distance = Math.hypot(x[i] - event.x, y[i] - event.y);
        if (distance < least) [nearest, least] = [i, distance];
      }
      held = clicked && nearest !== null;
      if (nearest !== inspected || clicked) {
        inspected = nearest;
        annotate(parts);
      }
    },
    play({slider, play}) {
      const stop = () => { clearInterval(timer); timer = null; play.label = "Play"; };
      if (timer) return stop();
      if (slider.value >= slider.end) slider.value = 0;
      play.label = "Pause";
      timer = setInterval(() => {
        slider.value = data.generations[Math.min(frame + 1, data.generations.length - 1)];
        if (slider.value >= slider.end) stop();
      }, 200);
    },
  };
})();
