#include "inference/audit.hpp"

#include <cmath>
#include <set>

#include "data/thinning.hpp"
#include "inference/level_depths.hpp"

namespace rpensemble::detail {
namespace {

/// A column of a few values would do either by chance once in so many tables.
constexpr double kLeastOdds = 1000;

/// Whether it has one value in each level, and another in every other.
bool is_label(const MatrixView& X, Index j, const Levels& levels, const Rows& examples) {
  for (Index row = 0; row < X.n_rows; ++row) {
    if (X.at(row, j) != X.at(examples[levels.of_row[row]], j)) return false;
  }
  std::set<double> values;
  for (const Index row : examples) values.insert(X.at(row, j));
  return values.size() == examples.size();
}

/// Whether it is whole numbers, each different, that rise along the rows or leave few out.
bool is_numbering(const MatrixView& X, Index j, const Levels& levels) {
  const auto n = static_cast<double>(X.n_rows);
  bool rises = X.n_rows >= 14;
  bool is_close = X.n_rows >= 24;
  for (Index row = 0; row < X.n_rows; ++row) {
    const double value = X.at(row, j);
    rises = rises && (row == 0 || value > X.at(row - 1, j));
    is_close = is_close && std::abs(value - X.at(0, j)) < 1.6 * n &&
               (row == 0 || value != X.at(row - 1, j));
    if (value != std::round(value) || !(rises || is_close)) return false;
  }
  Rows order = numbers_below(X.n_rows);
  const auto value_of = [&](Index row) { return X.at(row, j); };
  std::ranges::sort(order, {}, value_of);
  return (rises || (value_of(order.back()) - value_of(order[0]) < 1.6 * n &&
                    std::ranges::adjacent_find(order, {}, value_of) == order.end())) &&
         come_in_runs(levels, order);
}

/// The fullest columns of a sparse table, among those that are not 0 in some example.
OwnedMatrix with_candidates(const MatrixView& X, const Rows& examples, Rows& columns) {
  std::vector<Index> counts(X.n_columns);
  for (Index row = 0; row < X.n_rows; ++row)
    for_each_nonzero(X, row, [&](Index j, double) { ++counts[j]; });
  std::vector<bool> is_seen(X.n_columns);
  for (const Index row : examples)
    for_each_nonzero(X, row, [&](Index j, double) { is_seen[j] = true; });
  columns = numbers_where(X.n_columns, [&](Index j) { return is_seen[j]; });
  std::ranges::stable_sort(columns, std::greater(), [&](Index j) { return counts[j]; });
  columns.resize(std::min<Index>(std::ssize(columns), ceil_div(Index{1} << 20, X.n_rows)));
  std::ranges::sort(columns);
  return OwnedMatrix::of_columns(X, columns);
}

void audit_columns(const MatrixView& given, const Study& study,
                   const std::vector<std::string>& names, std::vector<std::string>& notes) {
  const Levels& levels = study.levels();
  Rows examples(levels.count());
  for (std::int32_t row = 0; row < study.n_rows(); ++row) examples[levels.of_row[row]] = row;
  Rows columns;
  const OwnedMatrix dense =
      given.is_sparse() ? with_candidates(given, examples, columns) : OwnedMatrix();
  const MatrixView X = given.is_sparse() ? dense.view() : given;
  const auto first_that = [&](const auto& holds) -> std::optional<std::string> {
    for (Index j = 0; j < X.n_columns; ++j) {
      const Index column = given.is_sparse() ? columns[j] : j;
      if (holds(j)) return names.empty() ? text(column) : text("'", names[column], "'");
    }
    return {};
  };
  const bool would_be_rare = ratio(study.n_permutations(), given.n_columns) > kLeastOdds;
  if (const auto name =
          first_that([&](Index j) { return would_be_rare && is_label(X, j, levels, examples); })) {
    notes.push_back(text("Column ", *name,
                         " gives the label away: it has one value in each class. ",
                         "If it is the label, or was made from it, drop it."));
  }
  if (const auto name = first_that([&](Index j) { return is_numbering(X, j, levels); })) {
    notes.push_back(text("Column ", *name, " looks like a row number or an identifier, and the ",
                         "classes come in runs along it. It will not predict new rows: drop it."));
  }
}

std::optional<std::string> audit_depths(const MatrixView& X, const Study& study, Counts counts,
                                        Job& job) {
  const Index width = std::min<Index>(ceil_div(2'000'000, X.n_rows), 256);
  const OwnedMatrix given = OwnedMatrix::of_columns(X, evenly_below(X.n_columns, width));
  const std::optional<OwnedMatrix> restored = as_measured(given.view(), job);
  const OwnedMatrix& columns = restored ? *restored : given;
  const auto [sign, depth] = find_depth(columns.view(), study.levels().of_row, 64, job);
  if (!depth || sign < DepthSign::varying) return {};
  // Whole numbers without a zero may as well be rounded measurements.
  const bool has_zeros =
      (Eigen::ArrayXd::Map(columns.view().doubles, X.n_rows * columns.view().n_columns) == 0).any();
  if (counts == Counts::thinned && sign == DepthSign::counts && has_zeros && !restored) return {};
  const Study design = study.with_variances_in(columns.view(), job);
  const LevelDepths found(in_reads(columns.view(), *depth, depth->of_all(columns.view())),
                          Contrasts(design));
  const double factor = 1 / found.shares.minCoeff();
  if (found.p_value > 0.001 || factor < 1.3) return {};
  return text(
      "The classes differ in the depth or overall level of their rows, by a factor of ",
      std::round(10 * factor) / 10,
      ". If that is depth or dilution, it may pass for a difference between them even after "
      "normalising: measure the classes alike. If it is the signal, give Auto logarithms, and "
      "SignatureSelector normalize=False.");
}

}  // namespace

bool come_in_runs(const Levels& levels, const Rows& rows) {
  double n_changes = 0;
  for (std::size_t i = 1; i < rows.size(); ++i)
    n_changes += levels.of_row[rows[i]] != levels.of_row[rows[i - 1]] ? 1 : 0;
  const auto n = static_cast<double>(rows.size());
  return n_changes <= n * (1 - (as_array(levels.sizes).cast<double>() / n).square().sum()) / 2;
}

std::vector<std::string> audit(const DistinctRows& rows, const std::vector<std::string>& names,
                               Counts counts, Job& job) {
  const Study& study = rows.study;
  std::vector<std::string> notes;
  if (const double count = study.n_permutations(); count < 20) {
    notes.push_back(text("The study is too small to show much: the labels of its ",
                         study.n_groups(), study.groups().empty() ? " rows" : " groups",
                         " have only ", count,
                         " arrangements, so chance alone may part the classes. Add samples."));
  }
  if (const Index count = study.n_conflicting_copies(); count > 0) {
    notes.push_back(text(count, " row(s) repeat the values of another row under another label. ",
                         "Each is held out with that row. Check which label is right."));
  }
  audit_columns(rows.X, study, names, notes);
  if (auto note = audit_rows(rows.X, study, job)) notes.push_back(*std::move(note));
  if (auto note = audit_depths(rows.X, study, counts, job)) notes.push_back(*std::move(note));
  return notes;
}

}  // namespace rpensemble::detail
