// The table of points. Only one page of it is ever in the document, so its length costs nothing.

const PAGE_ROWS = 16;

function columnsOf(data) {
  const parameter = (axis) => ({
    name: data.axes[axis].name,
    numeric: data.axes[axis].numbers !== null,
    key: (point) => point.place[axis],
    text: (point) => labelOf(data, point, axis),
    all: data.axes[axis].labels.length,
  });
  const figure = (measure) => ({
    name: measure.name,
    numeric: true,
    key: measure.of,
    text: (point) => (measure.of(point) === null ? "" : figureOf(measure, point)),
  });
  const words = (name, text) => ({name, text, key: (point) => text(point) || null});
  const [time, ...others] = data.measures.filter((measure) => !measure.routine).map(figure);
  const optional = [
    ...(data.tuning ? [figure({name: "place", of: (point) => point.rank, show: whole})] : []),
    figure({name: "interval", of: intervalOf, show: plusMinus}),
    ...others,
    words("status", (point) => (point.status === "ok" ? "" : point.status)),
    words("findings", (point) => distinct(point.findings.map(({code}) => code)).join(", ")),
  ];
  return [...varyingAxes(data).map(parameter), time, ...optional.filter((column) => data.points.some(column.text))];
}

// Whether points have every combination of their values. Of a lockstep axis, they must have one value or all.
function hasEveryCombination(data, points) {
  const count = (some, axes) => distinct(some.map(({place}) => axes.map((axis) => place[axis]).join())).length;
  const alone = varyingAxes(data).filter((axis) => !data.lockstep.flat().includes(axis));
  const counts = [...data.lockstep, ...alone.map((axis) => [axis])].map((axes) => count(points, axes));
  const isWhole = (axes, i) => counts[i] === 1 || counts[i] === count(data.points, axes);
  return data.lockstep.every(isWhole) && counts.reduce((a, b) => a * b, 1) === points.length;
}

// The text for points that share a measurement. They differ in parameters, and may in speed-ups and metrics.
function sharedText(column, points, isGrid) {
  if (points.length === 1) return column.text(points[0]);
  const texts = distinct((column.all ? points : sortedBy(points, column, 1)).map(column.text)).filter(Boolean);
  if (texts.length < 2) return texts[0] ?? "";
  if (!column.all) return column.numeric ? `${texts[0]}..${texts.at(-1)}` : texts.join("; ");
  if (isGrid && texts.length === column.all) return "any";
  // Unless the row has every combination, each parameter lists one value for each point, to be read across.
  const values = isGrid ? texts : points.map(column.text);
  return values.length > 3 ? `${values[0]} and ${whole(values.length - 1)} more` : values.join(", ");
}

// A word matches anywhere. NAME=VALUE matches a whole value, or block=32 would also find 320.
function matcher(data, query) {
  const squeezed = (text) => text.toLowerCase().replaceAll(" ", "");
  const tests = query
    .split(/[\s,]+/)
    .filter(Boolean)
    .map((term) => {
      const [name, ...value] = term.toLowerCase().split("=");
      const axis = data.axes.findIndex((each) => each.name.toLowerCase() === name);
      if (axis >= 0 && value.length) {
        const {labels, numbers} = data.axes[axis];
        const wanted = value.join("=");
        return ({place}) =>
          squeezed(labels[place[axis]]) === wanted || (wanted && numbers?.[place[axis]] === Number(wanted));
      }
      return (point) => {
        const texts = [...data.axes.keys()].map((each) => labelOf(data, point, each));
        return [...texts, point.status, ...point.findings.map(({code}) => code)].some((text) =>
          squeezed(text).includes(squeezed(term)),
        );
      };
    });
  return (point) => tests.every((test) => test(point));
}

// Points without a value come last, whichever way it runs.
function sortedBy(points, column, direction) {
  const valued = points.filter((point) => column.key(point) !== null);
  valued.sort((a, b) => direction * ((column.key(a) > column.key(b)) - (column.key(a) < column.key(b))));
  return [...valued, ...points.filter((point) => column.key(point) === null)];
}

// Returns a function that turns to a point's page, and marks its row.
function showTable(data, section, view) {
  const columns = columnsOf(data);
  const state = {rows: byMeasurement(data.points), page: 0, column: null, direction: 1, chosen: null};
  const cell = (tag, column, child) => element(tag, {className: column.numeric ? "number" : ""}, child);
  const heads = columns.map((column) =>
    cell("th", column, element("button", {onclick: () => sortBy(column)}, column.name)),
  );
  const body = element("tbody");
  const search = element("input", {
    type: "search",
    placeholder: "Filter: words, or name=value",
    ariaLabel: "Filter",
    oninput: refill,
  });
  const turn = (step, text) => element("button", {onclick: () => show(state.page + step)}, text);
  const [back, forward, position] = [turn(-1, "Previous"), turn(1, "Next"), element("span", {className: "position"})];
  section.querySelector("table.points").append(element("thead", {}, element("tr", {}, ...heads)), body);
  section.querySelector(".finder").append(search, back, forward, position);

  function sortBy(column) {
    state.direction = state.column === column ? -state.direction : 1;
    state.column = column;
    heads.forEach(
      (head, i) => (head.ariaSort = columns[i] !== column ? null : state.direction > 0 ? "ascending" : "descending"),
    );
    refill();
  }

  function refill() {
    const found = data.points.filter(matcher(data, search.value));
    state.rows = byMeasurement(state.column ? sortedBy(found, state.column, state.direction) : found);
    show(0);
  }

  function rowOf(points) {
    const [point] = points;
    const isGrid = points.length === 1 || hasEveryCombination(data, points);
    const cells = columns.map((column) => cell("td", column, sharedText(column, points, isGrid)));
    const row = element("tr", {tabIndex: 0}, ...cells);
    row.classList.toggle("chosen", points.includes(state.chosen));
    row.classList.toggle("fault", !["ok", "skipped"].includes(point.status));
    row.onclick = () => view.choose(point.index);
    row.onkeydown = ({key}) => key === "Enter" && row.click();
    return row;
  }

  function show(page) {
    const [first, end] = [page * PAGE_ROWS, Math.min((page + 1) * PAGE_ROWS, state.rows.length)];
    state.page = page;
    body.replaceChildren(...state.rows.slice(first, end).map(rowOf));
    position.textContent = end
      ? `${whole(first + 1)} to ${whole(end)} of ${whole(state.rows.length)}`
      : "No point matches.";
    back.disabled = page === 0;
    forward.disabled = end === state.rows.length;
  }

  return (point) => {
    // The table opens at its start, wherever the first point shown is.
    const row = state.chosen ? state.rows.findIndex((points) => points.includes(point)) : -1;
    state.chosen = point;
    show(row < 0 ? state.page : Math.floor(row / PAGE_ROWS));
  };
}
