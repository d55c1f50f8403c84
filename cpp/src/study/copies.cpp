// Rows that repeat an earlier one exactly, as after oversampling or a careless merge.
#include <algorithm>
#include <bit>
#include <cmath>
#include <set>
#include <unordered_map>

#include "data/columns.hpp"
#include "study/study.hpp"
#include "support/random.hpp"

namespace rpensemble::detail {
namespace {

/// Repeats are put down to chance if it explains this share of them. It is small, since features
/// that depend on each other coincide more often than the estimates below say.
constexpr double kShareOfChance = 0.05;

Key bits_of(double value) { return std::isnan(value) ? 1 : std::bit_cast<Key>(value + 0.0); }

/// Sums of these identify a row, or part of one.
Key hash_cell(Index column, double value) {
  return value == 0 ? 0 : Random(bits_of(value) ^ Random(column).bits()).bits();
}

/// Of the left and of the right half of a row's columns.
using HalfHashes = std::array<Key, 2>;

HalfHashes hash_halves(const MatrixView& X, Index row) {
  HalfHashes hashes = {};
  for_each_nonzero(X, row, [&](Index column, double value) {
    hashes[2 * column < X.n_columns ? 0 : 1] += hash_cell(column, value);
  });
  return hashes;
}

/// The sets of two or more rows that share a key, each in ascending order.
std::vector<Rows> sets_with_equal(const std::vector<Key>& keys) {
  const std::size_t mask = std::bit_ceil(2 * keys.size()) - 1;
  Rows first_rows(mask + 1, -1);
  std::unordered_map<std::int32_t, Index> numbers;
  std::vector<Rows> sets;
  for (std::int32_t row = 0; row < std::ssize(keys); ++row) {
    std::size_t slot = keys[row] & mask;
    while (first_rows[slot] >= 0 && keys[first_rows[slot]] != keys[row]) slot = (slot + 1) & mask;
    if (first_rows[slot] < 0) {
      first_rows[slot] = row;
      continue;
    }
    const auto [entry, is_new] = numbers.try_emplace(first_rows[slot], std::ssize(sets));
    if (is_new) sets.push_back({first_rows[slot]});
    sets[entry->second].push_back(row);
  }
  return sets;
}

/// A few columns tell nearly all dense rows apart.
bool all_rows_differ(const MatrixView& X) {
  if (X.is_sparse()) return false;
  const Index n_used = std::min<Index>(X.n_columns, 8);
  std::vector<Key> keys(X.n_rows);
  for (Index row = 0; row < X.n_rows; ++row) {
    for (Index i = 0; i < n_used; ++i) {
      keys[row] += hash_cell(i, X.at(row, i * X.n_columns / n_used));
    }
  }
  return sets_with_equal(keys).empty();
}

/// How many rows would equal each set's by chance, if the two halves of a row were independent.
std::vector<double> expected_from_halves(const std::vector<Rows>& sets,
                                         const std::vector<HalfHashes>& hashes) {
  std::array<std::unordered_map<Key, double>, 2> counts;
  for (int half = 0; half < 2; ++half) {
    for (const Rows& set : sets) counts[half][hashes[set[0]][half]] = 0;
    for (const HalfHashes& row : hashes) {
      if (const auto at = counts[half].find(row[half]); at != counts[half].end()) ++at->second;
    }
  }
  std::vector<double> expected;
  for (const Rows& set : sets) {
    const auto size = static_cast<double>(set.size());
    const double left = counts[0][hashes[set[0]][0]] - size;
    const double right = counts[1][hashes[set[0]][1]] - size;
    const double neither = static_cast<double>(hashes.size()) - size - left - right;
    expected.push_back(left * right / (neither + 1));
  }
  return expected;
}

/// The same if all columns were independent.
std::vector<double> expected_from_columns(const MatrixView& X, const std::vector<Rows>& sets,
                                          Job& job) {
  const auto n = static_cast<double>(X.n_rows);
  Rows set_of(X.n_rows, -1);
  for (std::int32_t i = 0; i < std::ssize(sets); ++i) set_of[sets[i][0]] = i;
  // The logarithm of the chance of a row of zeros, and what each set's other values change in it.
  double of_zeros = std::log(n);
  std::vector<double> changes(sets.size());
  const auto add_column = [&](Index, const Column& column) {
    std::unordered_map<Key, double> counts = {{0, static_cast<double>(column.n_zeros)}};
    for (const double value : column.values) ++counts[bits_of(value)];
    const double zeros = std::max(counts[0], 1.0);
    of_zeros += std::log(zeros / n);
    for (Index i = 0; i < std::ssize(column.values); ++i) {
      const Index set = set_of[column.rows != nullptr ? column.rows[i] : i];
      if (set >= 0) changes[set] += std::log(counts[bits_of(column.values[i])] / zeros);
    }
  };
  // A few columns at a time, since dense rows are soon too unlikely to need more.
  const Rows columns = numbers_below(X.n_columns);
  const Index step = X.is_sparse() ? X.n_columns : 16;
  Job serial = job.on_one_thread();
  for (Index first = 0; first < X.n_columns && of_zeros + std::ranges::max(changes) > -5;
       first += step) {
    for_each_column(X, std::span(columns).subspan(first, std::min(step, X.n_columns - first)),
                    serial, add_column);
  }
  for (double& change : changes) change = std::exp(of_zeros + change);
  return changes;
}

/// Such as a failed sample's zeros.
bool is_blank(const MatrixView& X, Index row) {
  bool is_blank = true;
  for_each_nonzero(X, row, [&](Index, double value) { is_blank = is_blank && std::isnan(value); });
  return is_blank;
}

/// Whether nearly every column of these different rows takes only a few values.
bool is_discrete(const MatrixView& X, const Rows& distinct) {
  const OwnedMatrix rows(
      X, collect(evenly_below(std::ssize(distinct), 64), [&](Index i) { return distinct[i]; }));
  const OwnedMatrix cells = OwnedMatrix::of_columns(rows.view(), evenly_below(X.n_columns, 200));
  const MatrixView table = cells.view();
  std::array<Index, 2> counts = {};
  for (Index j = 0; j < table.n_columns; ++j) {
    std::set<Key> seen;
    for (Index row = 0; row < table.n_rows; ++row) seen.insert(bits_of(table.at(row, j)));
    if (seen.size() > 1) ++counts[std::ssize(seen) > std::min<Index>(6, table.n_rows - 1) ? 1 : 0];
  }
  return counts[0] >= 9 * counts[1];
}

/// Copies share their original's level, and are made of the rarer levels, of a few rows, or of all
/// rows alike. A population's genotypes or lineages recur unevenly, and in every level.
bool recur_by_nature(const MatrixView& X, const Rows& originals, const Levels& levels) {
  const Rows distinct = numbers_where(X.n_rows, [&](Index row) { return originals[row] == row; });
  const std::vector<Index> n_distinct = levels.of_rows(distinct).sizes;
  std::vector<Index> sizes(X.n_rows);
  Index n_conflicts = 0;
  for (Index row = 0; row < X.n_rows; ++row) {
    ++sizes[originals[row]];
    n_conflicts += levels.of_row[row] != levels.of_row[originals[row]] ? 1 : 0;
  }
  const bool is_everywhere = (4 * as_array(n_distinct) <= 3 * as_array(levels.sizes)).all() &&
                             (as_array(sizes)(distinct) != sizes[0]).any();
  return (is_everywhere || 20 * n_conflicts > X.n_rows - std::ssize(distinct)) &&
         is_discrete(X, distinct);
}

}  // namespace

Rows find_copied_rows(const MatrixView& X, const Levels& levels, Job& job) {
  if (all_rows_differ(X)) return {};
  const Index n = X.n_rows;
  std::vector<HalfHashes> hashes(n);
  std::vector<Key> keys(n);
  const double cost = static_cast<double>(X.is_sparse() ? X.row_starts[n] : n * X.n_columns);
  job.for_ranges(n, 64, cost, [&](Index begin, Index end, Index) {
    for (Index row = begin; row < end; ++row) {
      hashes[row] = hash_halves(X, row);
      keys[row] = hashes[row][0] + hashes[row][1];
    }
  });
  std::vector<Rows> sets = sets_with_equal(keys);
  std::erase_if(sets, [&](const Rows& set) { return is_blank(X, set[0]); });
  if (sets.empty()) return {};
  Rows firsts = numbers_below(n);
  for (const Rows& set : sets) as_array(firsts)(set) = set[0];
  if (recur_by_nature(X, firsts, levels)) return {};

  const std::vector<double> by_halves = expected_from_halves(sets, hashes);
  const std::vector<double> by_columns = expected_from_columns(X, sets, job);
  Rows originals = numbers_below(n);
  double n_copied = 0;
  double n_by_chance = 0;
  for (Index i = 0; i < std::ssize(sets); ++i) {
    const Rows& set = sets[i];
    const auto repeats = static_cast<double>(set.size() - 1);
    if (std::max(by_halves[i], by_columns[i]) >= kShareOfChance * repeats) {
      n_by_chance += repeats;
      continue;
    }
    n_copied += repeats;
    for (const auto row : set) originals[row] = set[0];
    if (std::max(by_halves[i], by_columns[i]) < 1e-6) continue;
    // A copy has its original's label, so each label that differs counts against copying.
    n_by_chance += 4 * static_cast<double>(std::ranges::count_if(set, [&](Index row) {
                     return levels.of_row[row] != levels.of_row[set[0]];
                   }));
  }
  // Where chance is the main cause, it is taken to be the only one.
  return n_copied > n_by_chance ? originals : Rows();
}

}  // namespace rpensemble::detail
