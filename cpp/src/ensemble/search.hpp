// Block selection: the best of each block of candidate projections.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "ensemble/linear_shortcut.hpp"
#include "ensemble/projection/design.hpp"
#include "ensemble/settings.hpp"

namespace rpensemble::detail {

/// One round of an ensemble's search.
struct Round {
  Index number = 0;
  /// For each split.
  std::vector<FeatureDistribution> distributions;
};

struct SearchScratch {
  Draws draws;
  Design::Scratch design;
  BaseScratch base;
  LinearShortcut::Scratch shortcut;
};

/// The rows on which a split's candidates are scored.
class SelectionRows {
 public:
  SelectionRows(const Rows& rows, const Problem& problem, const EnsembleSettings& settings,
                Index most_rows, Key key);

  const Layout& layout() const { return layout_; }
  Index n_rows() const { return layout_.n_train() + layout_.n_test(); }
  SortedRows sorted_rows() const;
  double error_rate(float loss) const;

 private:
  Layout layout_;
  bool leave_one_out_;
};

enum class Candidates : std::uint8_t { drawn, given };

class Search {
 public:
  /// The arguments have to outlive it. Only drawn candidates can be searched in the rows' span.
  Search(const Features& features, const Problem& problem, const EnsembleSettings& settings,
         Job& job, Candidates candidates = Candidates::drawn);

  const Problem& problem() const { return problem_; }
  const Features& features() const { return features_; }
  const Design& design() const { return design_; }
  const EnsembleSettings& settings() const { return settings_; }
  const Base& base() const { return *base_; }
  const Shape& shape() const { return shape_; }
  const SelectionRows& rows(Index split) const { return rows_[split]; }
  /// About so many of those rows. A larger sample contains a smaller one.
  SelectionRows sample(Index split, Index most_rows) const;
  /// At least one for each split, so that every row gets held-out votes.
  Index n_blocks() const { return n_blocks_; }
  Index block_size() const { return block_size_; }
  /// A rough cost of one candidate on so many rows.
  double nanoseconds(Index n_rows) const;
  /// For a loop over so many such candidates.
  Sharing sharing(Index n_candidates, Index n_rows) const;

  /// Puts a candidate in a lane. It depends on nothing but these numbers and the ensemble's key.
  void draw(const Round& round, Index block, Index candidate, Index lane, Draws& draws) const;

  /// The winners of blocks [first, end), the first candidate on a tie.
  std::vector<Winner> run(const Round& round, Index first, Index end, Job& job) const;

  /// The candidates in scratch.draws.
  Scores score(const SelectionRows& rows, const std::optional<LinearShortcut>& shortcut,
               Index n_lanes, SearchScratch& scratch) const;
  /// Likewise, where the base can bound their losses.
  LossBounds bound(const SelectionRows& rows, SearchScratch& scratch) const;

 private:
  const Problem& problem_;
  const Features& features_;
  const EnsembleSettings& settings_;
  const Sampler& sampler_;
  std::unique_ptr<Base> base_;
  Shape shape_;
  Design design_;
  Index n_blocks_;
  Index block_size_;
  std::vector<SelectionRows> rows_;
};

/// The winners of blocks [first, end): by a race where that saves time, and otherwise by
/// Search::run. Either way, a winner's loss is that on all of its split's rows.
std::vector<Winner> find_winners(const Search& search, const Round& round, Index first, Index end,
                                 Job& job);

/// Completes the record, and returns the last round.
Round run_rounds(const Search& search, const TrainingSet& set, SearchRecord& record, Job& job);

/// `projections` holds matrices of `d` rows, one under another, over all of the search's columns.
std::vector<double> errors_of_projections(const Search& search, const MatrixView& projections,
                                          Index d, Job& job);

}  // namespace rpensemble::detail
