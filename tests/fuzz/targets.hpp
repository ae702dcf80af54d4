// Each target takes any bytes, and returns whether they were accepted. Refusing them as the runner would is fine; any
// exception that gets out is a fault, and so is an answer that breaks a rule which holds for all input.
#pragma once

#include <map>
#include <stdexcept>
#include <string>

#include "runner/device/model/model.hpp"
#include "runner/planner/sweep.hpp"

namespace runner::fuzz {

bool read_expression(const std::string& bytes);
bool read_experiment(const std::string& bytes);
// As a .npy file, a cubin, PTX, C++ source, a declaration, a compiler's output and options, and a model file.
bool read_other_files(const std::string& bytes);

// By the names of their folders of seeds.
inline const std::map<std::string, bool (*)(const std::string&)> targets{
    {"expression", read_expression}, {"experiment", read_experiment}, {"readers", read_other_files}};

// The corners of a sweep, planned with no compiler. Nothing if the text is refused.
std::optional<Sweep> plan_corners(const std::string& text, const DeviceInfo& device);

// What checking and predicting do with a point.
void predict(const Plan& plan, const Model& model);

inline void ensure(bool holds, const char* rule) {
  if (!holds) throw std::logic_error(rule);
}

}  // namespace runner::fuzz
