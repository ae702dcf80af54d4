// The model of a problem: a Gaussian process that predicts a choice's score, and how uncertain that is. The closer two
// choices are in their weighted features, the more alike it expects their scores to be. It works in single precision,
// which is twice as fast and far finer than the noise of a measurement.
#pragma once

#include <span>

#include <Eigen/Cholesky>

#include "runner/search/features.hpp"
#include "runner/search/scores.hpp"

namespace runner {

class Surrogate {
 public:
  // `earlier` is a model of earlier problems, or null. Its prediction is one more feature, and the first guess at a
  // score. The points then show how far to trust it. It and `features` must outlive this model.
  Surrogate(const std::vector<Feature>& features, const Surrogate* earlier);

  // Takes up to `steps` towards the weights and the noise that best explain the points, which are in order
  // of their scores. Call learn() afterwards.
  void tune(const std::vector<ScoredChoice>& points, int steps);
  // Replaces the points that predictions rest on.
  void learn(const std::vector<ScoredChoice>& points);

  // By how much each choice is expected to beat the best point.
  [[nodiscard]] std::vector<float> promise(std::span<const Choice> choices) const;
  // Picks up to `count` choices, each the most promising one given that the pending choices and those picked before it
  // will be measured too. That keeps a round from crowding into one spot.
  [[nodiscard]] std::vector<Choice> pick(std::span<const Choice> choices, std::span<const Choice> pending,
                                         size_t count) const;

 private:
  using Matrix = Eigen::MatrixXf;
  using Vector = Eigen::VectorXf;
  struct Forecast {
    Vector mean;
    Vector variance;
    Matrix explained;  // for each choice, a row: its covariances with the points, times the inverse of their factor
  };

  [[nodiscard]] Matrix encode(std::span<const Choice> choices) const;
  [[nodiscard]] Matrix likeness(const Matrix& rows, const Matrix& columns) const;
  [[nodiscard]] Matrix covariances(const Matrix& rows, const Matrix& columns, Matrix alike) const;
  [[nodiscard]] Forecast forecast(const Matrix& inputs) const;
  [[nodiscard]] Vector gradient();
  void set_points(const std::vector<ScoredChoice>& points);
  void factorize(Matrix covariance);
  [[nodiscard]] float signal() const;
  [[nodiscard]] float noise() const;

  const std::vector<Feature>* features_;
  const Surrogate* earlier_;
  Vector usual_;        // the logarithms of each input's weight, the signal's variance and the noise's, before tuning
  Vector settings_;     // the same, tuned
  Matrix inputs_;       // for each point, a row: its features, and the earlier model's prediction
  Vector scores_;       // with mean 0 and variance 1, less the first guess
  Vector extra_noise_;  // for the points that failed
  Eigen::LLT<Matrix> factor_;
  Vector coefficients_;
  float best_ = 0;  // the score to beat
};

}  // namespace runner
