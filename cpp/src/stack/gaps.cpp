#include "stack/gaps.hpp"

#include <algorithm>
#include <cmath>

#include "stack/importances.hpp"

namespace rpensemble::detail {
namespace {

constexpr Index kFewestDonors = 8;
constexpr Index kMostDonors = 32;

/// Adds to each of a donor's cells how far the row lies from the donor on either side of it. A
/// spectrum would otherwise get a spike, which a derivative magnifies.
void join_smoothly(const std::vector<double>& row, const double* donor, double* out) {
  const Index p = std::ssize(row);
  const auto offset = [&](Index j) { return row[j] - donor[j]; };
  for (Index before = -1, after = 0; after <= p; ++after) {
    if (after < p && std::isnan(offset(after))) continue;
    if (before < 0 && after == p) return;
    for (Index j = before + 1; j < after; ++j) {
      if (!std::isnan(row[j])) continue;
      out[j] += std::lerp(offset(before < 0 ? after : before), offset(after == p ? before : after),
                          ratio(j - before, after - before));
    }
    before = after;
  }
}

}  // namespace

GapFiller::GapFiller(const Predictor& predictor, Job& job)
    : predictor_(predictor),
      p_(predictor.stack().reference->rows.view().n_columns),
      importances_(column_importances(predictor, job)),
      squares_(as_array(importances_).square().sum()),
      gap_rates_(p_) {
  const Stack& stack = predictor.stack();
  const Reference& reference = *stack.reference;
  const MatrixView rows = reference.rows.view();
  for (Index row = 0; row < rows.n_rows; ++row) {
    for_each_nonzero(rows, row, [&](Index column, double value) {
      gap_rates_[column] += std::isnan(value) ? ratio(1, rows.n_rows) : 0;
    });
    const Eigen::Array2d gaps = gaps_of(rows, row);
    usual_gaps_ += gaps / rows.n_rows;
    most_gaps_ = most_gaps_.max(gaps);
  }
  most_gaps_ = most_gaps_.min(Eigen::Array2d(static_cast<double>(p_ - 1), 0.999));

  const Index n_outputs = stack.n_outputs();
  const Rows chosen =
      reference.of_each_level(std::clamp(2 * n_outputs, kFewestDonors, kMostDonors));
  n_donors_ = std::ssize(chosen);
  donors_ = dense_copy(OwnedMatrix(rows, chosen).view());
  std::vector<double> outputs(n_donors_ * n_outputs);
  predictor.outputs({donors_.data(), n_donors_, p_}, outputs.data(), job);
  blind_ = as_array(reference.blind_outputs());
  donors_lean_ = RowMatrix::Map(outputs.data(), n_donors_, n_outputs).colwise().mean() - blind_;
}

Eigen::Array2d GapFiller::gaps_of(const MatrixView& X, Index row) const {
  Eigen::Array2d gaps = {0, 0};
  for_each_nonzero(X, row, [&](Index column, double value) {
    if (std::isnan(value))
      gaps += Eigen::Array2d(1, importances_[column] * importances_[column] / squares_);
  });
  if (!predictor_.stack().reference->weighs_gaps) gaps[1] = 0;
  return gaps;
}

// Markers that were never run look like values under a limit, except that too many lack at once.
double GapFiller::extra_rate(const Eigen::Array2d& gaps) const {
  const Eigen::Array2d room = {static_cast<double>(p_) - most_gaps_[0],
                               std::min(1 - most_gaps_[1], (most_gaps_[1] - usual_gaps_[1]) / 4)};
  return std::clamp(((gaps - most_gaps_) / (room + 1e-9)).maxCoeff(), 0.0, 1.0);
}

bool GapFiller::is_unusual(const MatrixView& X, Index row) const {
  bool new_place = false;
  for_each_nonzero(X, row, [&](Index column, double value) {
    new_place = new_place || (std::isnan(value) && gap_rates_[column] == 0);
  });
  return new_place || (gaps_of(X, row) > most_gaps_).any();
}

double GapFiller::complete(const MatrixView& X, Index row, double* out) const {
  const std::vector<double> cells = dense_copy(row_range(X, row, row + 1));
  const double extra = extra_rate(gaps_of(X, row));
  double supplied = 0;
  for (Index i = 0; i < n_donors_; ++i, out += p_) {
    const double* donor = &donors_[i * p_];
    for (Index j = 0; j < p_; ++j) {
      out[j] = cells[j];
      if (!std::isnan(cells[j])) continue;
      // A gap stays one as often as it would be one anyway, counting the donor's own gaps.
      const double usual = gap_rates_[j] * (1 - extra);
      if (Random(derive(i, j)).uniform() * (usual + extra) < usual) continue;
      out[j] = donor[j];
      supplied += importances_[j];
    }
    if (predictor_.stack().reference->ordered) join_smoothly(cells, donor, out);
  }
  return supplied / static_cast<double>(n_donors_);
}

void GapFiller::predict(const MatrixView& X, std::span<const Index> rows, double* outputs,
                        Job& job) const {
  if (rows.empty()) return;
  const Index n_outputs = predictor_.stack().n_outputs();
  const Index step = std::min<Index>(std::ssize(rows), ceil_div(Index{1} << 22, n_donors_ * p_));
  std::vector<double> completed(step * n_donors_ * p_);
  std::vector<double> by_donor(step * n_donors_ * n_outputs);
  std::vector<double> supplied(step);
  for (Index first = 0; first < std::ssize(rows); first += step) {
    const Index count = std::min<Index>(step, std::ssize(rows) - first);
    job.for_each(count, 3.0 * static_cast<double>(count * n_donors_ * p_), [&](Index i, Index) {
      supplied[i] = complete(X, rows[first + i], &completed[i * n_donors_ * p_]);
    });
    predictor_.outputs({completed.data(), count * n_donors_, p_}, by_donor.data(), job);
    for (Index i = 0; i < count; ++i) {
      const auto answers =
          RowMatrix::Map(&by_donor[i * n_donors_ * n_outputs], n_donors_, n_outputs);
      auto own = Eigen::RowVectorXd::Map(&outputs[rows[first + i] * n_outputs], n_outputs);
      own = answers.colwise().mean() - supplied[i] * donors_lean_;
      // Where just the important cells are lost, what the others say is mostly noise.
      const Eigen::Array2d gaps = gaps_of(X, rows[first + i]);
      const double left = (1 - gaps[1]) / (1 - ratio(gaps[0], p_) + 1e-9);
      own += extra_rate(gaps) * std::clamp(1 - left, 0.0, 1.0) * (blind_ - own);
    }
  }
}

}  // namespace rpensemble::detail
