#pragma once

#include <optional>
#include <span>
#include <vector>

#include "data/owned_matrix.hpp"
#include "rpensemble/training_data.hpp"
#include "study/outcome.hpp"
#include "support/random.hpp"

namespace rpensemble::detail {

/// A group of so many rows looks like a batch, and not like a subject.
constexpr Index kRowsOfBatch = 8;

/// What outcomes can be permuted between. A group with one level is one unit. The units of a group
/// with several are its rows, or its rows of each level together if those are replicates.
struct Units {
  Index size() const { return std::ssize(first_rows); }
  Index n_in(Index group) const { return starts[group + 1] - starts[group]; }
  /// Those that are compared with each other, and not only within themselves: the groups with one
  /// level, or all of them if some levels never meet in a group.
  Rows exchangeable_groups() const;

  Rows of_row;
  /// For each unit. They are in order of their groups.
  Rows first_rows;
  std::vector<double> n_rows;
  /// The first unit of each group, and then the number of units.
  std::vector<Index> starts = {0};
  /// For each level, a number that it shares with those that it meets in groups, even indirectly.
  Rows families;
};

/// Of a typical feature, over the variance of a row's own noise.
struct Variances {
  /// What the rows of one level in one group share, and the group's other rows do not.
  double cell = 0;
  /// All that they share.
  double group = 0;
};

/// All that is known of some rows besides their features: their outcome, their groups, and which
/// are copies. It alone makes subsets, folds and permutations, and counts what rows are worth.
class Study {
 public:
  /// Rows that share a value of `groups` are not independent.
  explicit Study(SharedOutcome outcome, std::span<const std::int32_t> groups = {});

  const Outcome& outcome() const { return *outcome_; }
  const Levels& levels() const { return outcome_->levels(); }
  Index n_rows() const { return std::ssize(levels().of_row); }
  /// Numbered in order of appearance; empty if no two rows share a group.
  const Rows& groups() const { return groups_; }
  /// Without groups, each row is its own.
  Index n_groups() const;
  Index group_of(Index row) const { return groups_.empty() ? row : groups_[row]; }
  /// Whether the groups are few and large, as sites are. Each then fills a fold of its own.
  bool has_sites() const { return n_groups() <= 10 && n_rows() >= 12 * n_groups(); }
  /// groups x levels: how many rows each has.
  Eigen::ArrayXXi table() const;

  /// Rows that are all of one group become independent, so that they can still be split.
  Study subset(std::span<const std::int32_t> rows) const;
  /// With each row's outcome taken from another.
  Study with_outcomes_of(const Rows& sources) const;
  /// With the copies that X has. Each is in one group with its original.
  Study with_copies_in(const MatrixView& X, Job& job) const;
  /// With the variances that X has, which tell replicates from the independent rows of a batch.
  Study with_variances_in(const MatrixView& X, Job& job) const;
  const Variances& variances() const { return variances_; }
  /// A copy with another outcome stays. The result remembers the rows that were given.
  Study without_copies() const;
  Index n_given() const { return places_.empty() ? n_rows() : std::ssize(places_); }
  /// The row that stands for a given one, and the first given row that a row stands for.
  Index place_of(Index given) const { return kept_.empty() ? given : places_[given]; }
  Index given_row(Index row) const { return kept_.empty() ? row : kept_[row]; }
  /// Those that stayed.
  Index n_conflicting_copies() const;
  /// How many given rows each row stands for.
  std::vector<double> repeats() const;

  /// Stratified folds that keep groups whole, or else the caller's splits of the given rows,
  /// checked. No row trains for a copy of itself.
  std::vector<Split> folds(const CrossValidation& cv, Key seed) const;
  /// Folds that test every row, made up to `n_repeats` times. Their rows are ascending, and they
  /// are changed so that what holds in them holds for all the rows:
  /// - a level that a split would lack is not held out, so there may be no splits at all;
  /// - every split trains on the same shares of the levels, whichever it tests.
  std::vector<Split> cross_fitting_splits(const CrossValidation& cv, Index n_repeats,
                                          Key seed) const;
  /// About `test_share` of some rows are the test rows. A single row or group is on both sides.
  Split split(const Rows& rows, double test_share, Key key) const;
  /// About half of the rows, in whole groups unless those are very few.
  Rows half(Key key) const;
  /// About `most` of some ascending rows, with every level kept.
  Rows sample(const Rows& rows, Index most, Key key) const;

  Units units() const;
  /// With the outcomes permuted between the exchangeable groups, and within every group.
  Study permuted(Key key) const;
  /// How many results that can have.
  double n_permutations() const;

  /// How many independent rows these are worth, if those of a group are wholly alike (Kish).
  double least_worth(const Rows& rows) const;
  /// The same for the mean of `values`, one from 0 to 1 for each row, by how alike those are.
  double worth(const Rows& rows, std::span<const double> values) const;
  /// How many rows count as one in a likelihood: the geometric mean of one row and a whole group.
  double redundancy() const;

 private:
  Index original_of(Index row) const { return originals_.empty() ? row : originals_[row]; }
  Split checked(Split given, Index number) const;
  /// As Units::families.
  Rows linked_levels() const;

  SharedOutcome outcome_;
  Rows groups_;
  Variances variances_;
  /// The first row that each is a copy of, or itself. These four are empty without copies.
  Rows originals_;
  Rows places_;
  Rows kept_;
  /// Whether a copy has put each row into another group than it was given.
  std::vector<bool> regrouped_;
};

/// A study without its copies, and its rows of X without any jitter. A copy is no new evidence: it
/// would vouch for its original, and make a covariance look better known than it is. So the
/// ensembles learn from each row once, and copies count only towards the outcome's frequencies and
/// the estimated error.
struct DistinctRows {
  /// `given` has to outlive it.
  DistinctRows(const MatrixView& given, const Study& rows, Job& job);

  std::optional<OwnedMatrix> storage;
  /// With the copies.
  Study whole;
  Study study;
  MatrixView X;
};

Index fewest_training_rows(const std::vector<Split>& splits);

/// For each row, the first row that it is a copy of, or itself; empty if no row is a copy. Rows
/// that coincide by nature, as genotypes and empty samples do, are no copies.
Rows find_copied_rows(const MatrixView& X, const Levels& levels, Job& job);
/// The same for copies that are not exact; empty unless there are several.
Rows find_near_copies(const MatrixView& X, const Levels& levels);

}  // namespace rpensemble::detail
