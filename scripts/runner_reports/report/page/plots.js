// The plots of results. plots.py chose them; each shows one slice of the points.

const MOST_MARKERS = 60;

const valuesAlong = (points, axis) => distinct(points.map((point) => point.place[axis])).sort((a, b) => a - b);

const alongLabel = (data, plot, point) =>
  [plot.along, ...plot.companions].map((axis) => labelOf(data, point, axis)).join(", ");
const alongName = (data, plot) => [plot.along, ...plot.companions].map((axis) => data.axes[axis].name).join(", ");
const alongLabels = (data, plot, points) =>
  new Map(points.map((point) => [point.place[plot.along], alongLabel(data, plot, point)]));

// Most metrics are worked out from the time, so a doubtful time shows in the plot of every measure.
const looksDoubtful = (measure, point) => Boolean(point && (point.doubtful || measure.isDoubtful?.(point)));
const plotLabel = (measure, point) => marked(measure.show(measure.of(point)), looksDoubtful(measure, point));

function pointHover(data, point, measure) {
  const interval = intervalOf(point);
  const time = figureOf(data.measures[0], point) + (interval === null ? "" : ` ${plusMinus(interval)}`);
  const value = measure.isMedian ? "" : `${measure.name}: ${plotLabel(measure, point)}`;
  const doubt = looksDoubtful(measure, point) && "doubtful";
  return hoverText(describe(data, point), value, data.predicted ? `${time}, predicted` : time, doubt);
}

function errorBars(points, measure, size, colour) {
  const side = (bound) =>
    points.map((point) => (point?.[bound] == null ? 0 : Math.abs(point[bound] - point.median_us) / size));
  const visible = Boolean(measure.isMedian) && points.some((point) => point?.ci_low_us != null);
  return {visible, array: side("ci_high_us"), arrayminus: side("ci_low_us"), color: colour, thickness: 1.2, width: 3};
}

// A value keeps its colour from slice to slice.
function seriesOf(data, plot, points) {
  if (plot.across === null) return [{name: "", colour: COLOURS[0], points}];
  return valuesAlong(points, plot.across).map((value) => ({
    name: plain(data.axes[plot.across].labels[value]),
    colour: COLOURS[value % COLOURS.length],
    points: points.filter((point) => point.place[plot.across] === value),
  }));
}

function legendOf(data, plot) {
  if (plot.across === null) return {};
  const title = {text: plain(data.axes[plot.across].name), font: {size: 12, color: QUIET}, side: "left"};
  return {showlegend: true, legend: {orientation: "h", x: 0, y: 1.01, yanchor: "bottom", tracegroupgap: 0, title}};
}

// Whether several points show the same value from the same measurement.
const isOneMeasurement = (points, measure) =>
  points.length > 1 &&
  measure.of(points[0]) !== null &&
  points.every((point) => point.measurement === points[0].measurement && measure.of(point) === measure.of(points[0]));

// Gives each point the name of its row of bars. Rows that would repeat the same measurements become one.
function barRows(data, plot, slice, measure) {
  const nameOf = (point) => (plot.along === null ? describe(data, point) : alongLabel(data, plot, point));
  const named = new Map();
  for (const point of slice.toSorted((a, b) => a.place[plot.along] - b.place[plot.along] || 0))
    named.set(nameOf(point), [...(named.get(nameOf(point)) ?? []), point]);
  const merged = new Map();
  for (const [name, points] of named) {
    const key = points.map((point) => [point.place[plot.across], point.measurement, measure.of(point)]).join();
    if (!merged.has(key)) merged.set(key, {names: [], points});
    merged.get(key).names.push(name);
  }
  return [...merged.values()].map(({names, points}) => ({
    name: names.length > 3 ? `${names[0]} and ${whole(names.length - 1)} more` : names.join("; "),
    points,
  }));
}

