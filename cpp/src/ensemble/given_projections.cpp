// The errors of projections that the caller supplies, as a search would estimate them.
#include <algorithm>
#include <cmath>

#include "ensemble/projection/lane_buffer.hpp"
#include "ensemble/search.hpp"

namespace rpensemble::detail {
namespace {

/// One projection as columns x d, over a power of two that brings it within the range of floats.
std::vector<float> transposed(const MatrixView& projection) {
  const Index d = projection.n_rows;
  std::vector<double> values(projection.n_columns * d);
  double largest = 1e-300;
  for (Index at = 0; at < std::ssize(values); ++at) {
    values[at] = projection.at(at % d, at / d);
    largest = std::max(largest, std::abs(values[at]));
  }
  const double unit = std::ldexp(1.0, -std::ilogb(largest));
  return collect(values, [=](double x) { return static_cast<float>(x * unit); });
}

}  // namespace

std::vector<double> errors_of_projections(const Search& search, const MatrixView& projections,
                                          Index d, Job& job) {
  const Index p = projections.n_columns;
  const Design& design = search.design();
  const SelectionRows& rows = search.rows(0);

  std::vector<double> errors(projections.n_rows / d);
  std::vector<SearchScratch> scratches(job.n_threads());
  std::vector<Buffer<float>> buffers(job.n_threads());
  const auto score_batch = [&](Index begin, Index end, Index thread) {
    SearchScratch& scratch = scratches[thread];
    scratch.base.job = &job;
    float* coefficients = lane_room(buffers[thread], p, d);
    for (Index lane = 0; lane < lanes(); ++lane) {
      const Index number = std::min(begin + lane, end - 1);
      write_lane(transposed(row_range(projections, number * d, (number + 1) * d)), lane,
                 coefficients);
    }
    const float* z = design.project(coefficients, d, rows.layout(), rows.n_rows(), scratch.design);
    const Scores scores =
        search.base().score({z, end - begin}, rows.sorted_rows(), nullptr, scratch.base);
    for (Index i = begin; i < end; ++i) errors[i] = rows.error_rate(scores.losses[i - begin]);
  };
  job.for_ranges(std::ssize(errors), lanes(), search.sharing(std::ssize(errors), rows.n_rows()),
                 score_batch);
  return errors;
}

}  // namespace rpensemble::detail
