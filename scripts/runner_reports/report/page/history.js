// Earlier runs. They are evenly spaced, since a store can have ten in a minute and then none for a week.

const LANE_PIXELS = 16;

const runHover = (run, ...lines) =>
  hoverText(`${run.name}, ${run.date} UTC`, ...lines, ...Object.keys(run.changes).map((what) => changeText(run, what)));
const changeText = (run, what) => `${what}: ${run.changes[what].map((value) => value || "none").join(" → ")}`;

// Each kind of change has a lane above the plot. A line through it too would hide the data if it came every night.
function withChanges(runs, traces, yaxis) {
  const kinds = distinct(runs.flatMap((run) => Object.keys(run.changes)));
  const shapes = [];
  const lanes = kinds.map((what, lane) => {
    const at = [...runs.keys()].filter((i) => what in runs[i].changes);
    const colour = what === "driver" ? FAULT : QUIET;
    if (at.length <= 12) {
      const line = {color: colour, width: 1, dash: "dot"};
      shapes.push(...at.map((x) => ({type: "line", layer: "below", x0: x, x1: x, yref: "paper", y0: 0, y1: 1, line})));
    }
    return {
      type: "scatter",
      mode: "markers",
      yaxis: "y2",
      name: what,
      marker: {symbol: "diamond", size: at.length > 40 ? 4 : 8, color: colour},
      x: at,
      y: at.map(() => lane),
      hovertext: at.map((i) => hoverText(`${runs[i].name}, ${runs[i].date} UTC`, changeText(runs[i], what))),
    };
  });
  const oneDay = runs[0].date.slice(0, 10) === runs.at(-1).date.slice(0, 10);
  const dates = runs.map(({date}) => (oneDay ? date.slice(11) : date.slice(0, 10)));
  const margin = Math.max(0.3, runs.length / 80);
  const xTitle = oneDay ? `runs in order, on ${runs[0].date.slice(0, 10)} (UTC)` : "runs in order";
  const xaxis = labelledAxis(
    xTitle,
    [...runs.keys()],
    dates,
    {showgrid: false, range: [-margin, runs.length - 1 + margin]},
    5,
  );
  const height = 280 + LANE_PIXELS * kinds.length;
  const share = (LANE_PIXELS * kinds.length) / (height - 60);
  const layout = {xaxis, yaxis: {...yaxis, domain: [0, kinds.length ? 0.97 - share : 1]}, shapes};
  if (kinds.length) {
    const lane = {
      domain: [1 - share, 1],
      range: [kinds.length - 0.5, -0.5],
      fixedrange: true,
      ticks: "",
      showline: false,
    };
    layout.yaxis2 = labelledAxis("", [...kinds.keys()], kinds, {...lane, tickfont: {size: 11, color: QUIET}});
  }
  return {traces: [...traces, ...lanes], layout, height};
}

// At least 5% either way, or noise of a tenth of a percent would look like an event.
function calmRange(values) {
  const [low, high] = [least(values), greatest(values)];
  const room = Math.max((high - low) * 0.08, (high * 0.1 - (high - low)) / 2);
  return values.length ? {range: [Math.max(low - room, 0), high + room]} : {};
}

function historyLine(runs, values, hovertext) {
  const many = runs.length > 60;
  const style = {line: {color: COLOURS[0], width: many ? 1.2 : 2}, marker: {size: many ? 3 : 6}};
  return {type: "scatter", mode: "lines+markers", ...style, x: [...runs.keys()], y: values, hovertext};
}

function showHistory(data, section) {
  if (!data.history) return null;
  const {runs, omitted} = data.history;
  const known = [...runs.keys()].filter((i) => runs[i].points > 0);
  const edge = (side, more) => ({
    type: "scatter",
    mode: "lines",
    hoverinfo: "skip",
    line: {width: 0},
    x: known,
    y: known.map((i) => runs[i][side]),
    ...more,
  });
  const hovers = runs.map(
    (run) =>
      run.points && runHover(run, `${number(run.middle, 4)} times this run's, over ${counted(run.points, "point")}`),
  );
  const traces = [
    edge("low"),
    edge("high", {fill: "tonexty", fillcolor: "rgba(31, 111, 197, 0.16)"}),
    historyLine(
      runs,
      runs.map((run) => run.middle),
      hovers,
    ),
  ];
  const range = calmRange(known.flatMap((i) => [runs[i].low, runs[i].high]));
  return draw(data, section.querySelector(".history-all"), {
    title: `All points, over ${counted(runs.length, "run")}`,
    caption:
      "The median over the points, and the band from the 10th to the 90th percentile." +
      " A diamond marks the first run after a change." +
      (omitted ? ` That leaves out the oldest ${counted(omitted, "run")}.` : ""),
    ...withChanges(runs, traces, linearAxis(`${data.measures[0].name} over this run's`, range)),
  });
}

function showPointHistory(data, section, point) {
  if (!data.history) return null;
  const {runs} = data.history;
  const cells = data.history.times[point.index];
  const times = cells.filter((cell) => typeof cell === "number");
  const unit = timeUnit(times.length ? greatest(times) : 1);
  const values = cells.map((cell) => (typeof cell === "number" ? cell / unit.size : null));
  const {range = [0, 1]} = calmRange(times.map((time) => time / unit.size));
  const failed = [...cells.keys()].filter((i) => typeof cells[i] === "string");
  const crosses = {
    type: "scatter",
    mode: "markers",
    marker: {symbol: "x", size: 8, color: FAULT},
    cliponaxis: false,
    x: failed,
    y: failed.map(() => range[0]),
    hovertext: failed.map((i) => runHover(runs[i], cells[i])),
  };
  const doubts = runs.map((run) => run.doubtful.includes(point.index));
  const line = historyLine(
    runs,
    values,
    cells.map((cell, i) => values[i] !== null && runHover(runs[i], marked(duration(cell, 4), doubts[i]))),
  );
  if (doubts.includes(true))
    line.marker = {size: doubts.map((doubt) => line.marker.size * (doubt ? 2 : 1)), symbol: doubts.map(markerSymbol)};
  const yaxis = linearAxis(`${data.measures[0].name} (${unit.name})`, {range, showticklabels: times.length > 0});
  return draw(data, section.querySelector(".history-one"), {
    title: describe(data, point),
    caption:
      "The point chosen above, on the same clock, cache and model of GPU." +
      (doubts.includes(true) ? " A ring is a doubtful time." : "") +
      (failed.length ? " A cross is a run in which it failed." : ""),
    ...withChanges(runs, failed.length ? [line, crosses] : [line], yaxis),
  });
}
