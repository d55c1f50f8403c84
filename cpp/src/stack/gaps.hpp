// Rows with more gaps than the training rows had, or in other or more important places. No family
// has learnt what those mean, and any one value in their place would look like some outcome. So
// they are filled from reference rows of each level in turn, and what those bring is then taken
// out.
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
  /// A row's gaps: their number, and their columns' share of the squared importances.
  Eigen::Array2d gaps_of(const MatrixView& X, Index row) const;
  /// The rate at which the cells of a row have gone missing, beyond those that would have anyway.
  double extra_rate(const Eigen::Array2d& gaps) const;
  /// Writes the row as each donor completes it, and returns their share of the importance.
  double complete(const MatrixView& X, Index row, double* out) const;

  const Predictor& predictor_;
  Index p_;
  std::vector<double> importances_;
  double squares_;
  /// In the reference rows: of each column, and the mean and the most of gaps_of.
  std::vector<double> gap_rates_;
  Eigen::Array2d usual_gaps_ = {0, 0};
  Eigen::Array2d most_gaps_ = {0, 0};
  Index n_donors_;
  std::vector<double> donors_;
  /// The outputs with nothing known of a row, and the donors' own mean outputs less those.
  Eigen::RowVectorXd blind_;
  Eigen::RowVectorXd donors_lean_;
};

}  // namespace rpensemble::detail
