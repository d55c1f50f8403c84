// The comparisons between levels that a study's design allows, as weighted least squares.
#pragma once

#include <span>
#include <vector>

#include "study/study.hpp"

namespace rpensemble::detail {

/// A column is first reduced to terms. Each is the mean of one unit, or of a whole group, less that
/// of its stratum, over its typical noise. A group with several levels is a stratum of its own, and
/// the exchangeable groups together are one more. The contrasts are orthonormal in those terms.
class Contrasts {
 public:
  /// An analysis of variance of one column.
  struct Fit {
    /// Sums of squares. `between` allows for how this column's noise departs from the typical.
    double total = 0;
    double between = 0;
    double residual = 0;
    /// Of the residual, and of the part of it that the contrasts rest on (Satterthwaite).
    double degrees = 0;
    double useful_degrees = 0;
  };

  explicit Contrasts(const Study& study);

  const Study& study() const { return study_; }
  Index count() const { return basis_.cols(); }
  Index n_terms() const { return basis_.rows(); }
  /// terms x contrasts
  const Eigen::MatrixXd& basis() const { return basis_; }
  /// The first term of each stratum, and then the number of terms.
  const std::vector<Index>& strata() const { return strata_; }
  Index first_row(Index term) const { return units_.first_rows[spans_[term].first]; }
  /// The rows of each group with several levels, and then any others.
  const std::vector<Rows>& blocks() const { return blocks_; }
  const std::vector<Rows>& rows_by_level() const { return by_level_; }
  /// The mean variance of a term, if each row has variance 1 and is independent.
  double sampling_variance() const { return (weights_ * inverse_sizes_).mean(); }
  /// Takes each stratum's weighted mean out of some terms. NaN counts for nothing, and becomes 0.
  void centre(Eigen::Ref<Eigen::VectorXd> terms) const;

  /// Takes each block's mean from its rows, unless those means are compared too.
  void align(std::span<double> by_row) const;
  /// NaN is a missing value in all of these.
  Eigen::VectorXd terms(std::span<const double> by_row) const;
  Fit fit(std::span<const double> by_row) const;
  /// How far each level lies above the mean of all rows. NaN for one that nothing compares.
  Eigen::ArrayXd effects(std::span<const double> by_row) const;

 private:
  /// Terms are compared within groups, or between them.
  static constexpr Index kKinds = 2;

  void choose_terms(bool within, bool between);
  void find_basis();
  /// With NaN for a term without values. `squares` gets those of the rows around their units.
  Eigen::VectorXd weighted_means(std::span<const double> by_row, Eigen::Array2d& squares) const;
  /// The coordinates of the terms, which become residuals.
  Eigen::VectorXd regress(Eigen::VectorXd& terms) const;

  const Study& study_;
  Units units_;
  std::vector<Rows> blocks_;
  std::vector<Rows> by_level_;
  /// For each term: its units [first, end), its weight and the root of that, and the mean of 1 /
  /// rows.
  std::vector<std::pair<Index, Index>> spans_;
  Eigen::ArrayXd weights_;
  Eigen::ArrayXd root_weights_;
  Eigen::ArrayXd inverse_sizes_;
  std::vector<Index> strata_;
  /// The terms from this one on are compared between groups.
  Index first_between_ = 0;
  bool compares_mixed_groups_ = false;
  Eigen::MatrixXd basis_;
  /// levels x contrasts: the effects of one unit of each.
  Eigen::MatrixXd loadings_;
  /// For each kind. What a unit of its terms' shared variance, and one of the rows' own, add to the
  /// residual (first row) and to the square of each contrast (the others).
  std::array<Eigen::ArrayX2d, kKinds> expectations_;
  std::array<double, kKinds> degrees_ = {};
};

}  // namespace rpensemble::detail
