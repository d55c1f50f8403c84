#include "inference/partners.hpp"

#include <algorithm>
#include <array>

#include "algebra/gram.hpp"
#include "data/folds.hpp"
#include "support/buffer.hpp"

namespace rpensemble::detail {
namespace {

constexpr Index kPartnersAtOnce = 64;
/// Enough to find any partner that a test on all the rows could confirm at a useful size.
constexpr Index kMostRowsSearched = 2000;

using Square = Eigen::Array<float, kPartnersAtOnce, kPartnersAtOnce, Eigen::RowMajor>;

}  // namespace

Rows find_partners(const float* columns, Index count, const Labels& labels, Job& job) {
  Rows rows = subsample(numbers_below(labels.n_rows()), kMostRowsSearched, labels, 0);
  std::ranges::stable_sort(rows, {}, [&](Index row) { return labels.y[row]; });
  const std::vector<Index> sizes = Labels(labels, rows).counts;
  const Index n = std::ssize(rows);
  const Index n_panels = ceil_div(count, kPartnersAtOnce);
  // [panel][row][column]
  Buffer<float> panels(n_panels * n * kPartnersAtOnce);
  job.for_each(count, 0, [&](Index j, Index) {
    for (Index i = 0; i < n; ++i)
      panels[(j / kPartnersAtOnce * n + i) * kPartnersAtOnce + j % kPartnersAtOnce] =
          columns[j * labels.n_rows() + rows[i]];
  });

  Rows partners(n_panels * kPartnersAtOnce);
  const auto search_panel = [&](Index own, Index) {
    std::array<float, kPartnersAtOnce> best = {};
    std::array<std::int32_t, kPartnersAtOnce> found = {};
    Square products;
    Square total;
    Square between;
    for (Index other = 0; other < n_panels; ++other) {
      job.checkpoint();
      total = between = 0;
      Index first = 0;
      for (const Index size : sizes) {
        multiply({&panels[(other * n + first) * kPartnersAtOnce], 1, kPartnersAtOnce,
                  &panels[(own * n + first) * kPartnersAtOnce], kPartnersAtOnce, products.data(),
                  kPartnersAtOnce, kPartnersAtOnce, size, kPartnersAtOnce});
        total += products;
        between += products.square() * (1 / static_cast<float>(size));
        first += size;
      }
      between -= total.square() * (1 / static_cast<float>(n));
      if (other == own) between.matrix().diagonal().setZero();
      for (Index i = 0; i < kPartnersAtOnce; ++i) {
        const auto number = static_cast<std::int32_t>(other * kPartnersAtOnce + i);
        for (Index j = 0; j < kPartnersAtOnce; ++j) {
          found[j] = between(i, j) > best[j] ? number : found[j];
          best[j] = std::max(between(i, j), best[j]);
        }
      }
    }
    std::ranges::copy(found, &partners[own * kPartnersAtOnce]);
  };
  job.for_each(n_panels, static_cast<double>(count * count * n) / 50, search_panel);
  partners.resize(count);
  return partners;
}

}  // namespace rpensemble::detail
