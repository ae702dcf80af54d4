#include "runner/render/effects.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>
#include <set>
#include <span>
#include <unordered_set>

#include "runner/support/median.hpp"

namespace runner {
namespace {

// Costs are logarithms, so a difference of costs is a ratio. A smaller gap than this between two intervals isn't clear.
constexpr double least_gap = 0.01;
// Among many settings, a few small gaps arise by chance. Fewer than this share of them count only if they are large.
constexpr double share_by_chance = 0.05;
constexpr double large_gap = 0.1;
// In a run that has only a sample of its space, an effect needs this many settings.
constexpr size_t least_sampled_settings = 3;

// The pooled replicates of one combination of the axes' values.
struct Cell {
  uint64_t key = 0;  // the sum of its axes' keys
  size_t point = 0;
  uint64_t origin = 0;  // equal for cells that have the same value from the same measurement
  double cost = 0;      // lower is better
  double reach = 0;     // of its interval, on either side; negative while it is unknown
  bool doubtful = false;
};

// The cells that differ in one axis alone.
using Setting = std::span<const Cell* const>;

// SplitMix64's finalizer.
uint64_t scrambled(uint64_t bits) {
  bits = (bits ^ bits >> 30U) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27U) * 0x94D049BB133111EB;
  return bits ^ bits >> 31U;
}

uint64_t axis_key(size_t axis, uint32_t row) { return scrambled((axis + 1) << 32U | row); }

// Whether the objective says more than the time does, and is positive, so that its ratios mean something.
bool compares_objective(const StoredRun& run) {
  if (run.problems.empty() || run.problems[0].expression == "time") return false;
  bool any = false;
  for (const StoredPoint& point : run.points) {
    if (!point.objective || !point.objective->objective) continue;
    if (*point.objective->objective <= 0) return false;
    any = true;
  }
  return any;
}

// A cell for one point, without its key. Empty if the point has no value.
std::optional<Cell> cell_of(const StoredRun& run, size_t point, bool of_objective) {
  const PointRecord& record = run.points[point].record;
  const std::optional<ObjectiveRecord>& own = run.points[point].objective;
  if (of_objective && !own) return std::nullopt;
  const std::optional<double>& value = of_objective ? own->objective : record.median_us;
  const std::optional<double>& low = of_objective ? own->low : record.ci_low_us;
  const std::optional<double>& high = of_objective ? own->high : record.ci_high_us;
  if (record.status != "ok" || !value || *value <= 0 || !std::isfinite(*value)) return std::nullopt;
  const auto measurement = static_cast<uint64_t>(record.same_as.value_or(record.point_id));
  const double sign = of_objective && run.problems[0].goal == "maximize" ? -1 : 1;
  return Cell{0,
              point,
              scrambled(scrambled(measurement) + std::bit_cast<uint64_t>(*value)),
              sign * std::log(*value),
              low && high ? std::log1p(std::max(std::abs(*value - *low), std::abs(*high - *value)) / *value) : -1,
              record.doubtful};
}

// Replicates are pooled by their median. Their scatter widens the interval, since it is noise too.
Cell pooled(std::span<const Cell> replicates) {
  Cell cell = replicates[0];
  if (replicates.size() == 1) return cell;
  std::vector<double> costs;
  std::vector<double> reaches;
  for (const Cell& replicate : replicates) costs.push_back(replicate.cost);
  cell.cost = median(costs);
  for (const Cell& replicate : replicates) {
    reaches.push_back(std::max(replicate.reach, std::abs(replicate.cost - cell.cost)));
    cell.doubtful = cell.doubtful || replicate.doubtful;
  }
  cell.reach = median(reaches);
  return cell;
}

// The reach to assume if the run was measured, but no point has an interval. One point's few samples may agree by luck,
// so this is the mean over the points.
std::optional<double> reach_without_intervals(const StoredRun& run) {
  double sum = 0;
  double count = 0;
  for (const StoredPoint& point : run.points) {
    const PointRecord& record = point.record;
    if (record.ci_low_us) return std::nullopt;
    if (!record.min_us || !record.median_us) continue;
    sum += assumed_reach(record.samples, *record.min_us, *record.median_us);
    ++count;
  }
  return count > 0 ? std::optional(std::log1p(sum / count)) : std::nullopt;
}

std::vector<Cell> cells_of(const StoredRun& run, const std::vector<StoredAxis>& axes, bool of_objective,
                           double default_reach) {
  std::vector<Cell> singles;
  std::vector<double> reaches;
  for (size_t point = 0; point < run.points.size(); ++point) {
    auto cell = cell_of(run, point, of_objective);
    if (!cell) continue;
    for (size_t axis = 0; axis < axes.size(); ++axis) cell->key += axis_key(axis, axes[axis].rows[point]);
    if (cell->reach >= 0) reaches.push_back(cell->reach);
    singles.push_back(*cell);
  }
  // A point with too few samples for an interval is taken to be as noisy as the others.
  const double typical_reach = reaches.empty() ? default_reach : median(reaches);
  for (Cell& cell : singles) cell.reach = cell.reach < 0 ? typical_reach : cell.reach;
  std::ranges::stable_sort(singles, {}, &Cell::key);
  std::vector<Cell> cells;
  for (auto first = singles.begin(); first != singles.end();) {
    const auto last = std::find_if(first, singles.end(), [&](const Cell& cell) { return cell.key != first->key; });
    cells.push_back(pooled({first, last}));
    first = last;
  }
  return cells;
}

// The distance from one cell's interval up to another's. Negative if they overlap, or `worse` is the better one.
double gap_between(const Cell& better, const Cell& worse) {
  return (worse.cost - worse.reach) - (better.cost + better.reach);
}

bool is_beyond_chance(size_t count, size_t settings, double widest_gap) {
  return count > 0 &&
         (static_cast<double>(count) >= share_by_chance * static_cast<double>(settings) || widest_gap > large_gap);
}

// Finds the effect of one axis.
class AxisComparison {
 public:
  AxisComparison(const std::vector<Cell>& cells, const StoredAxis& axis, size_t number) : axis_(axis) {
    std::vector<std::pair<uint64_t, const Cell*>> keyed;
    keyed.reserve(cells.size());
    for (const Cell& cell : cells) keyed.emplace_back(cell.key - axis_key(number, row(&cell)), &cell);
    std::ranges::sort(keyed);
    members_.reserve(keyed.size());
    for (const auto& [key, cell] : keyed) members_.push_back(cell);
    std::vector<Setting> all;
    for (size_t first = 0, last = 0; first < keyed.size(); first = last, ++all_settings_) {
      while (last < keyed.size() && keyed[last].first == keyed[first].first) ++last;
      if (last - first > 1) all.push_back(Setting(members_).subspan(first, last - first));
    }
    compares_every_value_ = has_every_value(all);
    keep_telling(all);
  }

