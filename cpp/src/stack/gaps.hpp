// Rows with more gaps than the training rows had, or with gaps in other places. No family has
// learnt what those mean, and any one value in their place would look like some outcome. So they
// are filled from reference rows of each level in turn, and what those bring is then taken out.
#pragma once

#include <span>
#include <vector>

#include "stack/predictor.hpp"

namespace rpensemble::detail {

class GapFiller {
 public:
  /// The predictor has to have reference rows, and to outlive this.
  GapFiller(const Predictor& predictor, Job& job);

  /// Whether a row has gaps that the training rows do not explain.
  bool is_unusual(const MatrixView& X, Index row) const;
  /// Writes the outputs of such rows to their places.
  void predict(const MatrixView& X, std::span<const Index> rows, double* outputs, Job& job) const;

 private:
  /// The rate at which the cells of a row have gone missing, beyond those that would have anyway.
  double extra_rate(Index n_gaps) const;
  /// Writes the row as each donor completes it, and returns their share of the importance.
  double complete(const MatrixView& X, Index row, const std::vector<double>& importances,
                  double* out) const;

  const Predictor& predictor_;
  Index p_;
  /// In the reference rows: of each column, and the most in any row.
  std::vector<double> gap_rates_;
  Index most_gaps_ = 0;
  Index n_donors_;
  std::vector<double> donors_;
  /// The donors' own mean outputs, less those with nothing known of a row.
  Eigen::RowVectorXd donors_lean_;
  Once<std::vector<double>> importances_;
};

}  // namespace rpensemble::detail
