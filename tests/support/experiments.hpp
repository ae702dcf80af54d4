// Experiments from text, checked against the model of an H100.
#pragma once

#include <string>

#include "runner/run/prepare.hpp"
#include "tests/support/check.hpp"

namespace runner::test {

// Four points. Most tests change one thing in it.
inline constexpr const char* clean_file = R"(sweep: {n: [1024, 4096], block: [64, 256]}
buffers:
  x: {type: f32, count: n}
  y: {type: f32, count: n}
steps:
  - {launch: scale, threads: n, block: block, args: [x, y, n, 0.5]}
)";

// With the first `from` replaced. Throws if there is none.
std::string replaced(std::string text, const std::string& from, const std::string& to);
inline std::string clean_with(const std::string& from, const std::string& to) { return replaced(clean_file, from, to); }
inline std::string clean_and(const std::string& lines) { return clean_file + lines; }

// A .npy file with this header, such as "'<f4', 'fortran_order': False, 'shape': (2,)", and these values.
template <class Element>
std::string npy(const std::string& description, const std::vector<Element>& values) {
  const std::string header = "{'descr': " + description + ", }\n";
  return std::string("\x93NUMPY\1", 7) + '\0' + static_cast<char>(header.size()) + '\0' + header +
         std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Element));
}

// Throws, with the errors, if the text has any.
Sweep sweep_of(const std::string& text, const Filters& filters = {});
inline Plan plan_of(const std::string& text) { return sweep_of(text).plan(0); }

// What loading prints, for a file called test.yaml. `errors_of` throws if the text is accepted, `warnings_of` if not.
std::string errors_of(const std::string& text, const Filters& filters = {});
std::string warnings_of(const std::string& text);

// Each point's parameters, or each of a plan's timed steps, on a line.
std::string points_of(const Sweep& sweep);
std::string steps_of(const Plan& plan);

}  // namespace runner::test
