#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "data/layout.hpp"
#include "ensemble/packed.hpp"

namespace rpensemble::detail {

/// A committee made ready to vote, a tile of rows at a time. The committee has to outlive it.
class Predictor {
 public:
  /// Receives the mean ballots, [row][ensemble][class], of n rows from `first` on.
  using Finish = std::function<void(Index first, Index n, const double* ballots)>;

  Predictor(const Committee& committee, Job& job);

  /// Only the first most_members of each ensemble vote.
  void vote(const MatrixView& X, Index most_members, const Finish& finish, Job& job) const;

 private:
  struct Batch {
    Buffer<float> remainder_map;
    /// Empty where the cache had no room: they are then made anew for each tile.
    Packed packed;
    Buffer<float> coefficients;
  };
  struct Voters {
    const Ensemble* ensemble;
    std::unique_ptr<Base> base;
    Shape shape;
    std::vector<Batch> batches;
  };
  /// The features of a frame that some member uses.
  struct Inputs {
    Scaler scaler;
    bool dense = false;
    std::vector<Voters> voters;
  };
  struct Scratch;

  void prepare(const Inputs& inputs, const Voters& voters, Index number, Batch& batch,
               CoefficientDrawer& drawer) const;
  void vote_tile(const Inputs& inputs, const MatrixView& rows, Index most_members, double* ballots,
                 Scratch& scratch) const;
  const float* project(const Voters& voters, const Batch& batch, Index n, Index stride,
                       Scratch& scratch) const;
  [[nodiscard]] const Frame& frame_of(const Voters& voters) const;

  const Committee& committee_;
  ClassTable classes_;
  std::vector<Inputs> inputs_;
  Index tile_rows_ = 0;
  double nanoseconds_per_row_ = 0;
  bool thread_safe_ = true;
};

}  // namespace rpensemble::detail
