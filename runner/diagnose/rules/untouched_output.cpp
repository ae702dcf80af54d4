// A verified buffer still holds its fill, so passing the verification says nothing about the steps.
#include <algorithm>

#include <fmt/format.h>

#include "runner/diagnose/rule.hpp"

namespace runner::rules::untouched_output {
namespace {

void examine(const Evidence& evidence, Findings& findings) {
  for (const std::string& name : evidence.measurement->verified.untouched) {
    const Buffer& buffer = *std::ranges::find(evidence.plan.buffers, name, &Buffer::name);
    findings.push_back(
        {buffer.id, buffer.line,
         fmt::format("all {} of '{}' (line {}) still equal its fill after the verified pass, so the verification "
                     "checks nothing.",
                     counted(buffer.count(), "element"), name, buffer.line),
         "Give the inputs a fill such as {random: [0, 1]}, and check that the steps write this buffer."});
  }
}

}  // namespace

const Rule rule{.kind = Rule::Kind::doubt, .needs = Rule::Needs::measurement, .examine = examine};

}  // namespace runner::rules::untouched_output
