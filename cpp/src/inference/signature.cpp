// Each feature gets three tests, whose p-values are joined by a weighted Bonferroni bound and then
// go through Benjamini and Hochberg's procedure. docs/methods-evidence.md has the details.
#include "inference/signature.hpp"

#include <algorithm>

#include "data/column_summary.hpp"
#include "data/ranks.hpp"
#include "inference/abundance.hpp"

namespace rpensemble::detail {
namespace {

/// The shares of the error rate that the tests start with.
constexpr double kShiftShare = 0.96;
constexpr double kSpreadShare = 0.025;
constexpr double kPairShare = 0.015;
/// Scores are clipped to this before they are multiplied, which keeps the products' tails light.
constexpr double kPairLimit = 1.5;
/// Somewhat under the variance of such a product, for independent normal features.
constexpr double kLeastProductVariance = 0.5;
/// Bounds on the cells held at once, and on multiplications for pairs and for permutations.
constexpr Index kMostCells = Index{1} << 24;
constexpr double kMostPairWork = 4e11;
constexpr double kMostPermutationWork = 1e11;

constexpr Index kHalfSamples = Resampling::kHalfSamples;

Index affordable_permutations(const Study& study, Index p) {
  const auto size = static_cast<double>(study.n_rows() * (study.levels().count() - 1));
  // The indicators of every permutation are kept, which bounds them as 1000 features would.
  return static_cast<Index>(std::clamp(
      kMostPermutationWork / size / static_cast<double>(std::max<Index>(p, 1000)), 199.0, 1999.0));
}

/// Ranks would waste a little of what normal values say, and much of it among a dozen rows. So
/// values are kept that seldom tie, and whose skewness and kurtosis are within three standard
/// errors of normal ones, or lighter. Returns what it divided them by, or 0 if it left them alone.
double standardise_if_light_tailed(std::vector<double>& values) {
  std::vector<double> present = values;
  std::erase_if(present, [](double x) { return std::isnan(x); });
  const Index n = std::ssize(present);
  if (n < 3) return 0;
  auto z = as_array(present);
  const double unit = z.abs().maxCoeff();
  if (std::max((z == z.minCoeff()).count(), (z == z.maxCoeff()).count()) >
      std::max<Index>(n / 4, 2))
    return 0;
  const double mean = (z /= unit).mean();
  const double deviation = std::sqrt((z -= mean).square().mean());
  z /= deviation;
  const double error = std::sqrt(6 / static_cast<double>(n));
  if (!(std::abs(z.cube().mean()) < 3 * error && z.square().square().mean() < 3 + 6 * error))
    return 0;
  as_array(values) = (as_array(values) / unit - mean) / deviation;
  return unit * deviation;
}

/// NaN stays.
std::vector<double> normal_scores(const std::vector<double>& values) {
  thread_local RankScorer to_scores;
  std::vector<double> scores = values;
  to_scores(scores);
  as_array(scores) += 0 * as_array(values);
  return scores;
}

/// Scores without their levels' shifts and spreads, which the test of pairs would otherwise blame
/// on every feature that correlates with this one.
std::vector<double> scores_within_levels(std::vector<double> values, const Contrasts& contrasts) {
  const std::vector<int>& y = contrasts.study().levels().of_row;
  const auto known = [](const Eigen::ArrayXd& x) -> Eigen::ArrayXd {
    return x.isNaN().select(0, x);
  };
  as_array(values) -= known(contrasts.effects(values))(y);
  const auto sizes = collect(values, [](double x) { return std::abs(x); });
  const double size = known(as_array(sizes)).mean() + 1e-9;
  const Eigen::ArrayXd spreads = (1 + known(contrasts.effects(sizes)) / size).max(0.2);
  as_array(values) = known(as_array(values) / spreads(y)).max(-kPairLimit).min(kPairLimit);
  return values;
}

/// The tests of some distinct columns, a block of them at a time.
class FeatureTests {
 public:
  FeatureTests(const MatrixView& X, const Contrasts& contrasts, const Rows& columns,
               Confounder confounder, Key seed, Job& job)
      : contrasts_(contrasts),
        confounder_(std::move(confounder)),
        n_(X.n_rows),
        p_(std::ssize(columns)),
        resampling_(contrasts, affordable_permutations(contrasts.study(), p_), seed),
        effects_(contrasts.study().levels().count(), p_),
        ranking_(kHalfSamples * p_),
        p_values_(p_, 3) {
    const auto affordable = static_cast<Index>(kMostPairWork / static_cast<double>(n_ * p_));
    const Index n_blocks = ceil_div(p_, std::max<Index>(std::min(kMostCells / n_, affordable), 64));
    job.plan(n_blocks);
    for (Index block = 0; block < n_blocks; ++block) {
      const Index first = block * p_ / n_blocks;
      test_block(X, std::span(columns).subspan(first, (block + 1) * p_ / n_blocks - first), first,
                 job);
      job.advance(1);
    }
  }

