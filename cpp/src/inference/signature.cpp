// Each feature gets three tests, whose p-values are joined by a weighted Bonferroni bound and then
// go through Benjamini and Hochberg's procedure. docs/methods-evidence.md has the details.
#include "inference/signature.hpp"

#include <algorithm>
#include <unsupported/Eigen/SpecialFunctions>

#include "data/column_summary.hpp"
#include "data/columns.hpp"
#include "data/ranks.hpp"
#include "inference/contrasts.hpp"

namespace rpensemble::detail {
namespace {

/// The shares of the error rate that the tests get. What is left covers their approximations.
constexpr double kShiftShare = 0.86;
constexpr double kSpreadShare = 0.06;
constexpr double kPairShare = 0.05;
/// Scores are clipped to this before they are multiplied, which keeps the products' tails light.
constexpr double kPairLimit = 1.5;
/// Somewhat under the variance of such a product, for independent normal features.
constexpr double kLeastProductVariance = 0.5;
/// Bounds on the cells held at once, and on multiplications for pairs and for permutations.
constexpr Index kMostCells = Index{1} << 24;
constexpr double kMostPairWork = 4e11;
constexpr double kMostPermutationWork = 1e11;

constexpr Index kStatistics = Contrasts::kStatistics;

Index affordable_permutations(const Study& study, Index p) {
  const auto size = static_cast<double>(study.n_rows() * (study.levels().count() - 1));
  // The indicators of every permutation are kept, which bounds them as 1000 features would.
  return static_cast<Index>(std::clamp(
      kMostPermutationWork / size / static_cast<double>(std::max<Index>(p, 1000)), 199.0, 1999.0));
}

/// Ranks would waste a little of what normal values say, and much of it among a dozen rows. So
/// values are kept whose skewness and kurtosis are within three standard errors
/// of normal ones, or lighter.
bool standardise_if_light_tailed(std::vector<double>& values) {
  auto column = as_array(values);
  if (column.hasNaN()) return false;
  Eigen::ArrayXd z = column / column.abs().maxCoeff();
  z -= z.mean();
  z /= std::sqrt(z.square().mean());
  const double error = std::sqrt(6 / static_cast<double>(z.size()));
  if (!(std::abs(z.cube().mean()) < 3 * error && z.square().square().mean() < 3 + 6 * error))
    return false;
  column = z;
  return true;
}

/// The tests of some distinct columns, a block of them at a time.
class FeatureTests {
 public:
  FeatureTests(const MatrixView& X, const Study& study, const Rows& columns, Key seed, Job& job)
      : study_(study),
        y_(study.levels().of_row),
        p_(std::ssize(columns)),
        contrasts_(study, affordable_permutations(study, p_), seed),
        effects_(p_ * study.levels().count()),
        ranking_(Contrasts::kHalfSamples * p_) {
    const Index n = study.n_rows();
    const auto affordable = static_cast<Index>(kMostPairWork / static_cast<double>(n * p_));
    const Index n_blocks = ceil_div(p_, std::max<Index>(std::min(kMostCells / n, affordable), 64));
    job.plan(n_blocks);
    for (Index block = 0; block < n_blocks; ++block) {
      const Index first = block * p_ / n_blocks;
      test_block(X, std::span(columns).subspan(first, (block + 1) * p_ / n_blocks - first), first,
                 job);
      job.advance(1);
    }
  }

  /// A permuted statistic of any feature counts, so these are uniform on average over the
  /// features, which is all that the procedure needs. Few rows still give small values.
  std::vector<double> p_values() const {
    const auto n_draws = static_cast<double>((contrasts_.n_permutations() + 1) * p_);
    const std::vector<double> of_shift = permuted_shifts_.n_reaching(shifts_);
    const std::vector<double> of_spread = permuted_spreads_.n_reaching(spreads_);
    std::vector<double> result(p_);
    for (Index f = 0; f < p_; ++f) {
      result[f] = std::min({of_shift[f] / n_draws / kShiftShare,
                            of_spread[f] / n_draws / kSpreadShare, pair_p_values_[f] / kPairShare});
    }
    return result;
  }

  double effect(Index feature, Index k) const {
    return effects_[feature * study_.levels().count() + k];
  }

