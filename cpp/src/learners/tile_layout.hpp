#pragma once

#include <vector>

#include "learners/scorer.hpp"

namespace rpensemble::detail {

/// Lays transformed rows out as some scorers read them.
class TileLayout {
 public:
  /// One thread's buffers, which have to outlive its tiles.
  struct Scratch {
    Buffer<float> picked;
    Buffer<float> columns;
    Buffer<float> products;
    Buffer<float> squares;
  };

  /// With `only_listed`, the rows hold just the features in reads.columns, and no more is read.
  TileLayout(Reads reads, Index n_features, bool only_listed = false);

  const Reads& reads() const { return reads_; }
  void fill(Tile& tile, const float* rows, Index n, const ReferenceFeatures* reference,
            Scratch& scratch) const;

 private:
  Reads reads_;
  Index n_features_;
  bool only_listed_;
  bool all_columns_;
  std::vector<std::int32_t> places_;
};

}  // namespace rpensemble::detail