function bars(data, plot, all, valued, measure) {
  const rows = barRows(data, plot, all, measure);
  const rowOf = new Map(rows.flatMap(({points}, row) => points.map((point) => [point, row])));
  const slice = all.filter((point) => rowOf.has(point));
  const {size, axis} = measureScale(measure, valued.map(measure.of), false);
  const series = seriesOf(data, plot, slice);
  const thickness = 0.8 / series.length;
  const endOf = (point) => Math.max(measure.of(point) ?? 0, (measure.isMedian && point.ci_high_us) || 0, 0) / size;
  const traces = series.flatMap(({name, colour, points}, i) => {
    const yOf = (point) => rowOf.get(point) - 0.4 + thickness * (i + 0.5);
    const shown = points.filter((point) => measure.of(point) !== null);
    const text = points.map((point) => (measure.of(point) !== null ? plotLabel(measure, point) : point.status));
    return [
      {
        type: "bar",
        orientation: "h",
        name,
        legendgroup: String(i),
        marker: {color: colour, opacity: shown.map((point) => (looksDoubtful(measure, point) ? 0.35 : 1))},
        width: Math.min(thickness * 0.92, 0.12 * rows.length + 0.15),
        x: shown.map((point) => measure.of(point) / size),
        y: shown.map(yOf),
        error_x: errorBars(shown, measure, size, INK),
        hovertext: shown.map((point) => pointHover(data, point, measure)),
        customdata: shown.map((point) => point.index),
      },
      // A trace of their own keeps the labels clear of the intervals.
      {
        type: "scatter",
        mode: "text",
        legendgroup: String(i),
        showlegend: false,
        hoverinfo: "skip",
        cliponaxis: false,
        x: points.map(endOf),
        y: points.map(yOf),
        text: text.map((each) => (each === "ok" ? "" : `\u2002${each}`)),
        textposition: "middle right",
        textfont: {size: 11},
      },
    ];
  });
  const range = [Math.min(0, least(valued.map(measure.of)) / size) * 1.05, greatest(slice.map(endOf)) * 1.15 || 1];
  const yaxis = labelledAxis(
    "",
    [...rows.keys()],
    rows.map(({name}) => name),
    {range: [rows.length - 0.5, -0.5], showgrid: false},
    60,
  );
  const height = Math.min(Math.max(90 + rows.length * (8 + 14 * series.length), rows.length > 1 ? 320 : 140), 1200);
  return {traces, height, layout: {xaxis: {...axis, range}, yaxis, barmode: "overlay", ...legendOf(data, plot)}};
}

// Thousands of markers and error bars take seconds to draw. A line and a band are one shape each.
function denseTraces(line, shown, measure, size) {
  const stretches = [[]];
  shown.forEach((point, i) => (point ? stretches.at(-1).push(i) : stretches.push([])));
  const edge = (stretch, bound) => stretch.map((i) => [line.x[i], (shown[i][bound] ?? shown[i].median_us) / size]);
  const outline = stretches.flatMap((stretch) => [
    ...edge(stretch, "ci_low_us"),
    ...edge(stretch, "ci_high_us").reverse(),
    [null, null],
  ]);
  // A point with no neighbour has no line, and a doubtful one must stand out from it.
  const dotted = stretches.flatMap((stretch) =>
    stretch.filter((i) => stretch.length === 1 || looksDoubtful(measure, shown[i])),
  );
  const doubts = dotted.map((i) => looksDoubtful(measure, shown[i]));
  const aside = {type: "scatter", legendgroup: line.legendgroup, showlegend: false, hoverinfo: "skip"};
  const band = {
    ...aside,
    mode: "none",
    fill: "toself",
    fillcolor: `${line.line.color}30`,
    x: outline.map(([x]) => x),
    y: outline.map(([, y]) => y),
  };
  return [
    {...line, mode: "lines", line: {...line.line, width: 1.3}},
    {
      ...aside,
      mode: "markers",
      marker: {color: line.line.color, size: doubts.map((doubt) => (doubt ? 7 : 4)), symbol: doubts.map(markerSymbol)},
      x: dotted.map((i) => line.x[i]),
      y: dotted.map((i) => line.y[i]),
    },
    ...(measure.isMedian ? [band] : []),
  ];
}

