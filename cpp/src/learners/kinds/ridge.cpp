// Ridge regression on the targets, which for classes finds the directions of shrinkage LDA.
// Features may be weighted by what the training rows say of them, which gives supervised directions
// as in PLS.
#include <algorithm>
#include <bit>
#include <cmath>

#include "learners/learner.hpp"
#include "learners/least_squares.hpp"

namespace rpensemble::detail {
namespace {

/// A feature with under this share of the mean weight is left out.
constexpr double kLeastWeight = 0.25;
/// The penalty of the plain fit that `reweights` starts from.
constexpr double kFirstPenalty = 0.3;
/// Under this, the rounding of floats would show.
constexpr double kSmallPenalty = 1e-3;

class Linear : public Scorer {
 public:
  /// No `features` means all of them.
  Linear(Index n_features, Rows features, std::vector<float> coefficients,
         std::vector<double> intercepts)
      : p_(n_features),
        features_(std::move(features)),
        coefficients_(std::move(coefficients)),
        intercepts_(std::move(intercepts)) {}

  Reads reads() const override { return {.rows = features_.empty(), .columns = features_}; }
  double nanoseconds() const override { return static_cast<double>(coefficients_.size()) / 10; }

  void score(const Tile& tile, const ScoreTable& out, Job& /*job*/) const override {
    const Index n = tile.n_rows;
    std::vector<float> sums(n);
    for (Index k = 0; k < n_free(); ++k) {
      const float* slopes = &coefficients_[k * n_used()];
      std::ranges::fill(sums, 0.0F);
      if (features_.empty())
        kernels::active().row_products(tile.rows, p_, n, slopes, p_, sums.data(), 1);
      for (const Index f : features_) {
        const float* column = tile.column(f);
        const float coefficient = *slopes++;
        for (Index i = 0; i < n; ++i) sums[i] += coefficient * column[i];
      }
      for (Index i = 0; i < n; ++i) out.row(i)[k + 1] = sums[i] + intercepts_[k];
    }
    for (Index i = 0; i < n; ++i) complete_scores(out.row(i), n_free() + 1);
  }

  std::vector<double> attribute(const Comparison& comparison, Job& /*job*/) const override {
    const Index n_outputs = n_free() + 1;
    std::vector<double> parts(p_ * n_outputs);
    for (Index i = 0; i < n_used(); ++i) {
      const Index f = features_.empty() ? i : features_[i];
      double way = 0;
      for (Index b = 0; b < comparison.n_backgrounds; ++b)
        way += comparison.row[f] - comparison.background(b)[f];
      way /= static_cast<double>(comparison.n_backgrounds);
      for (Index k = 0; k < n_free(); ++k)
        parts[f * n_outputs + k + 1] = way * coefficients_[k * n_used() + i];
      complete_scores(&parts[f * n_outputs], n_outputs);
    }
    return parts;
  }

  Record record() const override {
    Record record("ridge");
    record.set("features", features_).set("coefficients", coefficients_);
    record.set("intercepts", intercepts_);
    return record;
  }

 private:
  Index n_free() const { return std::ssize(intercepts_); }
  Index n_used() const { return features_.empty() ? p_ : std::ssize(features_); }

  Index p_;
  Rows features_;
  /// [output after the first][feature used]
  std::vector<float> coefficients_;
  std::vector<double> intercepts_;
};

/// A regression on some features, each multiplied by a factor, and on one set of training rows.
class Regression {
 public:
  /// No weights means equal ones.
  Regression(const TrainingSet& set, Index split, const std::vector<double>& weights,
             double penalty, Job& job)
      : set_(set), stride_(set.features.stride()), n_free_(set.problem.n_outputs() - 1) {
    const Index p = set.features.n_features();
    const Index most = most_features(!weights.empty());
    if (weights.empty() && p <= most && set.features.sparse() == nullptr) {
      n_used_ = p;
      columns_ = set.features.columns(job);
    } else {
      choose(weights.empty() ? set.screen(Screening::means, 1, split, job) : weights,
             !weights.empty(), most);
      copy_columns(job);
    }
    coefficients_.resize(n_free_ * n_used_);
    const Rows rows = set.problem.study.sample(set.training_rows(split), 2000 + 4 * n_used_, 0);
    const Targets targets = set.problem.study.outcome().targets(rows);
    if (n_used_ < std::ssize(rows) || !all_rows_are_reference()) {
      fit_by_features(rows, targets, penalty, job);
    } else {
      fit_by_rows(rows, targets, penalty, job);
    }
  }

  RowMatrix scores(const Rows& rows) const {
    Buffer<float> products(n_free_ * stride_);
    multiply(
        packed_product(coefficients_.data(), columns_, products.data(), n_free_, n_used_, stride_));
    RowMatrix result(rows.size(), n_free_ + 1);
    for (Index i = 0; i < result.rows(); ++i) {
      for (Index k = 0; k < n_free_; ++k)
        result(i, k + 1) = products[k * stride_ + rows[i]] + intercepts_[k];
      complete_scores(&result(i, 0), n_free_ + 1);
    }
    return result;
  }

