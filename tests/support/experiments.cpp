#include "tests/support/experiments.hpp"

#include <cstdlib>
#include <stdexcept>

#include "runner/device/model/model.hpp"
#include "runner/plan/describe.hpp"
#include "runner/support/files.hpp"

namespace runner::test {
namespace {

std::optional<Sweep> prepare(const std::string& text, const Filters& filters, Diagnostics& diagnostics) {
  static const DeviceInfo device = load_model("h100").device;
  static const TemporaryFolder cache;
  setenv("RUNNER_CACHE", cache.path().c_str(), 1);
  return prepare_sweep("test.yaml", text, filters, device, diagnostics);
}

}  // namespace

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  const size_t start = text.find(from);
  if (start == std::string::npos) throw std::logic_error("the text has no '" + from + "'");
  return text.replace(start, from.size(), to);
}

Sweep sweep_of(const std::string& text, const Filters& filters) {
  Diagnostics diagnostics;
  auto sweep = prepare(text, filters, diagnostics);
  if (!sweep) throw std::runtime_error(diagnostics.render());
  return std::move(*sweep);
}

std::string errors_of(const std::string& text, const Filters& filters) {
  Diagnostics diagnostics;
  if (prepare(text, filters, diagnostics)) throw std::runtime_error("this was accepted:\n" + text);
  return diagnostics.render();
}

std::string warnings_of(const std::string& text) {
  Diagnostics diagnostics;
  if (!prepare(text, {}, diagnostics)) throw std::runtime_error(diagnostics.render());
  return diagnostics.render();
}

std::string points_of(const Sweep& sweep) {
  std::string text;
  for (const Point& point : sweep.points) text += sweep.space.describe(point.index) + '\n';
  return text;
}

std::string steps_of(const Plan& plan) {
  std::string text;
  for (const Operation& operation : plan.steps) text += describe(plan, operation.action) + '\n';
  return text;
}

}  // namespace runner::test