function lines(data, plot, slice, valued, measure) {
  const along = data.axes[plot.along];
  const values = valued.map(measure.of);
  // Over a linear axis, a log scale would bend straight lines.
  const widestLinear = along.log ? 8 : along.numbers.length > 2 ? 1000 : 50;
  const log = least(values) > 0 && greatest(values) / least(values) > widestLinear;
  const {size, axis} = measureScale(measure, values, log);
  const traces = seriesOf(data, plot, slice).flatMap(({name, colour, points}, i) => {
    points = points.toSorted((a, b) => a.place[plot.along] - b.place[plot.along]);
    // A point without a value breaks the line, rather than being bridged.
    const shown = points.map((point) => (measure.of(point) === null ? null : point));
    const line = {
      type: "scatter",
      name,
      legendgroup: String(i),
      line: {color: colour, width: 2},
      x: points.map((point) => along.numbers[point.place[plot.along]]),
      y: shown.map((point) => point && measure.of(point) / size),
      hovertext: shown.map((point) => point && pointHover(data, point, measure)),
      customdata: points.map((point) => point.index),
    };
    // One measurement that holds all along the axis is a level to compare with, not a row of results.
    if (isOneMeasurement(points, measure)) {
      const symbol = markerSymbol(looksDoubtful(measure, points[0]));
      const marker = {size: points.map((_, place) => (place === 0 ? 7 : 0)), symbol, opacity: 1};
      const interval = errorBars(points.slice(0, 1), measure, size, colour);
      return [{...line, mode: "lines+markers", marker, error_y: interval, line: {...line.line, dash: "dot"}}];
    }
    if (points.length > MOST_MARKERS) return denseTraces(line, shown, measure, size);
    const doubts = shown.map((point) => looksDoubtful(measure, point));
    const wins = points.map((point) => point.rank === 1);
    const marker = {
      size: doubts.map((doubt, place) => (wins[place] ? 15 : doubt ? 11 : 7)),
      symbol: doubts.map((doubt, place) => markerSymbol(doubt).replace("circle", wins[place] ? "star" : "circle")),
      opacity: 1,
    };
    return [{...line, mode: "lines+markers", marker, error_y: errorBars(shown, measure, size, colour)}];
  });
  const [ticks, labels] = [valuesAlong(slice, plot.along), alongLabels(data, plot, slice)];
  const xaxis = labelledAxis(
    alongName(data, plot) + (along.log ? " (log scale)" : ""),
    ticks.map((value) => along.numbers[value]),
    ticks.map((value) => labels.get(value)),
    {type: along.log ? "log" : "linear"},
  );
  // Of many plain numbers, Plotly picks rounder ones than every tenth.
  const plainNumbers = ticks.every((value) => Number(labels.get(value)) === along.numbers[value]);
  if (ticks.length > 12 && plainNumbers && !along.log) Object.assign(xaxis, {tickmode: "auto", exponentformat: "SI"});
  return {traces, layout: {xaxis, yaxis: axis, ...legendOf(data, plot)}};
}

function heat(data, plot, slice, valued, measure) {
  const [columns, rows] = [valuesAlong(slice, plot.along), valuesAlong(slice, plot.across)];
  const cells = new Map(slice.map((point) => [`${point.place[plot.along]} ${point.place[plot.across]}`, point]));
  const grid = (of) => rows.map((row) => columns.map((column) => of(cells.get(`${column} ${row}`))));
  const withValue = (of) => grid((point) => (point && measure.of(point) !== null ? of(point) : null));
  const low = least(valued.map(measure.of));
  // The colours span at least 5%, or noise would look like a pattern.
  const high = Math.max(greatest(valued.map(measure.of)), low + (Math.abs(low) * 0.05 || 1e-9));
  const log = low > 0 && high / low > 20;
  const scaled = (value) => (log ? Math.log10(value) : value);
  const ticks = log ? logTicks(low, high) : distinct([low, (low + high) / 2, high]);
  const labels = ticks.map((tick) => (log ? roundLabel(measure, tick) : measure.show(tick)));
  const trace = {
    type: "heatmap",
    hoverongaps: false,
    zmin: scaled(low),
    zmax: scaled(high),
    colorscale: [
      [0, "#eef5fc"],
      [0.5, "#6ba7dd"],
      [1, "#0f3f7a"],
    ],
    colorbar: {thickness: 12, outlinewidth: 0, tickvals: ticks.map(scaled), ticktext: labels},
    z: withValue((point) => scaled(measure.of(point))),
    hovertext: withValue((point) => pointHover(data, point, measure)),
    customdata: withValue((point) => point.index),
  };
  const labelCells = (label) => {
    const text = withValue(label).map((row) => row.map((each) => each ?? ""));
    Object.assign(trace, {text, texttemplate: "%{text}", textfont: {size: 12}});
  };
  if (columns.length <= 10 && rows.length <= 14) {
    Object.assign(trace, {xgap: 2, ygap: 2});
    labelCells((point) => plotLabel(measure, point));
  } else if (valued.some((point) => looksDoubtful(measure, point))) {
    labelCells((point) => marked("", looksDoubtful(measure, point)));
  }
  const axisOf = (title, names) => labelledAxis(title, [...names.keys()], names, {showgrid: false});
  const [names, across] = [alongLabels(data, plot, slice), data.axes[plot.across]];
  const xaxis = axisOf(
    alongName(data, plot),
    columns.map((value) => names.get(value)),
  );
  const yaxis = axisOf(
    across.name,
    rows.map((value) => across.labels[value]),
  );
  const height = Math.min(Math.max(110 + 40 * rows.length, 220), 380);
  return {traces: [trace], height, layout: {xaxis, yaxis}};
}