  /// For each feature, over the outputs.
  std::vector<double> squared_coefficients() const {
    std::vector<double> squares(set_.features.n_features());
    for (Index i = 0; i < n_used_; ++i) {
      double first = 0;
      double& sum = squares[features_.empty() ? i : features_[i]];
      for (Index k = 0; k < n_free_; ++k) {
        const double slope = coefficients_[k * n_used_ + i];
        first -= slope;
        sum += slope * slope;
      }
      sum += first * first;
    }
    return squares;
  }

  SharedScorer scorer() const {
    const Index p = set_.features.n_features();
    if (features_.empty()) return std::make_shared<Linear>(p, Rows(), coefficients_, intercepts_);
    // Reading whole rows is quicker than picking out more than a few of their cells.
    const bool listed = 8 * n_used_ < p;
    const Index width = listed ? n_used_ : p;
    std::vector<float> coefficients(n_free_ * width);
    for (Index k = 0; k < n_free_; ++k) {
      for (Index i = 0; i < n_used_; ++i) {
        coefficients[k * width + (listed ? i : features_[i])] =
            coefficients_[k * n_used_ + i] * factors_[i];
      }
    }
    return std::make_shared<Linear>(p, listed ? features_ : Rows(), std::move(coefficients),
                                    intercepts_);
  }

 private:
  bool all_rows_are_reference() const {
    return std::ssize(set_.problem.reference) == set_.problem.n_rows();
  }

  /// A system is solved in the fewer of the rows and the features, and is never larger than the
  /// reference rows. Weights differ between splits, which then cannot share a Gram matrix.
  Index most_features(bool weighted) const {
    const Index n = set_.problem.n_rows();
    const Index p = set_.features.n_features();
    const Index size = std::ssize(set_.problem.reference);
    if (!all_rows_are_reference() || set_.features.sparse() != nullptr) {
      return std::min(size, ceil_div(Index{1} << 27, n));
    }
    return weighted ? std::max(size, std::min(100 * p / n, p / 4 + 2000)) : p;
  }

  void choose(const std::vector<double>& merits, bool weighted, Index most) {
    const Index p = std::ssize(merits);
    const double mean = sum_of(merits) / static_cast<double>(p);
    const double least = weighted ? kLeastWeight * mean : 0;
    features_.resize(p);
    Index n_kept = 0;
    for (std::int32_t f = 0; f < p; ++f) {
      features_[n_kept] = f;
      n_kept += merits[f] < least ? 0 : 1;
    }
    features_.resize(n_kept);
    if (n_kept > most) keep_best(merits, mean, most);
    n_used_ = std::ssize(features_);
    for (const Index f : features_) {
      factors_.push_back(weighted && mean > 0 ? static_cast<float>(std::sqrt(merits[f] / mean))
                                              : 1);
    }
  }

  /// To within an eighth of an octave, which a histogram finds much sooner than a selection.
  void keep_best(const std::vector<double>& merits, double mean, Index most) {
    constexpr int kDroppedBits = 20;
    std::array<std::int32_t, 1 << (31 - kDroppedBits)> counts = {};
    const auto bin_of = [&](Index f) {
      return std::bit_cast<std::uint32_t>(
                 std::abs(static_cast<float>(merits[f] / (mean + 1e-300)))) >>
             kDroppedBits;
    };
    for (const Index f : features_) ++counts[bin_of(f)];
    std::uint32_t last = counts.size() - 1;
    Index room = most;
    while (counts[last] < room) room -= counts[last--];
    Index count = 0;
    for (const auto f : features_) {
      features_[count] = f;
      room -= bin_of(f) == last ? 1 : 0;
      count += (bin_of(f) > last ? 1 : 0) + (bin_of(f) == last ? 1 : 0) * (room >= 0 ? 1 : 0);
    }
    features_.resize(count);
  }

  void copy_columns(Job& job) {
    copies_ = LargeArray<float>(n_used_ * stride_);
    columns_ = copies_.data();
    Buffer<float> buffer;
    for (Index i = 0; i < n_used_; ++i) {
      const float* column = set_.features.columns(features_[i], 1, buffer, job);
      const float factor = factors_[i];
      std::transform(column, column + stride_, copies_.data() + i * stride_,
                     [=](float x) { return x * factor; });
    }
  }

  void fit_by_rows(const Rows& rows, const Targets& targets, double penalty, Job& job) {
    const Index n = set_.problem.n_rows();
    RowMatrix weighted;
    if (!features_.empty()) {
      const auto feature = [&](Index i, float* out) {
        std::copy_n(columns_ + i * stride_, n, out);
      };
      weighted = gram_matrix<float>(feature, n_used_, n, job) / static_cast<double>(n_used_);
    }
    const RowMatrix& gram = features_.empty() ? set_.reference_gram(job) : weighted;
    const LeastSquaresFit fit =
        fit_dual(gram, rows, targets, penalty * gram.diagonal().mean() + 1e-30, job);
    intercepts_.assign(fit.intercepts.begin(), fit.intercepts.end());
    for (Index k = 0; k < n_free_; ++k) {
      // Under a small penalty the rows' coefficients are large, and cancel.
      const Eigen::VectorXd by_row = fit.coefficients.col(k) / static_cast<double>(n_used_);
      float* out = &coefficients_[k * n_used_];
      if (penalty < kSmallPenalty) {
        for (Index i = 0; i < n_used_; ++i) {
          out[i] = static_cast<float>(
              Eigen::VectorXf::Map(columns_ + i * stride_, n).cast<double>().dot(by_row));
        }
        continue;
      }
      Buffer<float> padded(stride_);
      Eigen::VectorXf::Map(padded.data(), n) = by_row.cast<float>();
      kernels::active().row_products(columns_, stride_, n_used_, padded.data(), stride_, out, 1);
    }
  }

