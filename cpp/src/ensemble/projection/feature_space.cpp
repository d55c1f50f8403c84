#include "ensemble/projection/feature_space.hpp"

#include <algorithm>
#include <cmath>

#include "algebra/cholesky.hpp"
#include "support/random.hpp"

namespace rpensemble::detail {
namespace {

/// A sketch of this size gives a squared length to within sqrt(2 / size), or 4%.
constexpr Index kSketchSize = 1024;
constexpr std::array<std::string_view, 3> kRemainderNames = {"whole", "sketched", "folded"};

float sign_of(Index feature) { return (derive(0, Stream::sketch, feature) & 1U) != 0 ? -1 : 1; }

}  // namespace

FeatureSpace::FeatureSpace(Index n_features, Span span)
    : n_features_(n_features), span_(std::move(span)) {
  if (span_.rank == 0) return;
  n_remainders_ = std::min(n_features, kSketchSize);
  if (n_remainders_ < n_features) remainder_ = Remainder::sketched;
}

std::shared_ptr<const FeatureSpace> FeatureSpace::read(const Record& record, Index n_features) {
  const auto space = record.shared<FeatureSpace>([&] {
    const Index rank = record.between<Index>("rank", 0, n_features - 1);
    auto made = std::make_shared<FeatureSpace>(
        n_features, Span{rank, record.list<float, Buffer<float>>("basis", rank * n_features)});
    made->remainder_ = record.choice<Remainder>("remainder", kRemainderNames);
    const Index most = rank > 0 ? n_features : 0;
    const Index least = made->remainder_ == Remainder::whole ? most : std::min<Index>(most, 1);
    made->n_remainders_ = record.between("n_remainders", least, most);
    return made;
  });
  require_stored(space->n_features() == n_features, "span of the training rows");
  return space;
}

Record FeatureSpace::record() const {
  Record record("feature_space");
  record.set("rank", span_.rank).set("basis", span_.basis).set("n_remainders", n_remainders_);
  record.set("remainder", kRemainderNames[static_cast<int>(remainder_)]);
  return record;
}

void FeatureSpace::sketch(const float* points, Index width, float* out) const {
  std::fill_n(out, n_remainders_ * width, 0.0F);
  for (Index first = 0; first < n_features_; first += n_remainders_) {
    for (Index f = first; f < std::min(n_features_, first + n_remainders_); ++f) {
      const float sign = sign_of(f);
      float* target = out + (f - first) * width;
      for (Index i = 0; i < width; ++i) target[i] += sign * points[f * width + i];
    }
  }
}

const Buffer<float>& FeatureSpace::basis_sketch() const {
  return basis_sketch_.get([&] {
    Buffer<float> result(n_remainders_ * span_.rank);
    sketch(span_.basis.data(), span_.rank, result.data());
    for (float& value : result) value = -value;
    return result;
  });
}

void FeatureSpace::embed(const float* points, Index width, Buffer<float>& out) const {
  const Index rank = span_.rank;
  const bool sketched = remainder_ == Remainder::sketched;
  float* coordinates = room(out, (rank + (sketched ? n_remainders_ : n_features_)) * width);
  float* remainders = coordinates + rank * width;
  if (sketched) {
    // The sketch is linear, so the remainder itself is never needed.
    span_.locate(points, n_features_, width, coordinates);
    sketch(points, width, remainders);
    multiply({basis_sketch().data(), rank, 1, coordinates, width, remainders, width, n_remainders_,
              rank, width, true});
    return;
  }
  std::copy_n(points, n_features_ * width, remainders);
  span_.split(remainders, n_features_, width, coordinates);
  if (n_remainders_ < n_features_) fold(remainders, width);
}

void FeatureSpace::fold(float* remainders, Index width) const {
  const auto squared_lengths = [&](Index n) {
    std::vector<float> sums(width, 1e-20F);
    for (const float* row = remainders; row < remainders + n * width; row += width) {
      for (Index i = 0; i < width; ++i) sums[i] += row[i] * row[i];
    }
    return sums;
  };
  std::vector<float> factors = squared_lengths(n_features_);
  for (Index f = n_remainders_; f < n_features_; ++f) {
    float* target = remainders + f % n_remainders_ * width;
    std::transform(target, target + width, remainders + f * width, target, std::plus());
  }
  std::ranges::transform(
      factors, squared_lengths(n_remainders_), factors.begin(),
      [](float whole, float folded) { return std::sqrt(whole) / std::sqrt(folded); });
  for (float* row = remainders; row < remainders + n_remainders_ * width; row += width) {
    std::transform(row, row + width, factors.begin(), row, std::multiplies());
  }
}

void FeatureSpace::to_features(const float* embedded, Index width, float* out) const {
  if (span_.rank == 0) return (void)std::copy_n(embedded, n_features_ * width, out);
  const float* remainders = embedded + span_.rank * width;
  for (Index f = 0; f < n_features_; ++f) {
    const float sign = remainder_ == Remainder::sketched ? sign_of(f) : 1;
    const float* source = remainders + f % n_remainders_ * width;
    std::transform(source, source + width, out + f * width, [=](float x) { return sign * x; });
  }
  span_.split(out, n_features_, width, Buffer<float>(span_.rank * width).data());
  span_.add(embedded, n_features_, width, out);
}

void FeatureSpace::measure_remainder(float* coefficients, Index width, Buffer<float>& scratch,
                                     Job& job) const {
  const Index m = n_remainders_;
  const Index rank = span_.rank;
  if (remainder_ == Remainder::whole) {
    span_.split(coefficients, m, width, room(scratch, rank * width));
    return;
  }
  // For a sketch S and a basis B, a root of S (I - B B^T) S^T.
  const Buffer<float>& root = metric_root_.get([&] {
    const Buffer<float>& sketched = basis_sketch();
    const auto column = [&](Index r, double* out) {
      for (Index i = 0; i < m; ++i) out[i] = sketched[i * rank + r];
    };
    RowMatrix metric = -gram_matrix<double>(column, rank, m, job);
    for (Index f = 0; f < n_features_; ++f) ++metric(f % m, f % m);
    // What the rounding of floats may have taken.
    metric.diagonal().array() += 1e-6;
    const Cholesky factor(std::move(metric), job);
    Buffer<float> result(m * m);
    for (Index r = 0; r < factor.rank(); ++r) {
      Eigen::RowVectorXf::Map(&result[r * m], m) = factor.upper.row(r).head(m).cast<float>();
    }
    return result;
  });
  float* copy = room(scratch, m * width);
  std::copy_n(coefficients, m * width, copy);
  multiply({root.data(), m, 1, copy, width, coefficients, width, m, m, width});
}

}  // namespace rpensemble::detail
