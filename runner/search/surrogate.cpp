// Fits the Gaussian process, and rates choices by their expected improvement.
#include "runner/search/surrogate.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace runner {
namespace {

// All variances here are in units of the scores' own. This one is of their overall level.
constexpr float level_variance = 1;
// The earlier model's prediction applies by an unknown factor, with this mean and variance. The mean is low, so that
// the first round still explores, and an unlike problem is soon recognised.
constexpr float carry_guess = 0.25F;
constexpr float carry_variance = 0.3F;
constexpr float usual_carry_weight = 0.05F;
// A failure may lie next to the best point, so one alone says little of its neighbours. Several of them do.
constexpr float failure_noise = 1;
constexpr float usual_noise = 0.01F;
// Of each setting's logarithm, around its usual value.
constexpr float setting_variance = 2;
// With less noise, single precision couldn't factorize the covariances of points that are nearly alike.
constexpr float least_noise = 1e-3F;
// Only a gain past this counts. Otherwise whole rounds go to near copies of the best point.
constexpr float least_gain = 0.4F;

float expected_improvement(float lead, float variance) {
  const float gain = lead - least_gain;
  const double deviation = std::sqrt(std::max(variance, 1e-6F));
  const double z = gain / deviation;
  // The formula underflows for hopeless choices, so those are ordered by z, below all others.
  if (z < -8) return static_cast<float>(z);
  const double density = std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  return static_cast<float>(gain * std::erfc(-z / std::numbers::sqrt2) / 2 + deviation * density);
}

}  // namespace

Surrogate::Surrogate(const std::vector<Feature>& features, const Surrogate* earlier)
    : features_(&features), earlier_(earlier), usual_(features.size() + 3) {
  Eigen::Index at = 0;
  for (const Feature& feature : features) usual_[at++] = std::log(feature.usual_weight);
  usual_.tail(3) << std::log(usual_carry_weight), 0, std::log(usual_noise);
  settings_ = earlier == nullptr ? usual_ : earlier->settings_;
  learn({});
}

float Surrogate::signal() const { return std::exp(settings_[settings_.size() - 2]); }
float Surrogate::noise() const { return least_noise * signal() + std::exp(settings_[settings_.size() - 1]); }

Surrogate::Matrix Surrogate::encode(std::span<const Choice> choices) const {
  Matrix inputs = Matrix::Zero(std::ssize(choices), std::ssize(*features_) + 1);
  for (Eigen::Index column = 0; column + 1 < inputs.cols(); ++column) {
    const Feature& feature = (*features_)[column];
    for (Eigen::Index row = 0; row < inputs.rows(); ++row)
      inputs(row, column) = feature.levels[choices[row][feature.dimension]];
  }
  if (earlier_ != nullptr) {
    const Matrix& points = earlier_->inputs_;
    inputs.col(inputs.cols() - 1) =
        earlier_->covariances(inputs, points, earlier_->likeness(inputs, points)) * earlier_->coefficients_;
  }
  return inputs;
}

// The kernel: how alike each row's choice is to each column's. It falls with the sum of their weighted distances,
// which suits a surface with steps and kinks.
Surrogate::Matrix Surrogate::likeness(const Matrix& rows, const Matrix& columns) const {
  const Vector weights = settings_.array().exp();
  Matrix distances = Matrix::Zero(rows.rows(), columns.rows());
  for (Eigen::Index other = 0; other < columns.rows(); ++other)
    for (Eigen::Index input = 0; input < rows.cols(); ++input)
      distances.col(other).array() +=
          weights[input] * (rows.col(input).array() - columns(other, input)).abs().min(1.0F);
  // The limit keeps subnormal numbers, which are slow, out of later products.
  return signal() * (-distances.array().min(20.0F)).exp();
}

// Adds the terms for the level and for the earlier model to the likeness.
Surrogate::Matrix Surrogate::covariances(const Matrix& rows, const Matrix& columns, Matrix alike) const {
  alike.array() += level_variance;
  if (earlier_ != nullptr)
    alike.noalias() += carry_variance * rows.col(rows.cols() - 1) * columns.col(rows.cols() - 1).transpose();
  return alike;
}

void Surrogate::set_points(const std::vector<ScoredChoice>& points) {
  std::vector<Choice> choices;
  scores_.resize(std::ssize(points));
  extra_noise_.resize(std::ssize(points));
  for (const ScoredChoice& point : points) {
    scores_[std::ssize(choices)] = point.score;
    extra_noise_[std::ssize(choices)] = point.failed ? failure_noise : 0;
    choices.push_back(point.choice);
  }
  inputs_ = encode(choices);
  best_ = -2;  // typical of a first round's best
  if (points.empty()) return;
  scores_.array() -= scores_.mean();
  scores_ /= std::max(std::sqrt(scores_.squaredNorm() / static_cast<float>(points.size())), 1e-4F);
  best_ = scores_.minCoeff();
  scores_ -= carry_guess * inputs_.col(inputs_.cols() - 1);
}

void Surrogate::factorize(Matrix covariance) {
  covariance.diagonal() += extra_noise_;
  float added = noise();
  for (int tries = 0; tries < 10; ++tries, added *= 4) {
    covariance.diagonal().array() += added;
    if (factor_.compute(covariance).info() == Eigen::Success) break;
  }
  coefficients_ = factor_.solve(Matrix(scores_));
}