  void fit_by_features(const Rows& rows, const Targets& targets, double penalty, Job& job) {
    const Index n = std::ssize(rows);
    const Eigen::VectorXd& weights = targets.weights;
    const Eigen::VectorXd roots = weights.cwiseSqrt();
    // Each weighted row is followed by its targets, so that one Gram matrix holds both sides.
    const LargeArray<float> cells(n * n_used_);
    auto table = Eigen::MatrixXf::Map(cells.data(), n, n_used_);
    Eigen::RowVectorXd means(n_used_);
    for (Index i = 0; i < n_used_; ++i) {
      for (Index r = 0; r < n; ++r) table(r, i) = columns_[i * stride_ + rows[r]];
      means[i] = table.col(i).cast<double>().dot(weights) / weights.sum();
    }
    const auto row = [&]<class T>(Index r, T* out) {
      Eigen::RowVectorX<T>::Map(out, n_used_) =
          ((table.row(r).cast<double>() - means) * roots[r]).template cast<T>();
      Eigen::RowVectorX<T>::Map(out + n_used_, n_free_) =
          (targets.values.row(r) * roots[r]).template cast<T>();
    };
    const RowMatrix gram = penalty < kSmallPenalty
                               ? gram_matrix<double>(row, n, n_used_ + n_free_, job)
                               : gram_matrix<float>(row, n, n_used_ + n_free_, job);
    RowMatrix system = padded_square(n_used_);
    system.leftCols(n_used_) = gram.topLeftCorner(n_used_, n_used_);
    system.diagonal().array() += penalty * system.diagonal().sum() / weights.sum() + 1e-30;
    const Eigen::MatrixXd solved =
        Cholesky(std::move(system), job).solve(gram.block(0, n_used_, n_used_, n_free_));
    Eigen::MatrixXf::Map(coefficients_.data(), n_used_, n_free_) = solved.cast<float>();
    const Eigen::RowVectorXd intercepts = -means * solved;
    intercepts_.assign(intercepts.begin(), intercepts.end());
  }

  const TrainingSet& set_;
  Index stride_;
  Index n_free_;
  /// Empty if all features are used as they are.
  Rows features_;
  std::vector<float> factors_;
  Index n_used_ = 0;
  const float* columns_ = nullptr;
  LargeArray<float> copies_;
  std::vector<float> coefficients_;
  std::vector<double> intercepts_;
};

class Ridge : public PlainLearner {
 public:
  explicit Ridge(Settings& settings)
      : penalty_(settings.take("penalty", 0.3)),
        screening_power_(settings.take("screening_power", 0.0)),
        reweights_(settings.take("reweights", false)) {}

  bool supports(const Task& /*task*/) const override { return true; }
  SharedScorer fit(const TrainingSet& set, Index split, Key /*key*/, Job& job) const override {
    return regress(set, split, job).scorer();
  }
  RowMatrix held_out_scores(const TrainingSet& set, Index split, Key /*key*/,
                            Job& job) const override {
    return regress(set, split, job).scores(set.problem.splits[split].test);
  }

 private:
  Regression regress(const TrainingSet& set, Index split, Job& job) const {
    std::vector<double> weights;
    if (screening_power_ > 0) weights = set.screen(Screening::means, screening_power_, split, job);
    if (reweights_) {
      const std::vector<double> squares =
          Regression(set, split, {}, kFirstPenalty, job).squared_coefficients();
      weights.resize(squares.size(), 1);
      std::ranges::transform(weights, squares, weights.begin(), std::multiplies());
    }
    return {set, split, weights, penalty_, job};
  }

  /// In units of a row's mean squared length.
  double penalty_;
  /// Features are weighted by this power of their one-feature statistic.
  double screening_power_;
  /// They are also weighted by their squared coefficients in a first, plain fit.
  bool reweights_;
};

}  // namespace

SharedLearner make_ridge(Settings& settings) { return std::make_shared<Ridge>(settings); }

SharedScorer read_ridge(const Record& record, const ScorerShape& shape) {
  auto features = record.list<std::int32_t>("features");
  require_stored(all_below(features, shape.n_features) && is_ascending(features), "features");
  const Index n_used = features.empty() ? shape.n_features : std::ssize(features);
  return std::make_shared<Linear>(
      shape.n_features, std::move(features),
      record.list<float>("coefficients", (shape.n_outputs - 1) * n_used),
      record.list<double>("intercepts", shape.n_outputs - 1));
}

}  // namespace rpensemble::detail
