// Linear discriminant analysis of one number: the logarithm of a row's mean square, after soft
// clipping. The features have to be standardised by the training rows' means and deviations.
#include <algorithm>
#include <cmath>

#include "kernels/dispatch.hpp"
#include "learners/learner.hpp"

namespace rpensemble::detail {
namespace {

constexpr double kLimit = 4;
constexpr double kLeastSize = 1e-9;

class RowSize : public Scorer {
 public:
  RowSize(Index n_features, double limit, std::vector<double> slopes,
          std::vector<double> intercepts)
      : p_(n_features),
        limit_(limit),
        slopes_(std::move(slopes)),
        intercepts_(std::move(intercepts)) {}

  Reads reads() const override { return {.rows = true}; }
  double nanoseconds() const override { return static_cast<double>(p_) / 3; }

  void score_size(double log_size, double* scores) const {
    for (std::size_t k = 0; k < slopes_.size(); ++k)
      scores[k] = slopes_[k] * log_size + intercepts_[k];
  }

  void score(const Tile& tile, const ScoreTable& out, Job& /*job*/) const override {
    std::vector<float> clipped(p_);
    for (Index i = 0; i < tile.n_rows; ++i)
      score_size(std::log(size_of(tile.rows + i * p_, clipped)), out.row(i));
  }

  std::vector<double> attribute(const Comparison& comparison, Job& /*job*/) const override {
    std::vector<float> row(p_);
    std::vector<float> other(p_);
    const double size = size_of(comparison.row, row);
    std::vector<double> shares(p_);
    for (Index b = 0; b < comparison.n_backgrounds; ++b) {
      const double start = size_of(comparison.background(b), other);
      const double secant = size == start ? 1 / size : std::log(size / start) / (size - start);
      for (Index f = 0; f < p_; ++f) shares[f] += secant * (row[f] * row[f] - other[f] * other[f]);
    }
    std::vector<double> parts;
    for (const double share : shares) {
      for (const double slope : slopes_) {
        parts.push_back(slope * share / static_cast<double>(p_ * comparison.n_backgrounds));
      }
    }
    return parts;
  }

  Record record() const override {
    return Record("row_size")
        .set("limit", limit_)
        .set("slopes", slopes_)
        .set("intercepts", intercepts_);
  }

 private:
  double size_of(const float* row, std::vector<float>& clipped) const {
    std::copy_n(row, p_, clipped.data());
    kernels::active().soft_clip(clipped.data(), p_, static_cast<float>(1 / limit_));
    float sum = 0;
    kernels::active().row_products(clipped.data(), 0, 1, clipped.data(), p_, &sum, 0);
    return sum / static_cast<double>(p_) + kLeastSize;
  }

  Index p_;
  double limit_;
  std::vector<double> slopes_;
  std::vector<double> intercepts_;
};

struct LogSizes {
  std::vector<double> by_row;
};

/// A row that helped to standardise the features looks smaller than a new one, by more than two
/// classes may differ. So each cell is first standardised by the other rows alone, which turns z^2
/// into z^2 n / (n - 1 - z^2).
LogSizes leave_one_out_sizes(const Features& features, Job& job) {
  const Index p = features.n_features();
  const auto n = static_cast<float>(features.n_rows());
  const float* columns = features.columns(job);
  LogSizes sizes = {std::vector<double>(features.n_rows())};
  const auto add_rows = [&](Index begin, Index end, Index) {
    constexpr auto kSquaredLimit = static_cast<float>(kLimit * kLimit);
    for (Index f = 0; f < p; ++f) {
      const float* column = columns + f * features.stride();
      for (Index i = begin; i < end; ++i) {
        const float square = column[i] * column[i];
        sizes.by_row[i] +=
            square * n / (std::max(n - 1 - square, 1e-6F) + square * n / kSquaredLimit);
      }
    }
  };
  job.for_ranges(features.n_rows(), 256, static_cast<double>(features.n_rows() * p) / 2, add_rows);
  for (double& size : sizes.by_row) size = std::log(size / static_cast<double>(p) + kLeastSize);
  return sizes;
}

class SizeLearner : public PlainLearner {
 public:
  SharedScorer fit(const TrainingSet& set, Index split, Key /*key*/, Job& job) const override {
    const std::vector<double>& sizes = log_sizes(set, job);
    const std::vector<int>& y = set.problem.study.levels().of_row;
    const Rows rows = set.training_rows(split);
    std::vector<double> means(set.problem.n_outputs());
    std::vector<double> counts(means.size());
    for (const Index row : rows) means[y[row]] += (sizes[row] - means[y[row]]) / ++counts[y[row]];
    double variance = 1e-12;
    for (const Index row : rows)
      variance += std::pow(sizes[row] - means[y[row]], 2) / static_cast<double>(rows.size());
    std::vector<double> slopes;
    std::vector<double> intercepts;
    for (const double mean : means) {
      slopes.push_back((mean - means[0]) / variance);
      intercepts.push_back(-slopes.back() * (mean + means[0]) / 2);
    }
    return std::make_shared<RowSize>(set.features.n_features(), kLimit, std::move(slopes),
                                     std::move(intercepts));
  }

  RowMatrix held_out_scores(const TrainingSet& set, Index split, Key key, Job& job) const override {
    const auto scorer = std::static_pointer_cast<const RowSize>(fit(set, split, key, job));
    const Rows& rows = set.problem.splits[split].test;
    const std::vector<double>& sizes = log_sizes(set, job);
    RowMatrix scores(rows.size(), set.problem.n_outputs());
    for (Index i = 0; i < scores.rows(); ++i) scorer->score_size(sizes[rows[i]], &scores(i, 0));
    return scores;
  }

 private:
  static const std::vector<double>& log_sizes(const TrainingSet& set, Job& job) {
    const auto make = [&] { return leave_one_out_sizes(set.features, job); };
    return set.features.cache().get<LogSizes>(make).by_row;
  }
};

}  // namespace

SharedLearner make_row_size(Settings& /*settings*/) { return std::make_shared<SizeLearner>(); }

SharedScorer read_row_size(const Record& record, const ScorerShape& shape) {
  return std::make_shared<RowSize>(shape.n_features, record.value<double>("limit"),
                                   record.list<double>("slopes", shape.n_outputs),
                                   record.list<double>("intercepts", shape.n_outputs));
}

}  // namespace rpensemble::detail
