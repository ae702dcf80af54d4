// Builds stored runs by hand, so that tests can choose every time.
#pragma once

#include <algorithm>

#include "runner/store/read.hpp"
#include "runner/support/json.hpp"
#include "runner/support/text.hpp"

namespace runner::test {

// A complete run without points, in which each parameter is an axis.
inline StoredRun run_over(const Words& parameters) {
  StoredRun run;
  run.record.status = "complete";
  for (const std::string& name : parameters)
    run.columns.push_back({name, Column::Kind::parameter, "", std::ssize(run.columns), ""});
  return run;
}

// Adds a point whose interval reaches the fraction `noise` to each side.
inline StoredPoint& add_timed(StoredRun& run, const std::vector<Json>& values, double median_us, double noise = 0.005) {
  Json params;
  for (size_t i = 0; i < values.size(); ++i) params[run.columns[i].name] = values[i];
  StoredPoint& point = run.points.emplace_back();
  point.record.point_id = std::ssize(run.points);
  point.record.params = params.dump();
  point.record.status = "ok";
  point.record.median_us = median_us;
  point.record.ci_low_us = median_us * (1 - noise);
  point.record.ci_high_us = median_us * (1 + noise);
  return point;
}

}  // namespace runner::test
