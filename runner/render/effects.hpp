// Works out how much each axis of a stored run matters.
//
// Only points that differ in one axis alone are compared. A *setting* of an axis is one combination of the other axes'
// values. Nothing is fitted or extrapolated, so every ratio is the median of ratios that the run really had.
#pragma once

#include "runner/render/axes.hpp"

namespace runner {

struct Effect {
  enum class Verdict : uint8_t {
    steady,     // `worst` is clearly worse than `best` in most settings
    sometimes,  // the axis matters in some settings, or in opposite directions
    none,       // its values are within each other's intervals
    unknown,    // too few points differ in this axis alone, or the model or the samples can't tell them apart
  };

  std::string axis;
  std::vector<size_t> parameters;  // as in StoredAxis
  Verdict verdict = Verdict::unknown;
  // Points that have the axis's best and worst value. Empty if that is unknown, or depends on the setting.
  std::optional<size_t> best, worst;
  double ratio = 1;            // the median over the settings
  double least = 1, most = 1;  // the extremes among the settings that the verdict rests on
  size_t settings = 0;         // how many were compared
  bool is_rare = false;        // they are fewer than half of the settings, since the others lack one of the two values
  size_t clear = 0;            // with `sometimes`, in how many of them the axis matters
  size_t reversed = 0;         // in how many `best` is clearly the worse one
  bool changes_order = false;  // with `sometimes`, two values are clearly in one order here, and the other there
  double noise = 0;            // the typical reach of an interval, as a fraction
  bool doubtful = false;       // most of the settings have a doubtful time
};

struct Effects {
  std::string of = "time";       // what is compared: the time, or else the objective of `best`
  bool is_sample = false;        // the run has only some points of its space, so an axis may matter more than it shows
  bool is_blind = false;         // it is a prediction for the user's code, so no axis is known not to matter
  bool lacks_intervals = false;  // its points have too few samples, with the same result
  std::vector<Effect> axes;
};

// The effect of each axis that varies, in the file's order. Replicates are pooled, and points without a time left out.
Effects effects_of(const StoredRun& run, const ShownParameters& parameters);

}  // namespace runner
