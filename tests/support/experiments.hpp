// Helpers for tests that load an experiment from text and plan it for the model of an H100.
#pragma once

#include <string>

#include "runner/run/prepare.hpp"
#include "tests/support/check.hpp"

namespace runner::test {

// A valid experiment with four points. Most tests change one thing in it.
inline constexpr const char* clean_file = R"(sweep: {n: [1024, 4096], block: [64, 256]}
buffers:
  x: {type: f32, count: n}
  y: {type: f32, count: n}
steps:
  - {launch: scale, threads: n, block: block, args: [x, y, n, 0.5]}
)";

// The text with the first `from` replaced by `to`. Throws if it has no `from`.
std::string replaced(std::string text, const std::string& from, const std::string& to);
inline std::string clean_with(const std::string& from, const std::string& to) { return replaced(clean_file, from, to); }
inline std::string clean_and(const std::string& lines) { return clean_file + lines; }

// The bytes of a .npy file with these values. `description` is the header after 'descr', such as "'<f4',
// 'fortran_order': False, 'shape': (2,)".
template <class Element>
std::string npy(const std::string& description, const std::vector<Element>& values) {
  const std::string header = "{'descr': " + description + ", }\n";
  return std::string("\x93NUMPY\1", 7) + '\0' + static_cast<char>(header.size()) + '\0' + header +
         std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Element));
}

// Loads and plans an experiment. Throws an exception with the errors if it has any.
Sweep sweep_of(const std::string& text, const Filters& filters = {});
inline Plan plan_of(const std::string& text) { return sweep_of(text).plan(0); }

// The messages that loading prints for a file called test.yaml. errors_of() throws if the text is accepted, and
// warnings_of() if it is rejected.
std::string errors_of(const std::string& text, const Filters& filters = {});
std::string warnings_of(const std::string& text);

// One line for each point's parameters, or for each of a plan's timed steps.
std::string points_of(const Sweep& sweep);
std::string steps_of(const Plan& plan);

}  // namespace runner::test
