#pragma once

#include "rpensemble/evidence.hpp"
#include "study/study.hpp"

namespace rpensemble::detail {

/// A study, and folds that test each of its rows once.
struct Partition {
  /// There are fewer folds where no level has so many groups.
  Partition(Study rows, Index n_folds, Key seed);

  Study study;
  std::vector<Split> splits;
};

/// How many tasks to ask a procedure for at once: about a second's worth, so that progress shows.
class Pace {
 public:
  Pace(Index least, Index most) : least_(least), most_(most), size_(least) {}

  Index size() const { return size_; }
  /// Call it when the tasks that were asked for are done.
  void adjust();

 private:
  Index least_;
  Index most_;
  Index size_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// What a procedure is told of a split, whose rows it knows by their given numbers.
Fold describe(const Study& study, const Split& split, bool is_permuted);

/// For each partition, the predictions of all its rows. Each fit advances the job by one.
std::vector<HeldOutPredictions> predict_held_out(const Procedure& procedure,
                                                 std::span<const Partition> partitions,
                                                 bool is_permuted, Job& job);

}  // namespace rpensemble::detail
