// What a study sets out to predict. A model has some outputs, which a loss judges and a response
// turns into a prediction. Each kind of outcome is one file in outcomes/.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "algebra/gram.hpp"
#include "data/matrix.hpp"
#include "rpensemble/metrics.hpp"
#include "study/link.hpp"

namespace rpensemble::detail {

class Study;

/// Rows with like outcomes have one level. Folds and samples keep the levels in proportion.
struct Levels {
  Levels(std::vector<int> levels, Index count) : of_row(std::move(levels)), sizes(count) {
    for (const int level : of_row) ++sizes[level];
  }

  Index count() const { return std::ssize(sizes); }
  Levels of_rows(std::span<const std::int32_t> rows) const {
    std::vector<int> levels(rows.size());
    std::ranges::transform(rows, levels.begin(), [&](Index row) { return of_row[row]; });
    return {std::move(levels), count()};
  }

  std::vector<int> of_row;
  std::vector<Index> sizes;
};

/// Of every row of a study, each by a model that did not train on it.
struct HeldOutPredictions : Predictions {
  /// Rows with one number have predictions that can be ranked against each other.
  Rows pools;
};

/// What least squares fits on some rows. Outputs that sum to 0 leave out the first.
struct Targets {
  Eigen::MatrixXd values;
  /// They average about 1.
  Eigen::VectorXd weights;
};

/// The negative log likelihood of some rows. Outputs are added to those of a model that knows no
/// feature, so outputs of 0 stand for that model.
class Loss {
 public:
  /// Each is rows x outputs. A row's Hessian is diag(curvature) - coupling coupling', and its
  /// coupling is either 0, or its curvature and then sums to 1.
  struct Slopes {
    const Eigen::MatrixXd& gradient;
    const Eigen::MatrixXd& curvature;
    const Eigen::MatrixXd& coupling;
  };

  virtual ~Loss() = default;
  virtual double value(const Eigen::MatrixXd& outputs) = 0;
  /// At the outputs that `value` last had.
  virtual Slopes slopes() = 0;
};

/// From a row's outputs to its prediction.
class Response {
 public:
  virtual ~Response() = default;
  virtual void apply(std::span<double> outputs) const = 0;
  /// The way back, up to what `apply` ignores.
  virtual void invert(std::span<double> prediction) const = 0;
  /// What it adds to an output first.
  virtual double shift(Index output) const = 0;
  virtual void store(Record& stack) const = 0;
};

class Outcome;
using SharedOutcome = std::shared_ptr<const Outcome>;
using SharedResponse = std::shared_ptr<const Response>;

/// The outcome of each row. It never changes.
class Outcome {
 public:
  explicit Outcome(Levels levels) : levels_(std::move(levels)) {}
  virtual ~Outcome() = default;

  const Levels& levels() const { return levels_; }
  /// Of a level, for messages.
  virtual std::string name(Index level) const = 0;
  virtual Index n_outputs() const = 0;
  /// Of these rows, in this order.
  virtual SharedOutcome of_rows(std::span<const std::int32_t> rows) const = 0;
  virtual void store(Record& reference) const = 0;

  virtual Targets targets(std::span<const std::int32_t> rows) const = 0;
  /// For a learner that gave these rows these scores when they were held out.
  virtual Link link(ScoreKind kind, const Rows& rows, const RowMatrix& scores) const = 0;
  /// Of some of the rows that were held out.
  virtual std::unique_ptr<Loss> loss(const Rows& rows, const Rows& held_out) const = 0;
  /// The outputs for a new row that no feature speaks for.
  virtual std::vector<double> baseline() const = 0;
  /// The constant outputs that best fit a sample with so many rows of each level.
  virtual std::vector<double> constant_fit(std::span<const Index> sizes) const = 0;

  /// How wrong some outputs, or a prediction, are for a row: from 0 to 1.
  virtual double error(Index row, std::span<const double> prediction) const = 0;
  /// The mean error of the best constant prediction.
  virtual double chance_error() const = 0;
  virtual std::vector<Metric> metrics(const Study& study,
                                      std::span<const HeldOutPredictions> repeats) const = 0;
  /// A number that grows with the worth of such predictions, and its name.
  virtual double strength(const Study& study, const HeldOutPredictions& predictions) const = 0;
  virtual std::string strength_name() const = 0;

 private:
  Levels levels_;
};

SharedResponse read_response(const Record& stack, Index n_outputs);
SharedOutcome read_outcome(const Record& reference, Index n_outputs);

}  // namespace rpensemble::detail
