// Base classifiers, fitted to a projection per lane. Each is a file here and a line in base.cpp.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/table.hpp"
#include "rpensemble/base_classifier.hpp"
#include "rpensemble/random_projection.hpp"
#include "support/buffer.hpp"
#include "support/job.hpp"

namespace rpensemble::detail {

using kernels::SortedRows;

struct BaseSpec {
  std::string name;
  Index d = 0;
  Index n_classes = 0;
  /// Ascending.
  std::vector<Index> n_neighbors;
  double shrinkage = 0;
  /// As in kernels::Discriminant.
  Index least_degrees = 0;
  /// Selects by squared error in the probabilities, which tells more from few rows than a count.
  bool squared_error = false;
  std::shared_ptr<const CustomBase> custom;
};

/// Projected rows in lanes. Lanes past n_lanes hold valid data whose results nobody reads.
struct Projected {
  const float* z;
  Index n_lanes;
};

struct Scores {
  /// The total cost of the errors on the test rows.
  alignas(64) std::array<float, kernels::kMaxLanes> losses = {};
  /// What the base chose for itself, such as the index of k.
  std::array<std::int32_t, kernels::kMaxLanes> settings = {};
};

/// What Scores::losses lie between.
struct LossBounds {
  alignas(64) std::array<float, kernels::kMaxLanes> lower = {};
  alignas(64) std::array<float, kernels::kMaxLanes> upper = {};
};

/// A fitted base classifier in each lane.
struct FittedBatch {
  Index n_lanes = 0;
  std::array<std::int32_t, kernels::kMaxLanes> settings = {};
  /// d x n_inputs, applied to the projected rows before predict; empty if it would be the identity.
  Buffer<float> map;
  Buffer<float> parameters;
  std::vector<std::shared_ptr<FittedBase>> custom;
};

/// One thread's buffers.
struct BaseScratch {
  Job* job = nullptr;
  Buffer<char> bytes;
  Buffer<float> floats;
  Buffer<float> more_floats;
};

class Base {
 public:
  explicit Base(BaseSpec spec) : spec_(std::move(spec)) {}
  virtual ~Base() = default;

  const BaseSpec& spec() const { return spec_; }

  virtual ErrorEstimate default_error() const = 0;
  /// False if an invertible map of the projected space changes nothing, so that candidates need
  /// not be orthonormalised.
  virtual bool needs_metric() const = 0;
  /// Whether predict gives log scores; otherwise they are non-negative.
  virtual bool logarithmic() const = 0;
  /// Whether it is LDA, which a search can fit from summaries of the rows.
  virtual bool linear() const { return false; }
  virtual bool thread_safe() const { return true; }
  /// If so, its cost grows as the square of the rows.
  virtual bool searches_neighbors() const { return false; }
  virtual Index n_settings() const { return 1; }
  /// The columns that predict takes. Fewer than d means that fit makes a map.
  virtual Index n_inputs() const { return spec_.d; }
  /// The entries of FittedBatch::parameters, without spare rows, after fitting to n_rows.
  virtual Index n_parameters(Index n_rows) const = 0;
  /// A rough cost of classifying one row in one lane.
  virtual double nanoseconds(Index n_rows) const = 0;
  /// How many rows to predict in one call, if memory allows.
  virtual Index rows_per_call(Index /*n_rows*/) const { return 256; }

  /// `decisions`, if given, receives the class given to each test row, in lanes.
  virtual Scores score(const Projected& rows, const SortedRows& sample, float* decisions,
                       BaseScratch& scratch) const = 0;
  /// Whether `bound` serves these rows, in less time than `score`.
  virtual bool can_bound(const SortedRows& /*sample*/) const { return false; }
  virtual LossBounds bound(const float* /*z*/, const SortedRows& /*sample*/,
                           BaseScratch& /*scratch*/) const {
    return {};
  }
  /// `fitted` arrives with its lanes and settings.
  virtual void fit(const float* z, const SortedRows& sample, FittedBatch& fitted,
                   BaseScratch& scratch) const = 0;
  /// Writes [row][class] in lanes. `sample` is what the batch was fitted to.
  virtual void predict(const FittedBatch& fitted, const SortedRows& sample, const float* inputs,
                       Index n, float* scores, BaseScratch& scratch) const = 0;

 private:
  BaseSpec spec_;
};

struct BaseKind {
  std::string_view name;
  std::unique_ptr<Base> (*make)(const BaseSpec&);
};

template <class Kind>
std::unique_ptr<Base> construct(const BaseSpec& spec) {
  return std::make_unique<Kind>(spec);
}

std::unique_ptr<Base> make_base(const BaseSpec& spec);

inline Index n_fitted(const SortedRows& sample) { return sample.fit_starts[sample.n_classes]; }
/// The class of a fitted row.
inline Index class_at(const SortedRows& sample, Index position) {
  const Index* starts = sample.fit_starts;
  return std::upper_bound(starts, starts + sample.n_classes, position) - starts - 1;
}
inline Index n_tested(const SortedRows& sample) {
  return sample.test_starts[sample.n_classes] - sample.test_starts[0];
}

/// What Base::predict takes for n projected rows: z itself, or z through the batch's map.
const float* map_inputs(const Base& base, const FittedBatch& fitted, const float* z, Index n,
                        Buffer<float>& buffer);

/// Adds the loss on test rows [first, first + n), counted from the first test row.
void add_loss(const float* scores, Index first, Index n, const SortedRows& sample,
              const kernels::Loss& loss);

}  // namespace rpensemble::detail
