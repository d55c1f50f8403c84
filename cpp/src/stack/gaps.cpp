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
      gap_rates_(p_) {
  const Stack& stack = predictor.stack();
  const Reference& reference = *stack.reference;
  const MatrixView rows = reference.rows.view();
  for (Index row = 0; row < rows.n_rows; ++row) {
    Index n_gaps = 0;
    for_each_nonzero(rows, row, [&](Index column, double value) {
      if (!std::isnan(value)) return;
      gap_rates_[column] += 1 / static_cast<double>(rows.n_rows);
      ++n_gaps;
    });
    most_gaps_ = std::max(most_gaps_, n_gaps);
  }
  most_gaps_ = std::min(most_gaps_, p_ - 1);

  const Index n_outputs = stack.n_outputs();
  const Rows chosen =
      reference.of_each_level(std::clamp(2 * n_outputs, kFewestDonors, kMostDonors));
  n_donors_ = std::ssize(chosen);
  donors_ = dense_copy(OwnedMatrix(rows, chosen).view());
  std::vector<double> outputs(n_donors_ * n_outputs);
  predictor.outputs({donors_.data(), n_donors_, p_}, outputs.data(), job);
  donors_lean_ = RowMatrix::Map(outputs.data(), n_donors_, n_outputs).colwise().mean() -
                 as_array(reference.blind_outputs()).matrix().transpose();
}

double GapFiller::extra_rate(Index n_gaps) const {
  return ratio(std::max<Index>(n_gaps - most_gaps_, 0), p_ - most_gaps_);
}

bool GapFiller::is_unusual(const MatrixView& X, Index row) const {
  Index n_gaps = 0;
  bool new_place = false;
  for_each_nonzero(X, row, [&](Index column, double value) {
    if (!std::isnan(value)) return;
    ++n_gaps;
    new_place = new_place || gap_rates_[column] == 0;
  });
  return new_place || n_gaps > most_gaps_;
}

double GapFiller::complete(const MatrixView& X, Index row, const std::vector<double>& importances,
                           double* out) const {
  const std::vector<double> cells = dense_copy(row_range(X, row, row + 1));
  const double extra =
      extra_rate(std::ranges::count_if(cells, [](double x) { return std::isnan(x); }));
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
      supplied += importances[j];
    }
    if (predictor_.stack().reference->ordered) join_smoothly(cells, donor, out);
  }
  return supplied / static_cast<double>(n_donors_);
}

void GapFiller::predict(const MatrixView& X, std::span<const Index> rows, double* outputs,
                        Job& job) const {
  if (rows.empty()) return;
  const auto& importances =
      importances_.get_without_waiting([&] { return column_importances(predictor_, job); });
  const Index n_outputs = predictor_.stack().n_outputs();
  const Index step = std::min<Index>(std::ssize(rows), ceil_div(Index{1} << 22, n_donors_ * p_));
  std::vector<double> completed(step * n_donors_ * p_);
  std::vector<double> by_donor(step * n_donors_ * n_outputs);
  std::vector<double> supplied(step);
  for (Index first = 0; first < std::ssize(rows); first += step) {
    const Index count = std::min<Index>(step, std::ssize(rows) - first);
    job.for_each(count, 3.0 * static_cast<double>(count * n_donors_ * p_), [&](Index i, Index) {
      supplied[i] = complete(X, rows[first + i], importances, &completed[i * n_donors_ * p_]);
    });
    predictor_.outputs({completed.data(), count * n_donors_, p_}, by_donor.data(), job);
    for (Index i = 0; i < count; ++i) {
      const auto answers =
          RowMatrix::Map(&by_donor[i * n_donors_ * n_outputs], n_donors_, n_outputs);
      Eigen::RowVectorXd::Map(&outputs[rows[first + i] * n_outputs], n_outputs) =
          answers.colwise().mean() - supplied[i] * donors_lean_;
    }
  }
}

}  // namespace rpensemble::detail
