// The steps of a transform. Each is one file in steps/ and one line in format/schema.hpp.
#pragma once

#include <memory>
#include <span>

#include "format/record.hpp"
#include "support/job.hpp"

namespace rpensemble::detail {

/// Row-major features, which a step changes in place.
struct FeatureRows {
  std::span<float> row(Index i) const {
    return {values + i * width, static_cast<std::size_t>(width)};
  }
  std::span<float> cells() const { return {values, static_cast<std::size_t>(n_rows * width)}; }
  MatrixView view() const { return {values, n_rows, width}; }

  float* values;
  Index n_rows;
  Index width;
};

/// A fitted step. What it makes of a row depends on no other row.
class Step {
 public:
  virtual ~Step() = default;

  virtual void apply(const FeatureRows& rows) const = 0;
  /// Whether it is one function of each cell, wherever that stands. A chain of such steps can skip
  /// the columns that nobody reads, and the zeros of a sparse matrix.
  virtual bool is_cellwise() const { return false; }
  virtual Record record() const = 0;
};

using SharedStep = std::shared_ptr<const Step>;

/// A step to be fitted. Each kind says what it makes of the setting.
struct StepChoice {
  std::string kind;
  double setting = 0;
};

/// `rows` are the training rows after the earlier steps.
SharedStep fit_step(const StepChoice& choice, const FeatureRows& rows, Job& job);
SharedStep read_step(const Record& record, Index width);

}  // namespace rpensemble::detail