  std::vector<double> stability(Index n_kept) const {
    std::vector<double> shares(p_);
    Rows order = numbers_below(p_);
    for (Index half = 0; half < Contrasts::kHalfSamples; ++half) {
      std::ranges::nth_element(order, order.begin() + n_kept, {},
                               [&](Index f) { return std::pair(-ranking_[half * p_ + f], f); });
      for (Index i = 0; i < n_kept; ++i) ++shares[order[i]];
    }
    for (double& share : shares) share /= Contrasts::kHalfSamples;
    return shares;
  }

 private:
  /// Each is columns x rows.
  struct Scores {
    std::vector<float> shifts;
    std::vector<float> spreads;
    std::vector<float> within_classes;
    /// Empty for a column without gaps.
    std::vector<std::vector<float>> gaps;
  };

  void score_column(std::vector<double> values, Index place, Index feature, Scores& scores) {
    thread_local RankScorer to_scores;
    const Index n = study_.n_rows();
    const auto is_gap = [](double x) { return std::isnan(x); };
    if (std::ranges::any_of(values, is_gap))
      std::ranges::transform(values, std::back_inserter(scores.gaps[place]), is_gap);

    std::vector<std::vector<double>> by_class(study_.levels().count());
    for (Index row = 0; row < n; ++row) by_class[y_[row]].push_back(values[row]);
    std::vector<std::vector<double>> within = by_class;
    std::ranges::copy(class_shifts(by_class), &effects_[feature * study_.levels().count()]);
    // Ranks within each class are blind to its shift and spread, which would otherwise be blamed
    // on every feature that correlates with this one.
    for (std::vector<double>& part : within) to_scores(part);
    for (Index row = n; row-- > 0; within[y_[row]].pop_back()) {
      scores.within_classes[place * n + row] =
          static_cast<float>(std::clamp(within[y_[row]].back(), -kPairLimit, kPairLimit));
    }

    std::vector<double> ranked = values;
    to_scores(ranked);
    for (Index row = 0; row < n; ++row)
      scores.spreads[place * n + row] =
          static_cast<float>(is_gap(values[row]) ? 1 : ranked[row] * ranked[row]);
    const bool has_strata = contrasts_.align(values);
    if (standardise_if_light_tailed(values)) {
      ranked = std::move(values);
    } else if (has_strata) {
      to_scores(ranked = values);
    }
    std::ranges::copy(ranked, &scores.shifts[place * n]);
  }

  void test_block(const MatrixView& X, std::span<const std::int32_t> columns, Index first,
                  Job& job) {
    const Index n = study_.n_rows();
    const Index count = std::ssize(columns);
    const std::vector<float> zeros(count * n);
    Scores scores = {zeros, zeros, zeros, std::vector<std::vector<float>>(count)};
    for_each_column(X, columns, job, [&](Index j, const Column& column) {
      if (column.rows != nullptr) job.checkpoint();
      // Quartered, so that no difference overflows.
      std::vector<double> values(n);
      for (Index i = 0; i < std::ssize(column.values); ++i)
        values[column.rows != nullptr ? column.rows[i] : i] = column.values[i] / 4;
      score_column(std::move(values), j, first + j, scores);
    });
    const std::vector<float> shifts =
        contrasts_.test(scores.shifts.data(), count, 0, &permuted_shifts_, job);
    const std::vector<float> spreads = test_spreads(scores, job);
    const std::vector<float> pairs =
        test_pairs(scores.within_classes, std::move(scores.shifts), job);

    const auto n_partners = static_cast<double>(std::max<Index>(count - 1, 1));
    // In the ranking, a smaller share of the error rate costs about what it does in the tail.
    const auto spread_cost = static_cast<float>(2 * std::log(kShiftShare / kSpreadShare));
    const auto pair_cost = static_cast<float>(2 * std::log(kShiftShare / kPairShare * n_partners));
    for (Index j = 0, at = 0; j < count; ++j, at += kStatistics) {
      shifts_.push_back(shifts[at]);
      spreads_.push_back(spreads[at]);
      pair_p_values_.push_back(
          n_partners * Eigen::numext::igammac(static_cast<double>(study_.levels().count() - 1) / 2,
                                              pairs[at] / 2.0));
      for (Index i = 1; i < kStatistics; ++i) {
        ranking_[(i - 1) * p_ + first + j] =
            std::max({shifts[at + i], spreads[at + i] - spread_cost, pairs[at + i] - pair_cost});
      }
    }
  }

