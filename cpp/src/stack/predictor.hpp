#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "learners/tile_layout.hpp"
#include "stack/stack.hpp"
#include "transform/features.hpp"

namespace rpensemble::detail {

/// A stack made ready to score new rows, a tile at a time.
class Predictor {
 public:
  /// Receives the scores, [row][family][output], of n rows from `first` on. It may overwrite them.
  using Finish = std::function<void(Index first, Index n, double* scores)>;

  /// The families that share one transform.
  struct Branch {
    std::shared_ptr<const Transform> whole;
    /// Without the features that nobody reads, where it can leave them out.
    Transform applied;
    TileLayout layout;
    std::vector<Index> families;
    /// Only if some family reads products.
    ReferenceFeatures reference;
  };

  Predictor(Stack stack, Job& job);

  const Stack& stack() const { return stack_; }
  const std::vector<Branch>& branches() const { return branches_; }
  bool thread_safe() const { return thread_safe_; }
  void score(const MatrixView& X, const Finish& finish, Job& job) const;
  /// Writes rows x outputs, as Stack::to_outputs.
  void outputs(const MatrixView& X, double* out, Job& job) const;

 private:
  struct Scratch;
  void add_branch(const std::shared_ptr<const Transform>& transform, Job& job);
  void score_tile(const MatrixView& rows, double* scores, Scratch& scratch, Job& job) const;

  Stack stack_;
  std::vector<Branch> branches_;
  /// One that several branches start with, and that is applied once for them all.
  std::shared_ptr<const Scaler> shared_scaler_;
  Index tile_rows_ = 0;
  double nanoseconds_per_row_ = 0;
  bool thread_safe_ = true;
};

}  // namespace rpensemble::detail
