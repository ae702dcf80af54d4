// Finds the other points that a point needs for `baseline`, `verify` and `at`. It evaluates the expressions that use
// results with every result Unknown, which also finds their errors before anything is measured.
#pragma once

#include <functional>

#include "runner/space/point_scope.hpp"

namespace runner {

struct PointNeeds {
  std::optional<PointIndex> baseline;
  std::vector<PointIndex> others;    // includes the baseline, unless that is the point itself
  std::vector<size_t> expectations;  // the numbers of those whose `if` may be true here
};

// Reports errors to `diagnostics`. A needed point that `where` leaves out is one, but `where` isn't tested for points
// that are `known`.
PointNeeds needs_of(const Space& space, PointIndex point, const std::function<bool(PointIndex)>& known,
                    Diagnostics& diagnostics);

}  // namespace runner
