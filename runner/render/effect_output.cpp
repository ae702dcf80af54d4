#include "runner/render/effect_output.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "runner/render/doubt.hpp"
#include "runner/support/units.hpp"

namespace runner {
namespace {

using Verdict = Effect::Verdict;

std::string as_factor(double ratio) { return format_number(ratio) + "x"; }

std::string axis_text(const Effect& effect, const ShownParameters& parameters, size_t point) {
  if (effect.parameters.size() == 1) return parameters.entries()[effect.parameters[0]].text(point);
  Words parts;
  for (const size_t parameter : effect.parameters) {
    const ShownParameters::Entry& entry = parameters.entries()[parameter];
    if (entry.values.size() > 1) parts.push_back(fmt::format("{}={}", entry.name, entry.text(point)));
  }
  return fmt::format("({})", joined(parts));
}

Json axis_value(const Effect& effect, const ShownParameters& parameters, std::optional<size_t> point) {
  Json row;
  if (!point) return row;
  if (effect.parameters.size() == 1) return parameters.entries()[effect.parameters[0]].value(*point);
  for (const size_t parameter : effect.parameters)
    row[parameters.entries()[parameter].name] = parameters.entries()[parameter].value(*point);
  return row;
}

// What is said of an axis that matters.
std::string effect_sentence(const Effect& effect, const ShownParameters& parameters, bool of_time) {
  const bool is_steady = effect.verdict == Verdict::steady;
  std::string factor = as_factor(is_steady ? effect.ratio : effect.most) + (effect.doubtful ? doubt_mark : "");
  if (!is_steady && effect.clear > 1) factor.insert(0, "up to ");
  const std::string where = fmt::format("in {} of {} settings", effect.clear, effect.settings);
  if (!effect.best || !effect.worst) {
    return fmt::format("matters by {} {}{}", factor, where,
                       effect.changes_order ? ", but which value is better depends on the rest" : "");
  }
  const std::string best = axis_text(effect, parameters, *effect.best);
  const std::string worst = axis_text(effect, parameters, *effect.worst);
  std::string text = of_time ? fmt::format("{} takes {} as long as {}", worst, factor, best)
                             : fmt::format("{} is {} as good as {}", best, factor, worst);
  if (!is_steady) return fmt::format("{}, but only {}", text, where);
  if (effect.is_rare) {
    text += effect.settings > 1 ? fmt::format(" in the {} settings that have both", effect.settings)
                                : " in the only setting that has both";
  }
  if (effect.reversed > 0)
    return fmt::format("{}, but it is the reverse in {} of {} settings, by up to {}", text, effect.reversed,
                       effect.settings, as_factor(1 / effect.least));
  if (effect.most > 1.2 * effect.least)
    text += fmt::format(" (from {} to {})", as_factor(effect.least), as_factor(effect.most));
  return text;
}

const char* why_unknown(const Effects& effects) {
  if (effects.is_blind) {
    return "the model doesn't look inside your code. It takes a step's 'estimate', or else the least time for its "
           "'bytes' and 'flops'";
  }
  return effects.lacks_intervals ? "with under 6 samples, only a large difference can be told from noise"
                                 : "too few points differ in that alone";
}

}  // namespace

Words effect_lines(const Effects& effects, const ShownParameters& parameters, bool predicted) {
  constexpr size_t most_sentences = 8;
  constexpr double notable_noise = 0.03;
  std::vector<Effect> sorted = effects.axes;
  std::ranges::stable_sort(sorted, {}, [](const Effect& effect) {
    return std::pair(effect.verdict, effect.verdict == Verdict::steady ? -effect.ratio : 0);
  });
  Words lines;
  Words lesser;
  Words idle;
  Words unknown;
  double noise = 0;
  for (const Effect& effect : sorted) {
    if (effect.verdict == Verdict::unknown) {
      unknown.push_back(effect.axis);
    } else if (effect.verdict == Verdict::none) {
      idle.push_back(effect.axis);
      noise = std::max(noise, effect.noise);
    } else if (lines.size() < most_sentences) {
      lines.push_back(fmt::format("  {}: {}.", effect.axis, effect_sentence(effect, parameters, effects.of == "time")));
    } else {
      lesser.push_back(effect.axis);
    }
  }
  if (!lesser.empty()) lines.push_back(fmt::format("  Also {}; the JSON has the figures.", in_words(lesser)));
  if (!idle.empty()) {
    lines.push_back(fmt::format(
        "  {} {} matter{}.", in_words(idle), idle.size() > 1 ? "don't" : "doesn't",
        noise > notable_noise ? fmt::format(", as far as intervals of ±{:.0f}% can tell", noise * 100) : ""));
  }
  if (lines.empty() && (!(effects.is_blind || effects.lacks_intervals) || unknown.empty())) return lines;
  if (!unknown.empty())
    lines.push_back(fmt::format("  Not known for {}: {}.", in_words(unknown), why_unknown(effects)));
  lines.insert(lines.begin(),
               fmt::format("What matters for {}{}, with the rest equal{}:", predicted ? "predicted " : "", effects.of,
                           effects.is_sample ? " (among the points tried; an axis may matter more)" : ""));
  return lines;
}

Json effect_fields(const Effects& effects, const ShownParameters& parameters) {
  constexpr std::array<const char*, 4> answers{"yes", "sometimes", "no", "unknown"};
  Json fields = Json::array();
  for (const Effect& effect : effects.axes) {
    const bool is_known = effect.verdict != Verdict::unknown;
    fields.push_back({{"axis", effect.axis},
                      {"ratio", is_known ? Json(effect.ratio) : Json()},
                      {"best", axis_value(effect, parameters, effect.best)},
                      {"worst", axis_value(effect, parameters, effect.worst)},
                      {"matters", answers.at(static_cast<size_t>(effect.verdict))},
                      {"of", effects.of},
                      {"sampled", effects.is_sample}});
  }
  return fields;
}

}  // namespace runner
