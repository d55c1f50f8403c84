// The factor that all the counts or intensities of a row share: a sample's sequencing depth, its
// dilution or the instrument's gain. docs/methods.md has the rules.
#pragma once

#include <optional>
#include <span>

#include "data/owned_matrix.hpp"
#include "format/record.hpp"

namespace rpensemble::detail {

/// It is the middle of a row's ratios to a typical row. Columns that are often 0 are first added
/// up into pools, and every other is a pool of its own. Multiplying a row multiplies its depth.
class Depth {
 public:
  /// From up to `most_pools`, and never from the exempt columns, which are ascending.
  Depth(const MatrixView& X, Rows exempt, Index most_pools, Job& job);
  Depth(const Record& record, Index n_columns);
  Record record() const;

  Index n_pools() const { return std::ssize(totals_); }
  /// Those that it reads, ascending.
  const Rows& columns() const { return columns_; }
  /// Columns that do not follow the depth, such as age. They are left as they are.
  const Rows& exempt() const { return exempt_; }
  void set_exempt(Rows columns) { exempt_ = std::move(columns); }

  /// Writes each pool's ratio to the typical row, or NaN if it is missing.
  void ratios(const MatrixView& X, Index row, std::span<double> out) const;
  /// The depth that some ratios show; 1 if they show none. It overwrites them.
  static double middle(std::span<double> ratios);
  double of(const MatrixView& X, Index row) const;
  std::vector<double> of_all(const MatrixView& X) const;
  OwnedMatrix divide(const MatrixView& X, Job& job) const;

 private:
  void add_up_pools();

  Rows columns_;
  /// For each of those columns.
  Rows pools_;
  std::vector<double> typical_;
  std::vector<double> totals_;
  Rows exempt_;
};

/// What one read is worth in a row of counts, which may have been rescaled; 0 in any other row.
double size_of_a_read(const MatrixView& X, Index row, const Rows& exempt);

/// How plainly a table's rows have a depth, from the weakest sign to the strongest.
enum class DepthSign : std::uint8_t {
  none,
  skewed,       ///< the values are skewed as intensities are
  varying,      ///< rows of one level differ by a factor, or all have one sum
  intensities,  ///< both
  counts,       ///< of many magnitudes, or their shares
};

struct FoundDepth {
  DepthSign sign = DepthSign::none;
  /// Only with a sign.
  std::optional<Depth> depth;
};

/// Rows are compared with others of their own level.
FoundDepth find_depth(const MatrixView& X, std::span<const int> levels, Index most_pools, Job& job);

}  // namespace rpensemble::detail