  /// features x tests
  const Eigen::ArrayX3d& p_values() const { return p_values_; }
  /// levels x features
  const Eigen::ArrayXXd& effects() const { return effects_; }

  std::vector<double> stability(Index n_kept) const {
    std::vector<double> shares(p_);
    Rows order = numbers_below(p_);
    for (Index half = 0; half < kHalfSamples; ++half) {
      std::ranges::nth_element(order, order.begin() + n_kept, {},
                               [&](Index f) { return std::pair(-ranking_[half * p_ + f], f); });
      for (Index i = 0; i < n_kept; ++i) ++shares[order[i]];
    }
    for (double& share : shares) share /= kHalfSamples;
    return shares;
  }

 private:
  /// The first three are columns x rows.
  struct Scores {
    std::vector<float> shifts;
    std::vector<float> spreads;
    std::vector<float> within_levels;
    /// Of the shifts' columns, as Resampling::test takes them.
    std::vector<double> scales;
    /// Empty for a column without gaps.
    std::vector<std::vector<float>> gaps;
  };

  void score_column(std::vector<double> values, Index place, Scores& scores) const {
    const auto is_gap = [](double x) { return std::isnan(x); };
    if (std::ranges::any_of(values, is_gap))
      std::ranges::transform(values, std::back_inserter(scores.gaps[place]), is_gap);
    std::vector<double> ranked = normal_scores(values);
    std::ranges::transform(ranked, &scores.spreads[place * n_], [](double x) { return x * x; });
    std::ranges::copy(scores_within_levels(ranked, contrasts_), &scores.within_levels[place * n_]);
    // Aligning would hide the ties of a sparse column.
    std::vector<double> plain = values;
    const bool has_ties = std::ranges::count(values, 0.0) > std::max<Index>(n_ / 4, 2);
    contrasts_.align(plain);
    scores.scales[place] = has_ties ? 0 : standardise_if_light_tailed(plain);
    std::ranges::copy(scores.scales[place] > 0 ? plain : ranked, &scores.shifts[place * n_]);
  }

  void test_block(const MatrixView& X, std::span<const std::int32_t> columns, Index first,
                  Job& job) {
    const Index count = std::ssize(columns);
    const std::vector<float> zeros(count * n_);
    Scores scores = {zeros, zeros, zeros, std::vector<double>(count),
                     std::vector<std::vector<float>>(count)};
    std::vector<Abundance> abundances(count);
    for_each_column(X, columns, job, [&](Index j, const Column& column) {
      if (column.rows != nullptr) job.checkpoint();
      std::vector<double> values = all_cells(column, n_);
      if (!confounder_.log_depths.empty()) abundances[j] = Abundance(values);
      // Quartered, so that no difference overflows.
      as_array(values) /= 4;
      effects_.col(first + j) = standardised_effects(values, contrasts_);
      score_column(std::move(values), j, scores);
    });
    Resampling::Tests shifts = resampling_.test(scores.shifts, scores.scales, job);
    Resampling::Tests spreads = test_spreads(scores, job);
    Resampling::Tests pairs = test_pairs(scores.within_levels, job);
    if (!confounder_.log_depths.empty()) {
      const auto inflations = [&](const Resampling::Tests& tests, const std::vector<float>& of) {
        return find_inflations(tests, of, abundances, confounder_, contrasts_, job);
      };
      // A shift shows in the other tests too.
      const Eigen::ArrayXd of_shifts = inflations(shifts, scores.shifts);
      deflate(shifts, of_shifts);
      deflate(spreads, inflations(spreads, scores.spreads).max(of_shifts));
      deflate(pairs, of_shifts);
    }

    const auto n_partners = static_cast<double>(std::max<Index>(count - 1, 1));
    // In the ranking, a smaller share of the error rate costs about what it does in the tail.
    const auto spread_cost = static_cast<float>(2 * std::log(kShiftShare / kSpreadShare));
    const auto pair_cost = static_cast<float>(2 * std::log(kShiftShare / kPairShare * n_partners));
    for (Index j = 0; j < count; ++j) {
      p_values_.row(first + j) << shifts.p_values[j], spreads.p_values[j],
          n_partners * pairs.p_values[j];
      for (Index half = 0, at = j * kHalfSamples; half < kHalfSamples; ++half, ++at) {
        ranking_[half * p_ + first + j] =
            std::max({shifts.on_halves[at], spreads.on_halves[at] - spread_cost,
                      pairs.on_halves[at] - pair_cost});
      }
    }
  }