  [[nodiscard]] Effect effect(bool is_sample) const {
    Effect effect;
    effect.axis = axis_.name;
    effect.parameters = axis_.parameters;
    const size_t least = is_sample ? std::min(least_sampled_settings, all_settings_) : 1;
    const std::vector<Pair> pairs = extreme_pairs(least);
    if (pairs.empty()) return effect;
    describe_pairs(pairs, effect);
    effect.is_rare = 2 * pairs.size() < settings_.size();
    if (effect.verdict != Effect::Verdict::steady) describe_settings(effect);
    // Values that were never compared might matter.
    if (effect.verdict == Effect::Verdict::none && !compares_every_value_) effect.verdict = Effect::Verdict::unknown;
    if (effect.verdict == Effect::Verdict::unknown) effect.best = effect.worst = std::nullopt;
    return effect;
  }

 private:
  struct Pair {
    const Cell* best;
    const Cell* worst;
  };

  [[nodiscard]] uint32_t row(const Cell* cell) const { return axis_.rows[cell->point]; }

  [[nodiscard]] bool has_every_value(const std::vector<Setting>& settings) const {
    std::vector<bool> compared(axis_.examples.size());
    for (const Setting setting : settings) {
      for (const Cell* cell : setting) compared[row(cell)] = true;
    }
    return std::ranges::all_of(members_, [&](const Cell* cell) { return compared[row(cell)]; });
  }

