#include "ensemble/projection/feature_space.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "algebra/cholesky.hpp"
#include "support/random.hpp"

namespace rpensemble::detail {
namespace {

/// A sketch of this size gives a squared length to within sqrt(2 / size), or 4%.
constexpr Index kSketchSize = 1024;
constexpr std::array<std::string_view, 3> kRemainderNames = {"whole", "sketched", "folded"};

Index padded(Index size) { return round_up(size, kernels::kMaxLanes); }

}  // namespace

FeatureSpace::FeatureSpace(Index n_features, Span span)
    : n_features_(n_features), span_(std::move(span)) {
  if (span_.rank == 0) return;
  span_.basis.resize(n_features * span_.rank + kernels::kMaxLanes);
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
  record.set("rank", span_.rank)
      .set("basis", std::span(span_.basis).first(n_features_ * span_.rank));
  record.set("n_remainders", n_remainders_);
  record.set("remainder", kRemainderNames[static_cast<int>(remainder_)]);
  return record;
}

const std::vector<float>& FeatureSpace::signs() const {
  return signs_.get([&] {
    std::vector<float> result(n_features_, 1);
    for (Index f = 0; remainder_ == Remainder::sketched && f < n_features_; ++f) {
      if ((derive(0, Stream::sketch, f) & 1U) != 0) result[f] = -1;
    }
    return result;
  });
}

void FeatureSpace::reduce(const float* point, float* out) const {
  const float* sign = signs().data();
  for (Index first = 0; first < n_features_; first += n_reduced()) {
    const Index count = std::min(n_reduced(), n_features_ - first);
    for (Index j = 0; j < count; ++j) out[j] += sign[first + j] * point[first + j];
  }
}

const Buffer<float>& FeatureSpace::reduced_basis() const {
  return reduced_basis_.get([&] {
    const Index rank = span_.rank;
    Buffer<float> sums(n_reduced() * rank);
    for (Index f = 0; f < n_features_; ++f) {
      Eigen::VectorXf::Map(&sums[f % n_reduced() * rank], rank) -=
          signs()[f] * Eigen::VectorXf::Map(&span_.basis[f * rank], rank);
    }
    Buffer<float> result(rank * padded(n_reduced()));
    kernels::active().transpose(sums.data(), rank, n_reduced(), rank, result.data(),
                                padded(n_reduced()));
    return result;
  });
}

Index FeatureSpace::embed(const float* rows, Index n, Buffer<float>& out) const {
  const Index rank = span_.rank;
  const Index width = padded(n_reduced());
  const Index stride = padded(rank) + width;
  float* coordinates = room(out, n * stride);
  // The columns past the rank are of no use, and are overwritten.
  multiply({rows, n_features_, 1, span_.basis.data(), rank, coordinates, stride, n, n_features_,
            padded(rank)});
  for (Index i = 0; i < n; ++i) {
    std::fill_n(coordinates + i * stride + rank, width, 0.0F);
    reduce(rows + i * n_features_, coordinates + i * stride + rank);
  }
  // A sketch is linear, so the whole remainder is never needed.
  multiply({coordinates, stride, 1, reduced_basis().data(), width, coordinates + rank, stride, n,
            rank, width, true});
  for (Index i = 0; n_remainders_ < n_reduced() && i < n; ++i)
    fold(coordinates + i * stride + rank);
  return stride;
}

void FeatureSpace::fold(float* remainder) const {
  const auto length = [&](Index n) {
    return std::sqrt(std::inner_product(remainder, remainder + n, remainder, 1e-20F));
  };
  const float whole = length(n_features_);
  for (Index f = n_remainders_; f < n_features_; ++f) remainder[f % n_remainders_] += remainder[f];
  Eigen::VectorXf::Map(remainder, n_remainders_) *= whole / length(n_remainders_);
}

void FeatureSpace::to_features(const float* embedded, Index width, float* out) const {
  if (span_.rank == 0) return (void)std::copy_n(embedded, n_features_ * width, out);
  const float* remainders = embedded + span_.rank * width;
  for (Index f = 0; f < n_features_; ++f) {
    const float sign = signs()[f];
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
    const Buffer<float>& sketched = reduced_basis();
    const auto column = [&](Index r, double* out) {
      std::copy_n(&sketched[r * padded(m)], m, out);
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
  multiply(packed_product(root.data(), copy, coefficients, m, m, width));
}

}  // namespace rpensemble::detail