  /// Whether a value is missing shares this test's part of the error rate.
  Resampling::Tests test_spreads(const Scores& scores, Job& job) const {
    const Index count = std::ssize(scores.gaps);
    Resampling::Tests tests = resampling_.test(scores.spreads, std::vector<double>(count), job);
    std::vector<float> gaps;
    for (const std::vector<float>& column : scores.gaps) append(gaps, column);
    const auto of_gaps = resampling_.test(gaps, std::vector<double>(gaps.size() / n_), job);
    for (Index j = 0, next = 0; j < count; ++j) {
      if (scores.gaps[j].empty()) continue;
      tests.p_values[j] = 2 * std::min(tests.p_values[j], of_gaps.p_values[next]);
      for (Index half = 0; half < kHalfSamples; ++half) {
        float& own = tests.on_halves[j * kHalfSamples + half];
        own = std::max(own, of_gaps.on_halves[next * kHalfSamples + half]);
      }
      ++next;
    }
    return tests;
  }

  Resampling::Tests test_pairs(const std::vector<float>& scores, Job& job) const {
    std::vector<float> products(scores.size());
    const Index count = std::ssize(scores) / n_;
    const Rows partners = find_partners(scores.data(), count, contrasts_.study(), job);
    for (Index j = 0; j < count; ++j) {
      for (Index row = 0; row < n_; ++row) {
        products[j * n_ + row] =
            partners[j] == j ? 0 : scores[j * n_ + row] * scores[partners[j] * n_ + row];
      }
    }
    return resampling_.test_roughly(products, kLeastProductVariance, job);
  }

  const Contrasts& contrasts_;
  Confounder confounder_;
  Index n_;
  Index p_;
  Resampling resampling_;
  Eigen::ArrayXXd effects_;
  /// [half-sample][feature]
  std::vector<float> ranking_;
  Eigen::ArrayX3d p_values_;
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

/// A weighted Bonferroni bound for each feature. The error rate is worth most to the tests that
/// find features, so the shares move towards those after a first pass.
std::vector<double> join_tests(const Eigen::ArrayX3d& p_values) {
  constexpr double kFirstRate = 0.1;
  constexpr double kFeaturesImagined = 20;
  const auto joined = [&](const Eigen::Array3d& shares) {
    std::vector<double> least(p_values.rows());
    as_array(least) = (p_values.rowwise() / shares.transpose()).rowwise().minCoeff().min(1.0);
    return least;
  };
  const Eigen::Array3d first = {kShiftShare, kSpreadShare, kPairShare};
  Eigen::Array3d counts = kFeaturesImagined * first;
  for (Index f = 0; const double q : to_q_values(joined(first))) {
    Index test = 0;
    (p_values.row(f++).transpose() / first).minCoeff(&test);
    counts[test] += q <= kFirstRate ? 1 : 0;
  }
  const Eigen::Array3d shares = (counts / counts.sum()).max(first / 4);
  return joined(shares / shares.sum());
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
                      Array<double>(n_classes, n_columns), std::vector<double>(n_columns),
                      std::vector<double>(n_columns, 1)};
  if (columns.empty()) return result;

  const std::optional<Normalised> normalised = normalise(rows.X, rows.study, options, job);
  for (Index row = 0; normalised && row < rows.study.n_given(); ++row)
    result.depths.push_back(normalised->depths[rows.study.place_of(row)]);
  const MatrixView X = normalised ? normalised->X.view() : rows.X;
  const Study study = rows.study.with_variances_in(X, job);
  const Contrasts contrasts(study);
  if (contrasts.count() == 0) return result;
  const FeatureTests tests(X, contrasts, columns,
                           normalised ? normalised->confounder : Confounder(), options.seed, job);
  const std::vector<double> p_values = join_tests(tests.p_values());
  const std::vector<double> q_values = to_q_values(p_values);
  const std::vector<double> stability =
      tests.stability(std::ranges::count_if(q_values, [&](double q) { return q <= options.fdr; }));
  for (Index j = 0; j < n_columns; ++j) {
    if (originals[j] < 0) continue;
    const Index f = place_among(columns, originals[j]);
    result.support[j] = q_values[f] <= options.fdr;
    result.q_values[j] = q_values[f];
    result.p_values[j] = p_values[f];
    result.stability[j] = stability[f];
    for (Index k = 0; k < n_classes; ++k) result.effects[k * n_columns + j] = tests.effects()(k, f);
  }
  return result;
}

}  // namespace rpensemble::detail
