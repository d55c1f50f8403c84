#include "neighbors/neighbor_index.hpp"

#include <algorithm>
#include <cmath>

namespace rpensemble::detail {

NeighborIndex::NeighborIndex(std::vector<double> points, Index d, Job& job)
    : d_(d), distinct_(points, d, job), point_of_(n_rows()) {
  for (Index point = 0; point < distinct_.size(); ++point) {
    if (const Index row = distinct_.rows_at(point)[0]; row > point)
      std::copy_n(&points[row * d], d, &points[point * d]);
  }
  points.resize(distinct_.size() * d);
  // A tree can prune only once it has cut most coordinates a few times.
  if (d <= 5 || std::log2(static_cast<double>(distinct_.size())) >= static_cast<double>(d + 5)) {
    std::vector<std::int32_t> order;
    tree_ = BoxTree(std::move(points), d, order, job);
    distinct_.renumber(order);
  } else if (d < WideTable::kLeastDimension) {
    kind_ = Kind::table;
    table_ = PointTable(std::move(points), d, job);
  } else {
    kind_ = Kind::wide;
    wide_ = WideTable(std::move(points), d, job);
  }
  for (std::int32_t point = 0; point < distinct_.size(); ++point) {
    for (const Index row : distinct_.rows_at(point)) point_of_[row] = point;
  }
}

Queries NeighborIndex::queries(std::span<const std::int32_t> rows) const {
  const double* points = kind_ == Kind::wide ? wide_.points().data() : table_.view().points;
  return {std::ssize(rows),
          [=, this](Index begin, Index end, Index first, Index count, double* out) {
            for (Index i = begin; i < end; ++i, out += count) {
              const Index point = point_of_[rows[i]];
              if (kind_ != Kind::tree) std::copy_n(points + point * d_ + first, count, out);
              for (Index j = 0; kind_ == Kind::tree && j < count; ++j)
                out[j] = tree_.coordinate(point, first + j);
            }
          }};
}

std::vector<double> NeighborIndex::points() const {
  return queries(numbers_below(n_rows())).all(d_);
}

Index NeighborIndex::queries_per_task(Index n, Index k, const Job& job) const {
  return kind_ == Kind::wide ? wide_.queries_per_task(n, job)
                             : short_queries_per_task(n, d_, nanoseconds(k), job);
}

double NeighborIndex::nanoseconds(Index k) const {
  const auto d = static_cast<double>(d_);
  const double finding = kind_ == Kind::tree
                             ? 50 * std::exp2(0.7 * d)
                             : static_cast<double>(distinct_.size()) * (d + 10) / 100;
  return finding + static_cast<double>(k) * (15 + d);
}

}  // namespace rpensemble::detail
