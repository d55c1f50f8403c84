// |q - x|^2 = |q|^2 + |x|^2 - 2 q . x. Each chunk of coordinates is summed in single precision, and
// the chunks in double. Rounding errors that are independent add as their squares (Higham and Mary,
// 2019), and the margins are at least eight of their standard deviations. Where errors are not
// independent, as among a few repeated values, a trial on the points themselves shows it.
#include "neighbors/wide_table.hpp"

#include <array>
#include <cmath>
#include <limits>

#include "algebra/gram.hpp"
#include "neighbors/point_table.hpp"

namespace rpensemble::detail {
namespace {

constexpr Index kChunk = 256;
/// Coordinates that are read together, and their stride, which keeps rows apart in the cache.
constexpr Index kRead = 4 * kChunk;
constexpr Index kRowStride = kRead + kernels::kPadding;
constexpr double kRounding = std::numeric_limits<float>::epsilon() / 2;
/// Products of longer chunks might overflow.
constexpr float kLongest = 1e30F;

}  // namespace

struct WideTable::Length {
  double margin(double roundings) const { return roundings * std::sqrt(fourth_powers) + 1e-30; }

  double squares = 0;
  /// Of the chunks' lengths.
  double fourth_powers = 0;
};

WideTable::WideTable(std::vector<double> points, Index d, Job& job)
    : n_(std::ssize(points) / d),
      d_(d),
      stride_(round_up(n_, kernels::kPadding)),
      points_(std::move(points)),
      center_(robust_center(points_, d, job)),
      columns_(zeros<Buffer<float>>(d * stride_, job)),
      roundings_(2 * kRounding * std::sqrt(kChunk)) {
  const Queries stored = Queries::of(points_.data(), n_, d);
  std::vector<Length> lengths(n_);
  const auto fill_columns = [&](Index begin, Index end, Index) {
    Buffer<float> rows(kernels::kPadding * kRowStride);
    for (Index first = 0; first < d; first += kRead) {
      for (Index i = begin; i < end; ++i)
        read(stored, i, first, &rows[(i - begin) * kRowStride], lengths[i]);
      kernels::active().transpose(rows.data(), kRowStride, end - begin, std::min(kRead, d - first),
                                  &columns_[first * stride_ + begin], stride_);
    }
  };
  job.for_ranges(n_, kernels::kPadding, static_cast<double>(n_ * d), fill_columns);
  squares_ = collect(lengths, &Length::squares);
  margins_ = collect(lengths, [&](const Length& length) { return length.margin(roundings_); });
  widen_margins(job);
}

void WideTable::widen_margins(Job& job) {
  constexpr Index kTrials = 6;
  constexpr double kSafety = 8;
  const Index count = std::min(kTrials, n_);
  const Estimates found = estimate(Queries::of(points_.data(), count, d_), 0, count, job);
  double factor = 1;
  for (Index i = 0; i < count; ++i) {
    for (Index j = 1; j < count; ++j) {
      const Index other = (i + j * n_ / count) % n_;
      const double error = found.distances[i * n_ + other] - measure(&points_[i * d_], other);
      const double margin = found.margins[i] + margins_[other];
      if (std::isfinite(margin)) factor = std::max(factor, kSafety * std::abs(error) / margin);
    }
  }
  roundings_ *= factor;
  for (double& margin : margins_) margin *= factor;
}

void WideTable::read(const Queries& queries, Index query, Index first, float* out,
                     Length& length) const {
  const Index width = std::min(kRead, d_ - first);
  std::array<double, kRead> values;  // NOLINT(*-member-init): written before use
  queries.write(query, query + 1, first, width, values.data());
  for (Index at = 0; at < width; at += kChunk) {
    const Index count = std::min(kChunk, width - at);
    const float square =
        kernels::active().centre_and_round(&values[at], &center_[first + at], count, out + at);
    if (square < kLongest) {
      length.squares += square;
      length.fourth_powers += static_cast<double>(square) * square;
    } else {
      std::fill_n(out + at, count, 0.0F);
      length.fourth_powers = std::numeric_limits<double>::infinity();
    }
  }
}

Index WideTable::queries_per_task(Index n, const Job& job) const {
  const Index most = std::clamp<Index>((Index{1} << 17) / stride_, 24, 120);
  return std::max<Index>(ceil_div(n, round_up(ceil_div(n + 1, most), job.n_threads())), 1);
}

WideTable::Estimates WideTable::estimate(const Queries& queries, Index begin, Index end,
                                         Job& job) const {
  const Index count = end - begin;
  std::vector<Length> lengths(count);
  std::vector<double> totals(count * stride_);
  Buffer<float> rows(count * kRowStride);
  Buffer<float> products(totals.size());
  for (Index first = 0; first < d_; first += kChunk) {
    job.checkpoint();
    for (Index i = 0; first % kRead == 0 && i < count; ++i)
      read(queries, begin + i, first, &rows[i * kRowStride], lengths[i]);
    multiply({&rows[first % kRead], kRowStride, 1, &columns_[first * stride_], stride_,
              products.data(), stride_, count, std::min(kChunk, d_ - first), stride_});
    kernels::active().add_to_doubles(products.data(), std::ssize(products), totals.data());
  }
  Estimates result;
  for (Index i = 0; i < count; ++i) {
    result.margins.push_back(lengths[i].margin(roundings_));
    for (Index j = 0; j < n_; ++j)
      result.distances.push_back(lengths[i].squares + squares_[j] - 2 * totals[i * stride_ + j]);
  }
  return result;
}

double WideTable::measure(const double* query, Index point) const {
  return kernels::active().squared_distance(query, &points_[point * d_], d_);
}

}  // namespace rpensemble::detail