  /// Whether a value is missing shares this test's part of the error rate.
  std::vector<float> test_spreads(const Scores& scores, Job& job) {
    const Index count = std::ssize(scores.gaps);
    std::vector<float> statistics =
        contrasts_.test(scores.spreads.data(), count, 0, &permuted_spreads_, job);
    std::vector<float> gaps;
    for (const std::vector<float>& column : scores.gaps) append(gaps, column);
    const std::vector<float> of_gaps = contrasts_.test(
        gaps.data(), std::ssize(gaps) / study_.n_rows(), 0, &permuted_spreads_, job);
    for (Index j = 0, next = 0; j < count; ++j) {
      for (Index i = 0; !scores.gaps[j].empty() && i < kStatistics; ++i) {
        statistics[j * kStatistics + i] =
            std::max(statistics[j * kStatistics + i], of_gaps[next++]);
      }
    }
    return statistics;
  }

  /// `products` is room of the same size as the scores.
  std::vector<float> test_pairs(const std::vector<float>& scores, std::vector<float> products,
                                Job& job) const {
    const Index n = study_.n_rows();
    const Index count = std::ssize(scores) / n;
    const Rows partners = find_partners(scores.data(), count, study_, job);
    for (Index j = 0; j < count; ++j) {
      for (Index row = 0; row < n; ++row) {
        products[j * n + row] =
            partners[j] == j ? 0 : scores[j * n + row] * scores[partners[j] * n + row];
      }
    }
    return contrasts_.test(products.data(), count, kLeastProductVariance, nullptr, job);
  }

  const Study& study_;
  const std::vector<int>& y_;
  Index p_;
  Contrasts contrasts_;
  std::vector<double> effects_;
  /// [half-sample][feature]
  std::vector<float> ranking_;
  std::vector<float> shifts_;
  std::vector<float> spreads_;
  std::vector<double> pair_p_values_;
  Histogram permuted_shifts_;
  Histogram permuted_spreads_;
};

std::vector<double> to_q_values(std::vector<double> values) {
  Rows order = numbers_below(std::ssize(values));
  std::ranges::sort(order, {}, [&](Index f) { return values[f]; });
  double least = 1;
  for (std::size_t rank = order.size(); rank > 0; --rank) {
    double& p = values[order[rank - 1]];
    p = least = std::min(least, p * static_cast<double>(order.size()) / static_cast<double>(rank));
  }
  return values;
}

}  // namespace

Signature find_signature(const DistinctRows& rows, const SignatureOptions& options, Job& job) {
  require(0 < options.fdr && options.fdr < 1, "fdr must lie between 0 and 1, but is ", options.fdr,
          ". Choose a value in that range, such as 0.1.");
  const Index n_columns = rows.X.n_columns;
  const Index n_classes = rows.study.levels().count();
  // A constant column is no test, and a copy of a column gets the result of its original.
  const std::vector<ColumnSummary> summaries = summarise_columns(rows.X, Scaling::standard, job);
  Rows originals = find_copied_columns(summaries, Scaling::standard);
  Rows columns;
  for (std::int32_t j = 0; j < n_columns; ++j) {
    if (originals[j] < 0 && summaries[j].n_gaps % rows.X.n_rows > 0) originals[j] = j;
    if (originals[j] == j) columns.push_back(j);
  }
  Signature result = {std::vector<bool>(n_columns), std::vector<double>(n_columns, 1),
                      Array<double>(n_classes, n_columns), std::vector<double>(n_columns)};
  if (columns.empty()) return result;

  const FeatureTests tests(rows.X, rows.study, columns, options.seed, job);
  const std::vector<double> q_values = to_q_values(tests.p_values());
  const std::vector<double> stability =
      tests.stability(std::ranges::count_if(q_values, [&](double q) { return q <= options.fdr; }));
  for (Index j = 0; j < n_columns; ++j) {
    if (originals[j] < 0) continue;
    const Index f = place_among(columns, originals[j]);
    result.support[j] = q_values[f] <= options.fdr;
    result.q_values[j] = q_values[f];
    result.stability[j] = stability[f];
    for (Index k = 0; k < n_classes; ++k) result.effects[k * n_columns + j] = tests.effect(f, k);
  }
  return result;
}

}  // namespace rpensemble::detail
