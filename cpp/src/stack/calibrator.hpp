// From the families' held-out scores to their weights and the outputs' offsets.
#pragma once

#include "stack/plan.hpp"
#include "stack/regression.hpp"

namespace rpensemble::detail {

/// Alone, a family keeps some weight, so that its threshold exists.
constexpr double kLeastWeightAlone = 0.01;

struct Calibration {
  /// Of all the families together, and of each alone. Offsets are from the outcome's baseline.
  Coefficients together;
  std::vector<RegressionFit> alone;
};

class Calibrator {
 public:
  /// The problem has to outlive it.
  Calibrator(const Problem& problem, std::span<const FamilyFit> fits, Combination combination,
             Job& job);

  const Problem& problem() const { return problem_; }
  Index n_families() const { return std::ssize(links_); }
  const std::vector<Link>& links() const { return links_; }
  /// The rows that have held-out scores.
  const Rows& covered() const { return covered_; }
  /// Whether those differ in their outcome. Otherwise they say nothing of the weights.
  bool informative() const { return n_tested_levels_ > 1; }

  /// Fits to the covered ones among some ascending rows. An earlier result is a good start.
  Calibration fit(const Rows& rows, const Calibration* start, Job& job) const;
  /// Only Calibration::alone.
  std::vector<RegressionFit> fit_alone(Job& job) const;
  /// The most log likelihood for each row that a family alone gains over knowing no feature.
  double gain(Job& job) const;
  /// How much each family counts in the average that the weights are shrunk towards.
  std::vector<double> plausibilities(const std::vector<RegressionFit>& alone) const;
  /// The coefficients of one family alone, as those of all.
  Coefficients only(const Calibration& calibration, Index family) const;
  /// With the baseline.
  std::vector<double> offsets(const Coefficients& coefficients) const;
  /// Of some covered rows.
  RowMatrix outputs(const Rows& rows, const Coefficients& coefficients) const;

 private:
  struct Table;
  Table tabulate(const Rows& rows) const;
  std::vector<RegressionFit> fit_alone(const Table& table, const Calibration* start,
                                       Job& job) const;
  RegressionFit regress(const Table& table, Index first, const std::vector<double>& mean,
                        double precision, const Coefficients* start, Job& job) const;

  const Problem& problem_;
  const Outcome& outcome_;
  Combination combination_;
  std::vector<Link> links_;
  Rows covered_;
  Index n_tested_levels_;
  std::vector<double> baseline_;
  double redundancy_;
  /// For each family, rows x outputs.
  std::vector<RowMatrix> evidence_;
};

}  // namespace rpensemble::detail
