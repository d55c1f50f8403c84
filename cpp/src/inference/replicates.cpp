#include "inference/replicates.hpp"

#include <numbers>

#include "neighbors/neighborhood.hpp"

namespace rpensemble::detail {
namespace {

constexpr Index kNeighbors = 25;
constexpr Index kMostReplicates = 15;
/// These bound the work.
constexpr Index kMostCellsRead = 5'000'000;
constexpr Index kMostRowsJudged = 1000;

/// `distances` and `nearest` are of the row's k neighbours, after the row itself.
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

}  // namespace

double share_of_replicates(const MatrixView& X, const Study& study, Job& job) {
  const Index n = X.n_rows;
  if (n < 12) return 0;
  const OwnedMatrix columns =
      OwnedMatrix::of_columns(X, evenly_below(X.n_columns, ceil_div(kMostCellsRead, n)));
  const Scaler scaler(summarise_columns(columns.view(), Scaling::standard, job), Scaling::standard,
                      n);
  if (scaler.n_features() == 0) return 0;
  // The scaler fills the gaps.
  std::vector<float> scores(n * scaler.n_features());
  scaler.apply(columns.view(), scores.data());
  const MatrixView scaled(scores.data(), n, scaler.n_features());
  const Rows rows = evenly_below(n, kMostRowsJudged);
  const Index k = std::min(kNeighbors, n - 1);
  const Neighbors found = Neighborhood(scaled, study, Scaling::none, {}, job)
                              .kneighbors(OwnedMatrix(scaled, rows).view(), k + 1, job);
  double count = 0;
  for (Index i = 0; i < std::ssize(rows); ++i)
    count += is_replicate(rows[i], &found.distances(i, 1), &found.rows(i, 1), k, study) ? 1 : 0;
  return count / static_cast<double>(rows.size());
}

}  // namespace rpensemble::detail
