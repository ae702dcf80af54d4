#pragma once

#include <cstdlib>
#include <sstream>

#include <rapidcheck.h>

#include "tests/support/check.hpp"

namespace runner::test {

// Every run tries the same cases, unless RC_PARAMS="seed=7" asks for others.
template <class Property>
void check_property(int cases, const Property& property) {
  setenv("RC_PARAMS", "seed=1", 0);
  rc::detail::TestParams parameters = rc::detail::configuration().testParams;
  parameters.maxSuccess = cases;
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata(), parameters);
  std::ostringstream report;
  rc::detail::printResultMessage(result, report);
  CHECK_MESSAGE(result.template is<rc::detail::SuccessResult>(), report.str());
}

// Inside a property: a number from `low` to `high`, both included, which shrinks towards `low`.
inline int pick(int low, int high) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(low, high + 1)); }

template <class Items>
auto pick_from(const Items& items) {
  return items[static_cast<size_t>(pick(0, static_cast<int>(items.size()) - 1))];
}

}  // namespace runner::test