function sliceCaption(data, plot, slice, valued, measure) {
  const failed = slice.filter((point) => point.status !== "ok");
  const lacking = slice.length - valued.length - failed.length;
  const hasIntervals = measure.isMedian && plot.kind !== "heat" && valued.some((point) => point.ci_low_us !== null);
  const doubtful = valued.filter((point) => looksDoubtful(measure, point)).length;
  const isLine = plot.kind === "lines";
  const hasLevel = isLine && seriesOf(data, plot, slice).some(({points}) => isOneMeasurement(points, measure));
  return [
    hasIntervals && `Medians on the ${valued[0].clock} clock, with 95% intervals.`,
    hasLevel && "A dotted line is one measurement, which all its points share.",
    isLine && slice.length <= MOST_MARKERS && slice.some((point) => point.rank === 1) && "The star is the winner.",
    doubtful && `${isLine ? "A ring" : "A ?"} marks ${counted(doubtful, "doubtful point")}.`,
    failed.length &&
      `No time for ${counted(failed.length, "point")}: ${distinct(failed.map((point) => point.status)).join(", ")}.`,
    lacking && `No ${measure.name} for ${counted(lacking, "point")}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

// `where` leaves holes. So a choice moves as few of the other selectors as it takes to find points.
function nearestPlace(data, plot, place, axis, value) {
  const distance = (point) => plot.selectors.filter((other) => point.place[other] !== place[other]).length;
  let candidates = data.points.filter((point) => point.place[axis] === value);
  // Another problem opens at its own winner.
  if (data.tuning?.given.includes(axis) && candidates.some((point) => point.rank === 1)) {
    const strays = (point) => data.tuning.given.filter((other) => point.place[other] !== place[other]).length;
    candidates = candidates.filter((point) => point.rank === 1);
    const fewest = least(candidates.map(strays));
    candidates = candidates.filter((point) => strays(point) === fewest);
  }
  return candidates.reduce((best, point) => (distance(point) < distance(best) ? point : best)).place;
}

function resultsPlot(data, plot, figure, view) {
  let place = plot.start;
  const selectors = plot.selectors.map((axis) =>
    selector(data.axes[axis].name, data.axes[axis].labels, (value) => {
      place = nearestPlace(data, plot, place, axis, value);
      redraw();
    }),
  );
  frameOf(figure).controls.append(...selectors.map(({label}) => label));

  function redraw() {
    const {measure} = view;
    plot.selectors.forEach((axis, i) => (selectors[i].select.selectedIndex = place[axis]));
    const slice = data.points.filter((point) => plot.selectors.every((axis) => point.place[axis] === place[axis]));
    const valued = slice.filter((point) => measure.of(point) !== null);
    const names = [plot.along !== null && alongName(data, plot), data.axes[plot.across]?.name].filter(Boolean);
    const name = measure.isMedian ? capital(measure.name) : measure.name;
    return draw(data, figure, {
      title: names.length ? `${name} by ${names.join(" and ")}` : name,
      caption: sliceCaption(data, plot, slice, valued, measure),
      onPoint: view.visit,
      ...(valued.length ? {bars, lines, heat}[plot.kind](data, plot, slice, valued, measure) : {}),
    });
  }
  return redraw;
}

function showPlots(data, section, view) {
  if (!data.plots.length) return null;
  const figures = data.plots.map((plot) => element("figure", {className: plot.kind}));
  section.querySelector(".plots").append(...figures);
  const redraws = data.plots.map((plot, i) => resultsPlot(data, plot, figures[i], view));
  const redrawAll = () => Promise.all(redraws.map((redraw) => redraw()));
  const {label} = selector(
    "show",
    data.measures.map((measure) => measure.name),
    (chosen) => {
      view.measure = data.measures[chosen];
      redrawAll();
    },
  );
  section.querySelector(".measure").append(label);
  return redrawAll();
}
