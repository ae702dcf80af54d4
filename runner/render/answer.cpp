#include "runner/render/answer.hpp"

#include "runner/render/best.hpp"
#include "runner/render/effect_output.hpp"
#include "runner/render/expectations.hpp"

namespace runner {

void print_answer(const StoredRun& run, const ShownParameters& parameters, Format format) {
  for (const Words& paragraph :
       {expectation_lines(run, parameters), effect_lines(effects_of(run, parameters), parameters, run.record.predicted),
        winner_lines(run, parameters)}) {
    if (!paragraph.empty()) print("\n");
    for (const std::string& line : paragraph) print_prose(line, format);
  }
}

Json answer_fields(const StoredRun& run) {
  const ShownParameters parameters(run);
  Json comments = Json::array();
  for (const auto& [number, comment] : expectation_comments(run))
    comments.push_back({{"number", number}, {"sentence", comment.sentence}, {"continues", comment.continues}});
  Json lockstep = Json::array();
  for (const StoredAxis& axis : varying_axes(run, parameters)) {
    Words names;
    for (const size_t parameter : axis.parameters) names.push_back(run.columns[parameter].name);
    if (names.size() > 1) lockstep.push_back(names);
  }
  return {{"winners", winner_lines(run, parameters)},
          {"effects", effect_lines(effects_of(run, parameters), parameters, run.record.predicted)},
          {"comments", comments},
          {"lockstep", lockstep},
          {"objective_is_time", objective_is_time(run)}};
}

}  // namespace runner
