#include <numbers>

#include "data/depth.hpp"
#include "inference/audit.hpp"
#include "neighbors/neighborhood.hpp"

namespace rpensemble::detail {
namespace {

constexpr Index kNeighbors = 25;
constexpr Index kMostReplicates = 15;
/// These bound the work.
constexpr Index kMostCellsRead = 2'000'000;
constexpr Index kMostRowsJudged = 150;
constexpr Index kMostColumnsRead = 256;

using Scores = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Gaps become 0.
Scores standard_scores(const MatrixView& X, const Scaler& scaler) {
  Scores scores(X.n_rows, scaler.n_features());
  scaler.apply(X, scores.data());
  return scores;
}

/// Whether the distances to a row's k neighbours, all of its level, end in a gap that is too wide
/// for the dimension.
bool is_replicate(Index row, const double* distances, const Index* nearest, Index k,
                  const Study& study) {
  // Among independent rows, rank x gap x dimension is exponential with mean 1.
  std::vector<double> gaps(k);
  for (Index rank = 1; rank < k; ++rank)
    gaps[rank] = static_cast<double>(rank) *
                 std::log((distances[rank] + 1e-300) / (distances[rank - 1] + 1e-300));
  std::vector<double> far(gaps.begin() + k / 2 + 1, gaps.end());
  const double dimension = std::numbers::ln2 / std::max(median(far), 1e-9);
  const int level = study.levels().of_row[row];
  const Index end = std::min({k, kMostReplicates, ceil_div(study.levels().sizes[level], 2)});
  bool crosses_groups = false;
  for (Index rank = 1; rank < end && study.levels().of_row[nearest[rank - 1]] == level; ++rank) {
    crosses_groups = crosses_groups || study.group_of(nearest[rank - 1]) != study.group_of(row);
    // Such a gap comes by chance once in e^12 times.
    if (crosses_groups && gaps[rank] * dimension > 12 &&
        distances[rank] > 1.2 * distances[rank - 1])
      return distances[0] > 0;
  }
  return false;
}

/// How far the row is from lying between its nearest neighbour and another: 1 plus the cosine of
/// the widest angle.
double least_bend(const Scores& scores, Index row, const Index* nearest, Index k) {
  const Eigen::RowVectorXf first = scores.row(nearest[0]) - scores.row(row);
  double least = 2;
  for (Index rank = 1; rank < k; ++rank) {
    const auto other = scores.row(nearest[rank]) - scores.row(row);
    const double bend = 1 + first.dot(other) / first.norm() / other.norm();
    // A heterozygote lies just halfway between two homozygotes.
    if (bend < least && std::abs(first.norm() / other.norm() - 1) > 1e-3) least = bend;
  }
  return least;
}

/// The largest share of any level's judged rows that `holds` for, among levels with enough of them.
template <class Holds>
double largest_share(const Levels& judged, const Holds& holds) {
  Eigen::ArrayXd counts = Eigen::ArrayXd::Zero(judged.count());
  for (Index i = 0; i < std::ssize(judged.of_row); ++i)
    counts[judged.of_row[i]] += holds(i) ? 1 : 0;
  const Eigen::ArrayXd sizes = as_array(judged.sizes).cast<double>();
  return std::max((counts / sizes.max(12.0)).maxCoeff(), counts.sum() / sizes.sum());
}

/// Whether rows of one level are more like the next than like those far along the table.
bool drifts(const Scores& scores, const Study& study) {
  const Index n = std::min<Index>(study.n_rows(), 1000);
  const Rows rows = evenly_below(study.n_rows(), n);
  std::vector<Rows> by_level(study.levels().count());
  for (const auto row : rows) {
    Rows& own = by_level[study.levels().of_row[row]];
    if (own.empty() || study.group_of(own.back()) != study.group_of(row)) own.push_back(row);
  }
  std::vector<double> gains;
  for (const Rows& own : by_level) {
    const Index size = std::ssize(own);
    const auto distance = [&](Index a, Index b) -> double {
      return (scores.row(own[a % size]) - scores.row(own[b % size])).norm() + 1e-9;
    };
    // Both pairs of pairs hold the same four rows, so a row that is far from all cancels.
    for (Index i = 0, far = size / 2; size >= 6 && i + 1 < far; ++i) {
      if (study.group_of(own[i]) == study.group_of(own[i + far + 1])) continue;
      gains.push_back(std::log(distance(i, i + far + 1) * distance(i + 1, i + far) /
                               distance(i, i + 1) / distance(i + far, i + far + 1)));
    }
  }
  if (gains.size() < 6) return false;
  const double mean = as_array(gains).mean();
  const auto count = static_cast<double>(gains.size());
  const double error = (as_array(gains) - mean).matrix().norm() / (count - 1);
  // The bar is higher for few pairs, as Student's is.
  return mean > 0.02 && mean > (3.5 + 16 / count) * error;
}

}  // namespace

std::optional<std::string> audit_rows(const MatrixView& X, const Study& study, Job& job) {
  const Index n = X.n_rows;
  if (n < 12) return {};
  const OwnedMatrix columns = OwnedMatrix::of_columns(
      X, evenly_below(X.n_columns, std::min(ceil_div(kMostCellsRead, n), kMostColumnsRead)));
  const auto summaries = summarise_columns(columns.view(), Scaling::standard, job);
  Scaler scaler(summaries, Scaling::standard, n);
  if (scaler.n_features() == 0) return {};
  Scores scores = standard_scores(columns.view(), scaler);
  scaler.drop_limits();
  Scores linear = standard_scores(columns.view(), scaler);
  // Synthetic counts may have been rounded, which bends the line in columns of small counts.
  if (size_of_a_read(columns.view(), n - 1, {}) == 1) {
    for (Index j = 0; j < linear.cols(); ++j)
      linear.col(j) *=
          static_cast<float>(std::min(summaries[scaler.columns()[j]].deviation, 200.0));
  }
  const Rows rows = study.sample(numbers_below(n), kMostRowsJudged, 0);
  const Index k = std::min(kNeighbors, n - 1);
  const auto neighbors_in = [&](const Scores& table) {
    const MatrixView view(table.data(), n, table.cols());
    return Neighborhood(view, study, Scaling::none, {}, job)
        .kneighbors(OwnedMatrix(view, rows).view(), k + 1, job);
  };
  const Levels judged = study.levels().of_rows(rows);
  Neighbors found = neighbors_in(linear);

  const auto bends = collect(numbers_below(std::ssize(rows)), [&](Index i) {
    return least_bend(linear, rows[i], &found.rows(i, 1), k);
  });
  // In few dimensions rows line up by chance, but then more of them are a little bent.
  const double straight = largest_share(judged, [&](Index i) { return bends[i] < 4e-3; });
  const double bent = largest_share(judged, [&](Index i) { return bends[i] < 0.08; }) - straight;
  if (scaler.n_features() >= 5 && straight > 0.2 && straight > 2 * bent) {
    return "Some rows look synthetic: they lie on the line between two others, as after SMOTE or "
           "other oversampling. They vouch for the rows that they were made from, so any result is "
           "too good. Pass only the real rows, and use class_weight='balanced'.";
  }

  // Replicates may differ in their depth.
  if (const auto depth = find_depth(columns.view(), study.levels().of_row, 64, job).depth) {
    const OwnedMatrix divided = depth->divide(columns.view(), job);
    scaler =
        Scaler(summarise_columns(divided.view(), Scaling::standard, job), Scaling::standard, n);
    if (scaler.n_features() == 0) return {};
    scores = standard_scores(divided.view(), scaler);
  }
  if (scores.cols() != linear.cols() || scores != linear) found = neighbors_in(scores);
  const double share = largest_share(judged, [&](Index i) {
    return is_replicate(rows[i], &found.distances(i, 1), &found.rows(i, 1), k, study);
  });
  if (share > 0.4) {
    return "The rows look like replicates or near copies: many have a few others of their class "
           "that are far nearer than the rest. If they share a sample or a subject, any result is "
           "too good. Pass groups.";
  }
  if (come_in_runs(study.levels(), numbers_below(n)) && drifts(scores, study)) {
    return "The values drift along the order of the rows, or come in batches, and the classes come "
           "in runs in that order. The drift may pass for a difference between the classes. "
           "Measure them in mixed order, or pass each batch or subject as a group.";
  }
  return {};
}

}  // namespace rpensemble::detail
