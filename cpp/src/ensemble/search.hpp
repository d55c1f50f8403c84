// Block selection: the best of each block of candidate projections.
#pragma once

#include <limits>
#include <memory>
#include <optional>
#include <vector>

#include "ensemble/family.hpp"
#include "ensemble/linear_shortcut.hpp"
#include "projection/design.hpp"

namespace rpensemble::detail {

struct Winner {
  std::int32_t candidate = 0;
  std::int32_t setting = 0;
  /// The total cost of its errors.
  float loss = std::numeric_limits<float>::infinity();

  template <class Archive>
  void serialize(Archive& archive) {
    archive(candidate, setting, loss);
  }
};

/// One round of a family's search.
struct Round {
  Round(Index round_number, std::vector<std::vector<double>> feature_weights, Index n_features);

  Index number;
  /// For each split; empty for equal weights.
  std::vector<std::vector<double>> weights;
  std::vector<FeatureOdds> odds;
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
  SelectionRows(const Rows& rows, const Problem& problem, const Family& family, Key key);

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] Index n_rows() const { return layout_.n_train() + layout_.n_test(); }
  [[nodiscard]] Sample sample() const;
  [[nodiscard]] double error_rate(float loss) const;

 private:
  Layout layout_;
  bool leave_one_out_;
};

class Search {
 public:
  Search(const Problem& problem, const Design& design, const Family& family);

  [[nodiscard]] const Problem& problem() const { return problem_; }
  [[nodiscard]] const Design& design() const { return design_; }
  [[nodiscard]] const Family& family() const { return family_; }
  [[nodiscard]] const Base& base() const { return *base_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] const SelectionRows& rows(Index split) const { return rows_[split]; }
  /// At least one for each split, so that every row gets held-out votes.
  [[nodiscard]] Index n_blocks() const { return n_blocks_; }
  [[nodiscard]] Index block_size() const { return block_size_; }
  /// A rough cost of one candidate on so many rows, for Job::for_each.
  [[nodiscard]] double nanoseconds(Index n_rows) const;

  /// Puts a candidate in a lane. It depends on nothing but these numbers and the family's key.
  void draw(const Round& round, Index block, Index candidate, Index lane, Draws& draws) const;

  /// The winners of blocks [first, end), the first candidate on a tie.
  [[nodiscard]] std::vector<Winner> run(const Round& round, Index first, Index end, Job& job) const;

 private:
  /// The candidates in scratch.draws.
  Scores score(const SelectionRows& rows, const std::optional<LinearShortcut>& shortcut,
               Index n_lanes, SearchScratch& scratch) const;

  const Problem& problem_;
  const Design& design_;
  const Family& family_;
  const Sampler& sampler_;
  std::unique_ptr<Base> base_;
  Shape shape_;
  Index n_blocks_;
  Index block_size_;
  std::vector<SelectionRows> rows_;
};

}  // namespace rpensemble::detail
