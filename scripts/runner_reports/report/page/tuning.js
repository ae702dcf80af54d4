// The plot of a tuning run's best point so far, over the time that the run took.

function progressPlot(data, progress) {
  const objective = objectiveOf(data);
  const {dots, steps} = progress;
  const values = [...dots, ...steps].map(([, value]) => value * objective.scale);
  const log = least(values) > 0 && greatest(values) / least(values) > 8;
  const {size, axis} = measureScale(objective, values, log);
  const trace = (marks, more) => ({
    type: "scatter",
    x: marks.map(([seconds]) => seconds),
    y: marks.map(([, value]) => (value * objective.scale) / size),
    customdata: marks.map(([, , index]) => index),
    hovertext: marks.map(([, value, index]) =>
      hoverText(describe(data, data.points[index]), objective.show(value * objective.scale)),
    ),
    ...more,
  });
  // The last step goes on until the last point was measured.
  const line = [...steps, [progress.end, ...steps.at(-1).slice(1)]];
  return {
    traces: [
      trace(dots, {mode: "markers", name: "each point", marker: {color: QUIET, size: 5, opacity: 0.5}}),
      trace(line, {mode: "lines", name: "best so far", line: {color: COLOURS[0], width: 2, shape: "hv"}}),
    ],
    layout: {xaxis: linearAxis("seconds into the run"), yaxis: axis, showlegend: true},
    caption:
      "First readings of the points that can win. Leaders that were measured again may rank otherwise." +
      (dots.length < progress.all ? ` The dots are ${whole(dots.length)} of ${whole(progress.all)}.` : ""),
  };
}

function showProgress(data, section, view) {
  const figure = section.querySelector(".progress");
  if (!figure) return null;
  const {progress, given} = data.tuning;
  const redraw = (problem) =>
    draw(data, figure, {title: "The best so far", onPoint: view.visit, ...progressPlot(data, progress[problem])});
  const nameOf = ({steps}) =>
    given.map((axis) => `${data.axes[axis].name}=${labelOf(data, data.points[steps[0][2]], axis)}`).join(", ");
  if (progress.length > 1) frameOf(figure).controls.append(selector("problem", progress.map(nameOf), redraw).label);
  return redraw(0);
}