  // Settings that repeat each other's measurements count once. Where all values share one measurement, the steps don't
  // use the axis, so such settings count only if there are no others.
  void keep_telling(const std::vector<Setting>& all) {
    std::unordered_set<uint64_t> seen;
    for (const Setting setting : all) {
      if (std::ranges::all_of(setting, [&](const Cell* cell) { return cell->origin == setting[0]->origin; })) continue;
      uint64_t origins = 0;
      for (const Cell* cell : setting) origins += scrambled(cell->origin + row(cell));
      if (seen.insert(origins).second) settings_.push_back(setting);
    }
    if (settings_.empty()) settings_ = all;
  }

  // Each value's mean cost, less that of its settings. A value that `where` allows only in slow settings mustn't look
  // slow, so the settings' levels and the values' scores are fitted in turns.
  [[nodiscard]] std::vector<double> scores() const {
    constexpr int most_turns = 20;
    std::vector<double> scores(axis_.examples.size());
    for (int turn = 0; turn < most_turns; ++turn) {
      std::vector<double> sums(scores.size());
      std::vector<double> counts(scores.size());
      for (const Setting setting : settings_) {
        double level = 0;
        for (const Cell* cell : setting) level += cell->cost - scores[row(cell)];
        level /= static_cast<double>(setting.size());
        for (const Cell* cell : setting) {
          sums[row(cell)] += cell->cost - level;
          counts[row(cell)] += 1;
        }
      }
      double change = 0;
      for (size_t value = 0; value < scores.size(); ++value) {
        const double score = sums[value] / std::max(counts[value], 1.0);
        change = std::max(change, std::abs(score - scores[value]));
        scores[value] = score;
      }
      if (change < 1e-3) break;
    }
    return scores;
  }

  [[nodiscard]] std::vector<Pair> pairs_of(uint32_t best, uint32_t worst) const {
    std::vector<Pair> pairs;
    for (const Setting setting : settings_) {
      Pair pair{nullptr, nullptr};
      for (const Cell* cell : setting) {
        if (row(cell) == best) pair.best = cell;
        if (row(cell) == worst) pair.worst = cell;
      }
      if (pair.best != nullptr && pair.worst != nullptr) pairs.push_back(pair);
    }
    return pairs;
  }

  // The cells of the two values that are furthest apart, of those that meet in at least `least` settings.
  [[nodiscard]] std::vector<Pair> extreme_pairs(size_t least) const {
    constexpr size_t most_tries = 64;
    const std::vector<double> score = scores();
    std::set<std::tuple<double, uint32_t, uint32_t>> by_distance;
    for (const Setting setting : settings_) {
      const auto [best, worst] =
          std::ranges::minmax(setting, {}, [&](const Cell* cell) { return std::pair(score[row(cell)], row(cell)); });
      by_distance.emplace(score[row(best)] - score[row(worst)], row(best), row(worst));
    }
    size_t tries = 0;
    for (const auto& [distance, best, worst] : by_distance) {
      if (++tries > most_tries) break;
      std::vector<Pair> pairs = pairs_of(best, worst);
      if (pairs.size() >= least) return pairs;
    }
    return {};
  }

  // Compares the two extreme values.
  static void describe_pairs(std::vector<Pair> pairs, Effect& effect) {
    const auto differences = [&] {
      std::vector<double> found;
      found.reserve(pairs.size());
      for (const Pair& pair : pairs) found.push_back(pair.worst->cost - pair.best->cost);
      return found;
    };
    // The scores are means, so the median may order the two the other way.
    if (median(differences()) < 0) {
      for (Pair& pair : pairs) std::swap(pair.best, pair.worst);
    }
    size_t forward = 0;
    size_t doubtful = 0;
    double widest_reversal = 0;
    std::vector<double> reaches;
    for (const auto& [best, worst] : pairs) {
      if (gap_between(*best, *worst) > least_gap) ++forward;
      if (gap_between(*worst, *best) > least_gap) ++effect.reversed;
      if (best->doubtful || worst->doubtful) ++doubtful;
      widest_reversal = std::max(widest_reversal, gap_between(*worst, *best));
      reaches.push_back(std::max(best->reach, worst->reach));
    }
    if (!is_beyond_chance(effect.reversed, pairs.size(), widest_reversal)) effect.reversed = 0;
    const std::vector<double> found = differences();
    effect.verdict = 2 * forward > pairs.size() ? Effect::Verdict::steady : Effect::Verdict::none;
    effect.best = pairs[0].best->point;
    effect.worst = pairs[0].worst->point;
    effect.ratio = std::exp(median(found));
    effect.least = std::exp(std::ranges::min(found));
    effect.most = std::exp(std::ranges::max(found));
    effect.settings = pairs.size();
    effect.noise = std::expm1(median(reaches));
    effect.doubtful = 2 * doubtful > pairs.size();
  }