void Surrogate::learn(const std::vector<ScoredChoice>& points) {
  set_points(points);
  if (!points.empty()) factorize(covariances(inputs_, inputs_, likeness(inputs_, inputs_)));
}

// The slope, in each setting, of the logarithm of the points' likelihood times the settings' own probability.
Surrogate::Vector Surrogate::gradient() {
  const Eigen::Index count = inputs_.rows();
  const Eigen::Index last = inputs_.cols() - 1;
  const Matrix alike = likeness(inputs_, inputs_);
  factorize(covariances(inputs_, inputs_, alike));
  Matrix surprise = -factor_.solve(Matrix(Matrix::Identity(count, count)));
  surprise.noalias() += coefficients_ * coefficients_.transpose();
  const Matrix pull = surprise.cwiseProduct(alike);

  Vector slope = Vector::Zero(settings_.size());
  for (Eigen::Index input = 0; input <= last; ++input) {
    for (Eigen::Index point = 1; point < count; ++point) {
      const auto distances = (inputs_.col(input).head(point).array() - inputs_(point, input)).abs().min(1.0F);
      slope[input] -= (pull.col(point).head(point).array() * distances).sum();
    }
    slope[input] *= std::exp(settings_[input]);
  }
  slope[last + 1] = (pull.sum() + least_noise * signal() * surprise.trace()) / 2;
  slope[last + 2] = std::exp(settings_[last + 2]) * surprise.trace() / 2;
  return slope - (settings_ - usual_) / setting_variance;
}

// Resilient propagation: each setting has a stride of its own, which grows while its slope keeps its sign.
void Surrogate::tune(const std::vector<ScoredChoice>& points, int steps) {
  if (points.empty() || points.front().score == points.back().score) return;
  set_points(points);
  Vector strides = Vector::Constant(settings_.size(), 0.25F);
  Vector previous = Vector::Zero(settings_.size());
  for (int step = 0; step < steps; ++step) {
    const Vector slope = gradient();
    for (Eigen::Index i = 0; i < slope.size(); ++i) {
      strides[i] *= slope[i] * previous[i] < 0 ? 0.5F : 1.2F;
      const float move = std::copysign(std::min(strides[i], 2 * std::abs(slope[i])), slope[i]);
      settings_[i] = std::clamp(settings_[i] + move, usual_[i] - 6, usual_[i] + 5);
    }
    previous = slope;
  }
}

Surrogate::Forecast Surrogate::forecast(const Matrix& inputs) const {
  const auto carried = inputs.col(inputs.cols() - 1).array();
  Forecast result{carry_guess * carried, signal() + level_variance + carry_variance * carried.square(),
                  covariances(inputs, inputs_, likeness(inputs, inputs_))};
  if (inputs_.rows() == 0) return result;
  result.mean += result.explained * coefficients_;
  factor_.matrixU().solveInPlace<Eigen::OnTheRight>(result.explained);
  for (Eigen::Index point = 0; point < inputs_.rows(); ++point)
    result.variance -= result.explained.col(point).cwiseAbs2();
  return result;
}

std::vector<float> Surrogate::promise(std::span<const Choice> choices) const {
  // Blocks of this many choices stay in the processor's cache.
  constexpr size_t block = 256;
  std::vector<float> promises;
  for (size_t first = 0; first < choices.size(); first += block) {
    const Forecast expected = forecast(encode(choices.subspan(first, std::min(block, choices.size() - first))));
    for (Eigen::Index i = 0; i < expected.mean.size(); ++i)
      promises.push_back(expected_improvement(best_ - expected.mean[i], expected.variance[i]));
  }
  return promises;
}

// Each pending or picked choice is assumed to score just as predicted. That leaves the means as they are, and takes
// away some of the variance of the choices near it.
std::vector<Choice> Surrogate::pick(std::span<const Choice> choices, std::span<const Choice> pending,
                                    size_t count) const {
  if (choices.empty()) return {};
  std::vector<Choice> all(pending.begin(), pending.end());
  all.insert(all.end(), choices.begin(), choices.end());
  const Matrix inputs = encode(all);
  Forecast expected = forecast(inputs);
  const auto rounds = static_cast<Eigen::Index>(pending.size() + std::min(count, choices.size()));
  const Eigen::Index known = inputs_.rows();
  expected.explained.conservativeResize(Eigen::NoChange, known + rounds);

  std::vector<Choice> picked;
  std::vector<bool> taken(all.size());
  float best = best_;
  const auto most_promising = [&] {
    std::vector<float> promises(all.size());
    for (Eigen::Index i = 0; i < inputs.rows(); ++i)
      promises[i] = taken[i] ? -HUGE_VALF : expected_improvement(best - expected.mean[i], expected.variance[i]);
    return std::ranges::max_element(promises) - promises.begin();
  };
  for (Eigen::Index round = 0; round < rounds; ++round) {
    const bool is_pending = round < std::ssize(pending);
    const Eigen::Index next = is_pending ? round : most_promising();
    if (!is_pending) picked.push_back(all[next]);
    taken[next] = true;
    best = std::min(best, expected.mean[next]);

    const Matrix input = inputs.row(next);
    const auto before = expected.explained.leftCols(known + round);
    Vector shared = covariances(inputs, input, likeness(inputs, input));
    shared -= before * Vector(before.row(next));
    shared /= std::sqrt(std::max(expected.variance[next], 0.0F) + noise());
    expected.explained.col(known + round) = shared;
    expected.variance -= shared.cwiseAbs2();
  }
  return picked;
}

}  // namespace runner
