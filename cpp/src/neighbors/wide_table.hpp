#pragma once

#include <vector>

#include "neighbors/queries.hpp"
#include "support/buffer.hpp"
#include "support/job.hpp"

namespace rpensemble::detail {

/// Long points. One matrix product in single precision estimates all the distances so closely that
/// hardly any needs to be measured in double.
class WideTable {
 public:
  static constexpr Index kLeastDimension = 512;

  /// Squared distances, [query][point], and how far each may be off: by its query's margin plus its
  /// point's.
  struct Estimates {
    std::vector<double> distances;
    std::vector<double> margins;
  };

  WideTable() = default;
  /// `points` is row-major.
  WideTable(std::vector<double> points, Index d, Job& job);

  const std::vector<double>& points() const { return points_; }
  double margin(Index point) const { return margins_[point]; }
  /// How many queries to estimate at a time.
  Index queries_per_task(Index n, const Job& job) const;
  /// For queries [begin, end).
  Estimates estimate(const Queries& queries, Index begin, Index end, Job& job) const;
  double measure(const double* query, Index point) const;

 private:
  struct Length;
  /// Writes some coordinates of a query, from `first` on, in single precision and from the centre.
  void read(const Queries& queries, Index query, Index first, float* out, Length& length) const;
  void widen_margins(Job& job);

  Index n_ = 0;
  Index d_ = 0;
  Index stride_ = 0;
  std::vector<double> points_;
  std::vector<double> center_;
  /// coordinates x stride
  Buffer<float> columns_;
  std::vector<double> squares_;
  std::vector<double> margins_;
  /// From a Length to its margin.
  double roundings_ = 0;
};

}  // namespace rpensemble::detail
