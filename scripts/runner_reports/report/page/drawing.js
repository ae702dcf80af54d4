// What all plots share: colours, axes, and the frame of title and caption.

const COLOURS = [
  "#1f6fc5",
  "#e8820c",
  "#2a9d62",
  "#cf3f4c",
  "#8a5cc2",
  "#17a2b0",
  "#8c6239",
  "#d963b0",
  "#6b7685",
  "#9fa81c",
  "#123a6b",
  "#f0b429",
];
const [INK, QUIET, RULE, FAULT] = ["#1c2430", "#5d6878", "#e6e9ee", "#c22a21"];
const AXIS = {gridcolor: RULE, linecolor: "#b8c0cb", zeroline: false, automargin: true, ticks: "outside", ticklen: 3};

// Plotly's symbol for a doubtful point, and for any other.
const markerSymbol = (doubtful) => (doubtful ? "circle-open" : "circle");

const axisTitle = (text) => ({text: plain(text), standoff: 8, font: {size: 12, color: QUIET}});
const linearAxis = (title, more = {}) => ({...AXIS, type: "linear", title: axisTitle(title), ...more});

function labelledAxis(title, positions, labels, more = {}, most = 12) {
  // Leaves out a label that is too close to the one before it.
  const places = more.type === "log" ? positions.map(Math.log) : positions;
  const room = Math.abs(places.at(-1) - places[0]) / (labels.length > most ? most : 2 * most);
  let last = -Infinity;
  const keeps = places.map((place) => Math.abs(place - last) >= room && Number.isFinite((last = place)));
  const kept = (_, i) => keeps[i];
  return linearAxis(title, {tickvals: positions.filter(kept), ticktext: labels.filter(kept).map(plain), ...more});
}

// Plotly's own labels between two decades are bare digits, which are easily misread.
function logTicks(low, high) {
  const decades = Math.log10(high / low);
  const factors = decades > 3.5 ? [1] : [1, 2, 5];
  const ticks = [];
  for (let power = Math.floor(Math.log10(low)) - 1; power <= Math.log10(high) + 1; power++) {
    ticks.push(...factors.map((factor) => Number(`${factor}e${power}`)));
  }
  return ticks;
}

const roundLabel = (measure, value) => measure.show(value).replace(/(\.\d*[1-9])0+(?!\d)|\.0+(?!\d)/, "$1");

// The axis for a measure, and what to divide its values by.
function measureScale(measure, values, log) {
  if (log) {
    const ticks = logTicks(least(values), greatest(values));
    const labels = ticks.map((tick) => roundLabel(measure, tick));
    // Out to a tick at each end, so that every value lies between two labels.
    const ends = [ticks.findLast((tick) => tick < least(values)), ticks.find((tick) => tick > greatest(values))];
    const autorangeoptions = {include: ends};
    return {
      size: 1,
      axis: labelledAxis(`${measure.name} (log scale)`, ticks, labels, {type: "log", autorangeoptions}, 40),
    };
  }
  const unit = measure.isTime ? timeUnit(greatest(values.map(Math.abs))) : null;
  const title = unit ? `${measure.name} (${unit.name})` : measure.name;
  return {size: unit?.size ?? 1, axis: linearAxis(title, {rangemode: "tozero", exponentformat: "e"})};
}

// Gives a figure its parts, once.
function frameOf(figure) {
  if (!figure.firstChild) {
    const head = element(
      "figcaption",
      {},
      element("span", {className: "title"}),
      element("span", {className: "controls"}),
    );
    figure.append(head, element("div", {className: "plot"}), element("p", {className: "caption"}));
  }
  const [title, controls, plot, caption] = ["title", "controls", "plot", "caption"].map((name) =>
    figure.querySelector(`.${name}`),
  );
  return {title, controls, plot, caption};
}

// Where there are no traces, the caption says why.
async function draw(data, figure, {title, caption = "", traces = [], layout = {}, height = 320, onPoint}) {
  const frame = frameOf(figure);
  frame.title.textContent = title;
  frame.caption.textContent = caption;
  frame.plot.hidden = traces.length === 0;
  Plotly.purge(frame.plot);
  if (frame.plot.hidden) return;
  frame.plot.style.height = `${height}px`;
  // Inside the plot, so that it stays on a copy of the picture.
  const across = {x: 0.5, y: 0.5, font: {size: 34, color: "rgba(107, 63, 181, 0.22)"}};
  const above = {x: 1, y: 1, xanchor: "right", yanchor: "bottom", font: {size: 14, color: "#6b3fb5"}};
  const stamp = {text: "PREDICTED", xref: "paper", yref: "paper", showarrow: false, ...(height > 200 ? across : above)};
  const base = {
    font: {family: getComputedStyle(figure).fontFamily, size: 12, color: INK},
    margin: {l: 10, r: 14, t: 14, b: 10},
    hovermode: "closest",
    hoverlabel: {bgcolor: "white", bordercolor: QUIET, font: {color: INK}, align: "left"},
    legend: {orientation: "h", x: 0, y: 1.01, yanchor: "bottom"},
    showlegend: false,
    annotations: data.predicted ? [stamp] : [],
  };
  const config = {responsive: true, displaylogo: false, modeBarButtons: [["toImage", "resetScale2d"]]};
  await Plotly.newPlot(
    frame.plot,
    traces.map((trace) => ({hoverinfo: "text", ...trace})),
    {...base, ...layout},
    config,
  );
  if (onPoint)
    frame.plot.on("plotly_click", ({points: [{customdata}]}) => Number.isInteger(customdata) && onPoint(customdata));
}

function selector(name, labels, onChange) {
  const select = element("select", {name}, ...labels.map((label) => element("option", {}, label)));
  select.addEventListener("change", () => onChange(select.selectedIndex));
  return {select, label: element("label", {}, `${name} `, select)};
}