  // Whether any of these pairs of a better and a worse value is clearly the other way round in some setting.
  [[nodiscard]] bool is_ever_reversed(const std::set<std::pair<uint32_t, uint32_t>>& extremes) const {
    constexpr size_t most_tries = 64;
    return std::ranges::any_of(extremes | std::views::take(most_tries), [&](const auto& values) {
      return std::ranges::any_of(pairs_of(values.first, values.second),
                                 [](const Pair& pair) { return gap_between(*pair.worst, *pair.best) > least_gap; });
    });
  }

  // No two values differ in most settings. This looks for settings in which any two do.
  void describe_settings(Effect& effect) const {
    std::vector<double> ranges;
    std::vector<double> clear_ranges;
    std::set<std::pair<uint32_t, uint32_t>> extremes;
    double widest_gap = 0;
    size_t doubtful = 0;
    for (const Setting setting : settings_) {
      const Cell* best = std::ranges::min(setting, {}, [](const Cell* cell) { return cell->cost + cell->reach; });
      const Cell* worst = std::ranges::max(setting, {}, [](const Cell* cell) { return cell->cost - cell->reach; });
      ranges.push_back(std::max(worst->cost - best->cost, 0.0));
      if (gap_between(*best, *worst) <= least_gap) continue;
      widest_gap = std::max(widest_gap, gap_between(*best, *worst));
      clear_ranges.push_back(ranges.back());
      extremes.emplace(row(best), row(worst));
      if (best->doubtful || worst->doubtful) ++doubtful;
    }
    if (!is_beyond_chance(clear_ranges.size(), settings_.size(), widest_gap)) return;
    effect.verdict = Effect::Verdict::sometimes;
    const bool agree = extremes.size() == 1;
    effect.best = agree ? std::optional(axis_.examples[extremes.begin()->first]) : std::nullopt;
    effect.worst = agree ? std::optional(axis_.examples[extremes.begin()->second]) : std::nullopt;
    effect.ratio = std::exp(median(ranges));
    effect.least = std::exp(std::ranges::min(clear_ranges));
    effect.most = std::exp(std::ranges::max(clear_ranges));
    effect.settings = settings_.size();
    effect.clear = clear_ranges.size();
    effect.changes_order = is_ever_reversed(extremes);
    effect.doubtful = 2 * doubtful > effect.clear;
  }

  const StoredAxis& axis_;
  std::vector<const Cell*> members_;  // each setting is a part of this
  std::vector<Setting> settings_;     // those that compare something
  size_t all_settings_ = 0;
  bool compares_every_value_ = false;
};

}  // namespace

Effects effects_of(const StoredRun& run, const ShownParameters& parameters) {
  Effects effects;
  const bool of_objective = compares_objective(run);
  if (of_objective) effects.of = run.problems[0].expression;
  const std::vector<StoredAxis> axes = varying_axes(run, parameters);
  const std::optional<double> assumed = reach_without_intervals(run);
  const std::vector<Cell> cells = cells_of(run, axes, of_objective, assumed.value_or(0));
  effects.is_sample =
      run.record.status != "complete" || std::ranges::any_of(run.problems, [](const ProblemRecord& problem) {
        return !problem.space || problem.tried < *problem.space;
      });
  const auto is_own = [](const KernelRecord& kernel) { return !kernel.compiler.empty(); };
  effects.is_blind = run.record.predicted && std::ranges::any_of(run.points, [&](const StoredPoint& point) {
                       return std::ranges::any_of(point.kernels, is_own);
                     });
  effects.lacks_intervals = !of_objective && assumed.has_value();
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    Effect& effect = effects.axes.emplace_back(AxisComparison(cells, axes[axis], axis).effect(effects.is_sample));
    if ((effects.is_blind || effects.lacks_intervals) && effect.verdict == Effect::Verdict::none)
      effect.verdict = Effect::Verdict::unknown;
  }
  return effects;
}

}  // namespace runner
