#include <algorithm>
#include <utility>

#include "algebra/gram.hpp"
#include "inference/signature.hpp"
#include "support/buffer.hpp"

namespace rpensemble::detail {
namespace {

constexpr Index kPartnersAtOnce = 64;
/// Enough to find any partner that a test on all the rows could confirm at a useful size.
constexpr Index kMostRowsSearched = 2000;

using Square = Eigen::Array<float, kPartnersAtOnce, kPartnersAtOnce, Eigen::RowMajor>;
using Line = Eigen::Array<float, 1, kPartnersAtOnce>;

/// The sum of squares between the classes, from each class's totals. It overwrites the first's.
Square& between_classes(std::vector<Square>& totals, const std::vector<Index>& sizes) {
  for (Index i = 0; i < kPartnersAtOnce; ++i) {
    // Each class in turn is set against the mean of those before it (Helmert's contrasts).
    Line before = totals[0].row(i);
    Line sum = Line::Zero();
    auto n_before = static_cast<float>(sizes[0]);
    for (std::size_t k = 1; k < sizes.size(); ++k) {
      const auto size = static_cast<float>(sizes[k]);
      sum += (totals[k].row(i) - before * (size / n_before)).square() *
             (n_before / (size * (n_before + size)));
      if (k + 1 < sizes.size()) before += totals[k].row(i);
      n_before += size;
    }
    totals[0].row(i) = sum;
  }
  return totals[0];
}

/// Each column's strongest partner so far, the first of them on a tie.
struct Leaders {
  explicit Leaders(Index count) : strengths(count), partners(count) {}

  void offer(Index column, Index partner, float strength) {
    if (std::pair(strength, Index{partners[column]}) <= std::pair(strengths[column], partner))
      return;
    strengths[column] = strength;
    partners[column] = static_cast<std::int32_t>(partner);
  }

  void offer(const Square& square, Index first_row, Index first_column) {
    Line largest = Line::Zero();
    for (Index i = 0; i < kPartnersAtOnce; ++i) {
      largest = largest.max(square.row(i));
      if (square.row(i).maxCoeff() < strengths[first_row + i]) continue;
      for (Index j = 0; j < kPartnersAtOnce; ++j)
        offer(first_row + i, first_column + j, square(i, j));
    }
    for (Index j = 0; j < kPartnersAtOnce; ++j) {
      if (largest[j] < strengths[first_column + j]) continue;
      for (Index i = 0; i < kPartnersAtOnce; ++i)
        offer(first_column + j, first_row + i, square(i, j));
    }
  }

  std::vector<float> strengths;
  Rows partners;
};

}  // namespace

Rows find_partners(const float* columns, Index count, const Study& study, Job& job) {
  Rows rows = study.sample(numbers_below(study.n_rows()), kMostRowsSearched, 0);
  std::ranges::stable_sort(rows, {}, [&](Index row) { return study.levels().of_row[row]; });
  const std::vector<Index> sizes = study.levels().of_rows(rows).sizes;
  const Index n = std::ssize(rows);
  const Index n_slabs = ceil_div(count, kPartnersAtOnce);
  // [slab][row][column]
  Buffer<float> slabs(n_slabs * n * kPartnersAtOnce);
  job.for_each(count, Threads::one, [&](Index j, Index) {
    for (Index i = 0; i < n; ++i)
      slabs[(j / kPartnersAtOnce * n + i) * kPartnersAtOnce + j % kPartnersAtOnce] =
          columns[j * study.n_rows() + rows[i]];
  });

  // Each pair of slabs is multiplied once, and serves the columns of both.
  std::vector<Leaders> by_thread(job.n_threads(), Leaders(n_slabs * kPartnersAtOnce));
  const auto search_slab = [&](Index slab, Index thread) {
    std::vector<Square> products(sizes.size());
    for (Index other = slab; other < n_slabs; ++other) {
      job.checkpoint();
      for (Index k = 0, first = 0; k < std::ssize(sizes); first += sizes[k++]) {
        multiply({&slabs[(other * n + first) * kPartnersAtOnce], 1, kPartnersAtOnce,
                  &slabs[(slab * n + first) * kPartnersAtOnce], kPartnersAtOnce, products[k].data(),
                  kPartnersAtOnce, kPartnersAtOnce, sizes[k], kPartnersAtOnce});
      }
      Square& between = between_classes(products, sizes);
      if (other == slab) between.matrix().diagonal().setZero();
      by_thread[thread].offer(between, other * kPartnersAtOnce, slab * kPartnersAtOnce);
    }
  };
  job.for_each(n_slabs, static_cast<double>(count * count * n) / 100, search_slab);
  Leaders& all = by_thread[0];
  for (const Leaders& found : by_thread) {
    for (Index j = 0; j < count; ++j) all.offer(j, found.partners[j], found.strengths[j]);
  }
  all.partners.resize(count);
  return std::move(all.partners);
}

}  // namespace rpensemble::detail
