// Combines the mean ballots of several ensembles.
#pragma once

#include <vector>

#include "decision/calibration.hpp"
#include "kernels/table.hpp"

namespace rpensemble::detail {

class Stack {
 public:
  /// One ensemble's held-out mean ballots, rows x classes.
  struct Input {
    kernels::Ballot ballot;
    const std::vector<double>* ballots;
  };

  Stack() = default;
  /// Fits to all rows. `cross_fit` receives the result of fitting without each split's test rows.
  Stack(const std::vector<Input>& inputs, const Labels& labels, std::vector<double> costs,
        const std::vector<Split>& splits, CrossFit& cross_fit, Job& job);

  /// One row's probabilities, from its mean ballots [ensemble][class].
  void apply(const double* ballots, double* proba) const;
  /// Each ensemble's part in the combination; they sum to 1.
  [[nodiscard]] std::vector<double> shares() const;
  /// Drops the ensembles whose part is not worth their predictions, and returns those left.
  std::vector<Index> prune();
  void validate(Index n_ensembles, Index n_classes) const;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(links_, priors_, calibration_, costs_);
  }

 private:
  /// Brings ballots of any kind and confidence to a common scale of log likelihood ratios.
  struct Link {
    void apply(const double* ballots, const std::vector<double>& priors, double* evidence) const;

    template <class Archive>
    void serialize(Archive& archive) {
      archive(logarithmic, scale);
    }

    bool logarithmic = false;
    double scale = 1;
  };

  Link fit_link(const Input& input, Index n_rows) const;

  std::vector<Link> links_;
  std::vector<double> priors_;
  Calibration calibration_;
  std::vector<double> costs_;
};

}  // namespace rpensemble::detail
