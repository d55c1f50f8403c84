// A fitted learner, which gives each new row a score for each output.
#pragma once

#include <vector>

#include "data/matrix.hpp"
#include "study/link.hpp"
#include "support/buffer.hpp"
#include "support/job.hpp"
#include "support/once.hpp"

namespace rpensemble::detail {

/// The model's reference rows (Problem::reference) under one transform.
struct ReferenceFeatures {
  /// Writes n x stride: each row's mean product with each reference row. `squares` gets each row's
  /// mean square.
  void multiply(const float* rows, Index n, float* products, float* squares) const;

  Index n_rows = 0;
  Index n_features = 0;
  Index stride = 0;
  /// features x stride
  const float* columns = nullptr;
  std::vector<float> mean_squares;
  /// What `columns` points into.
  std::shared_ptr<const void> storage;
};

/// The layouts of new rows that a scorer reads.
struct Reads {
  void add(const Reads& other);

  bool rows = false;
  bool products = false;
  /// Ascending.
  Rows columns;
};

/// Transformed new rows, in the layouts that were asked for.
struct Tile {
  const float* column(Index feature) const {
    return columns + (places != nullptr ? places[feature] : feature) * stride;
  }

  Index n_rows = 0;
  Index n_features = 0;
  /// rows x features
  const float* rows = nullptr;
  /// Columns of `stride` values, padded to whole vectors. Null `places` means all, in order.
  const float* columns = nullptr;
  const std::int32_t* places = nullptr;
  Index stride = 0;
  /// As ReferenceFeatures::multiply writes them.
  const ReferenceFeatures* reference = nullptr;
  const float* products = nullptr;
  const float* squares = nullptr;
  /// For what several scorers derive from the tile.
  Cache cache;
};

/// Where the score of row i for output k goes: values[i * stride + k].
struct ScoreTable {
  double* row(Index i) const { return values + i * stride; }

  double* values;
  Index stride;
};

/// A transformed row, and those that stand for knowing nothing of it.
struct Comparison {
  const float* background(Index i) const { return backgrounds + i * n_features; }

  const float* row;
  const float* backgrounds;
  Index n_backgrounds;
  Index n_features;
  /// Only for a scorer that reads products.
  const ReferenceFeatures* reference;
  /// Whether a background becomes the row a cell at a time, as for Shapley values, or by sliding.
  bool exchanges_cells = false;
};

/// What a scorer's record is checked against.
struct ScorerShape {
  Index n_features;
  Index n_outputs;
  Index n_reference_rows;
};

class Scorer {
 public:
  virtual ~Scorer() = default;

  virtual ScoreKind kind() const { return ScoreKind::margins; }
  virtual Reads reads() const = 0;
  /// A rough cost of one row.
  virtual double nanoseconds() const = 0;
  /// How many rows to score in one call, if memory allows.
  virtual Index rows_per_call() const { return 256; }
  virtual bool thread_safe() const { return true; }

  /// Work that need not wait for the rows, and can use all threads.
  virtual void prepare(Job& /*job*/) const {}
  /// A row's scores depend on no other row of the tile.
  virtual void score(const Tile& tile, const ScoreTable& out, Job& job) const = 0;
  /// Each feature's part, as features x outputs, in the row's scores less the backgrounds' mean.
  /// For classes, only their differences are defined.
  virtual std::vector<double> attribute(const Comparison& comparison, Job& job) const = 0;
  /// Otherwise it is left to `attribute`, and to reference rows, to say which features matter.
  virtual bool knows_slopes() const { return false; }
  /// How far the scores move with a change of 1 in each feature, on any scale.
  virtual std::vector<double> slopes(Job& /*job*/) const { return {}; }

  virtual Record record() const = 0;
};

using SharedScorer = std::shared_ptr<const Scorer>;

}  // namespace rpensemble::detail
