// From the families' held-out scores to their weights and the classes' offsets.
#pragma once

#include <optional>
#include <vector>

#include "stack/link.hpp"
#include "stack/logistic.hpp"
#include "stack/plan.hpp"

namespace rpensemble::detail {

struct Calibration {
  /// Of all the families together, and of each alone. Offsets are for all classes.
  Coefficients together;
  std::vector<LogisticFit> alone;
};

class Calibrator {
 public:
  /// The problem and the fits have to outlive it.
  Calibrator(const Problem& problem, std::vector<const LearnerFit*> fits, Combination combination,
             Job& job);

  [[nodiscard]] const Problem& problem() const { return problem_; }
  [[nodiscard]] Index n_families() const { return std::ssize(fits_); }
  [[nodiscard]] const std::vector<Link>& links() const { return links_; }
  /// The rows that have held-out scores.
  [[nodiscard]] const Rows& covered() const { return covered_; }
  /// Whether those are of two classes or more. Otherwise they say nothing of the weights.
  [[nodiscard]] bool informative() const { return tested_.size() > 1; }
  /// Where the offsets would be if the evidence favoured no class.
  [[nodiscard]] const std::vector<double>& log_priors() const { return log_priors_; }

  /// Fits to the covered ones among some ascending rows. An earlier result is a good start.
  [[nodiscard]] Calibration fit(const Rows& rows, const Calibration* start, Job& job) const;
  /// Only Calibration::alone.
  [[nodiscard]] std::vector<LogisticFit> fit_alone(Job& job) const;
  /// The log likelihood for each row that the first family alone gains over the class frequencies.
  [[nodiscard]] double gain(Job& job) const;
  /// How much each family counts in the average that the weights are shrunk towards.
  [[nodiscard]] std::vector<double> plausibilities(const std::vector<LogisticFit>& alone) const;
  /// The coefficients of one family alone, as those of all.
  [[nodiscard]] Coefficients only(const Calibration& calibration, Index family) const;

  /// A covered row's evidence from one family, a value for each class.
  [[nodiscard]] const double* evidence(Index row, Index family) const {
    return &evidence_[(row * n_families() + family) * problem_.n_classes()];
  }
  /// The same from one half of its held-out scores.
  void half_evidence(Index row, Index family, int half, double* out) const;

 private:
  struct Table;
  [[nodiscard]] Table tabulate(const Rows& rows) const;
  [[nodiscard]] std::vector<LogisticFit> fit_alone(const Table& table, const Calibration* start,
                                                   Job& job) const;
  [[nodiscard]] LogisticFit regress(const Table& table, Index first,
                                    const std::vector<double>& mean, double precision,
                                    const Coefficients* start, Job& job) const;

  const Problem& problem_;
  std::vector<const LearnerFit*> fits_;
  Combination combination_;
  std::vector<Link> links_;
  Rows covered_;
  /// The classes of the covered rows.
  std::vector<int> tested_;
  std::vector<double> log_priors_;
  double redundancy_;
  /// [row][family][class]
  std::vector<double> evidence_;
};

}  // namespace rpensemble::detail
