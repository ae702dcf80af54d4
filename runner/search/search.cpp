// Conducts a round: fits the model to what was told, gathers candidates, and lets the model pick among them.
#include "runner/search/search.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <unordered_map>

#include "runner/search/candidates.hpp"
#include "runner/search/surrogate.hpp"

namespace runner {
namespace {

// The model's time grows with the cube of its points, so these bound the time of a round.
constexpr size_t most_points_learnt = 300;
constexpr size_t most_points_tuned_on = 150;
constexpr size_t most_points_carried = 250;
constexpr size_t most_pending_points = 128;
constexpr size_t most_points_picked = 256;
// The winners of earlier problems take up to half of each round, until a problem has this many points.
constexpr size_t opening_points = 8;

// Candidates with the model's rating of each.
class Ranking {
 public:
  explicit Ranking(const Surrogate& model) : model_(model) {}

  void add(std::vector<Choice> choices) {
    const std::vector<float> promises = model_.promise(choices);
    for (size_t i = 0; i < choices.size(); ++i) rated_.emplace_back(promises[i], std::move(choices[i]));
    std::ranges::stable_sort(rated_, std::greater{}, &Rated::first);
  }

  [[nodiscard]] std::vector<Choice> top(size_t count) const {
    std::vector<Choice> choices;
    for (size_t i = 0; i < std::min(count, rated_.size()); ++i) choices.push_back(rated_[i].second);
    return choices;
  }

 private:
  using Rated = std::pair<float, Choice>;
  const Surrogate& model_;
  std::vector<Rated> rated_;
};

}  // namespace

class Search::State {
 public:
  State(const std::vector<Dimension>& dimensions, uint64_t seed) : features_(features_of(dimensions)), random_(seed) {}

  void begin(Domain domain) {
    remember_problem();
    model_ = std::make_unique<Surrogate>(features_, earlier_model_.get());
    candidates_ = std::make_unique<Candidates>(std::move(domain));
    told_.clear();
    places_.clear();
    pending_.clear();
    tuned_on_ = 0;
  }

  std::vector<Choice> ask(size_t count) {
    if (!candidates_ || count == 0) return {};
    const size_t first = pending_.size();
    if (told_.size() + pending_.size() < opening_points) take(earlier_winners((count + 1) / 2));
    while (pending_.size() - first < count) {
      const size_t wanted = std::min(count - (pending_.size() - first), most_points_picked);
      if (take(choose(wanted)) < wanted) break;
    }
    return {pending_.begin() + static_cast<ptrdiff_t>(first), pending_.end()};
  }

  void tell(const Choice& choice, std::optional<double> cost) {
    if (!candidates_) throw std::logic_error("a search was told a cost before its first problem began");
    if (cost && !std::isfinite(*cost)) cost.reset();
    candidates_->mark_tried(choice);
    std::erase(pending_, choice);
    const auto [place, is_new] = places_.try_emplace(choice, told_.size());
    if (is_new) told_.emplace_back();
    told_[place->second] = {choice, cost};
  }

 private:
  size_t take(const std::vector<Choice>& choices) {
    for (const Choice& choice : choices) {
      candidates_->mark_tried(choice);
      pending_.push_back(choice);
    }
    return choices.size();
  }

  // Adds the finished problem to one model of all the earlier problems, in which the later ones have more points.
  void remember_problem() {
    std::vector<ScoredChoice> points = score_costs(told_);
    if (points.empty() || points.front().failed) return;
    std::erase(winners_, points.front().choice);
    winners_.insert(winners_.begin(), points.front().choice);
    const size_t room = most_points_carried - std::min(earlier_points_.size(), most_points_carried / 2);
    points = thin_out(std::move(points), room);
    std::ranges::move(thin_out(std::move(earlier_points_), most_points_carried - points.size()),
                      std::back_inserter(points));
    std::ranges::stable_sort(points, {}, &ScoredChoice::score);
    earlier_points_ = std::move(points);
    earlier_model_ = std::make_unique<Surrogate>(features_, nullptr);
    earlier_model_->tune(thin_out(earlier_points_, most_points_tuned_on), 15);
    earlier_model_->learn(earlier_points_);
  }

  [[nodiscard]] std::vector<Choice> earlier_winners(size_t count) const {
    std::vector<Choice> choices;
    for (const Choice& winner : winners_)
      if (choices.size() < count && candidates_->is_open(winner)) choices.push_back(winner);
    return choices;
  }

  void fit(const std::vector<ScoredChoice>& points) {
    // The settings change little unless there are a good many new points.
    if (points.size() > tuned_on_ + std::min(tuned_on_, most_points_learnt) / 10) {
      model_->tune(thin_out(points, most_points_tuned_on), points.size() > 2 * tuned_on_ ? 12 : 6);
      tuned_on_ = points.size();
    }
    model_->learn(thin_out(points, most_points_learnt));
  }

  // Before any result, all that the model knows is where it is uncertain, so it spreads the points over the space.
  std::vector<Choice> choose(size_t count) {
    std::vector<Choice> scattered = candidates_->scattered(random_, 500 + 2 * count, count);
    const std::vector<ScoredChoice> points = score_costs(told_);
    fit(points);

    // Climbs from the best points, and then from the most promising candidates.
    ChoiceSet known(scattered.begin(), scattered.end());
    Ranking ranking(*model_);
    ranking.add(std::move(scattered));
    std::vector<Choice> leaders;
    for (size_t i = 0; i < std::min<size_t>(points.size(), 8); ++i) leaders.push_back(points[i].choice);
    if (!winners_.empty()) leaders.push_back(winners_.front());
    ranking.add(candidates_->around(random_, leaders, 60, known));
    for (int climb = 0; climb < 3; ++climb) ranking.add(candidates_->around(random_, ranking.top(16), 20, known));

    const auto pending = std::span(pending_).last(std::min(pending_.size(), most_pending_points));
    return model_->pick(ranking.top(200 + 4 * count), pending, count);
  }

  std::vector<Feature> features_;
  std::mt19937_64 random_;

  // Of earlier problems.
  std::vector<Choice> winners_;  // the latest first
  std::vector<ScoredChoice> earlier_points_;
  std::unique_ptr<Surrogate> earlier_model_;

  // Of this problem.
  std::unique_ptr<Candidates> candidates_;
  std::unique_ptr<Surrogate> model_;
  std::vector<ToldCost> told_;
  std::unordered_map<Choice, size_t, ChoiceHash> places_;  // in told_
  std::vector<Choice> pending_;                            // asked for, but not told
  size_t tuned_on_ = 0;                                    // how many points had been told at the last tuning
};

Search::Search(const std::vector<Dimension>& dimensions, uint64_t seed)
    : state_(std::make_unique<State>(dimensions, seed)) {}
Search::Search(Search&& other) noexcept = default;
Search& Search::operator=(Search&& other) noexcept = default;
Search::~Search() = default;

void Search::begin(Domain domain) { state_->begin(std::move(domain)); }
std::vector<Choice> Search::ask(size_t count) { return state_->ask(count); }
void Search::tell(const Choice& choice, std::optional<double> cost) { state_->tell(choice, cost); }

}  // namespace runner
