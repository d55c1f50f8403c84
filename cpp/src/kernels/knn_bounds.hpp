// Bounds on the errors of two-class kNN in lanes, from 16-bit keys. Among 2 m - 1 neighbours, the
// class whose m-th nearest row is nearer has the majority. A row is in doubt if the keys of those
// two differ by less than 2.
//
// A key is 15 bits of the size of a.b - |a|^2 / 2 - |b|^2 / 2 - offset. That takes half the
// arithmetic of |a - b|^2, and a lane holds two keys, which halves the work of selection.
#pragma once

#include <utility>

#include "kernels/selection_network.hpp"

namespace rpensemble::kernels {
namespace {

class KnnBounder {
 public:
  static Index bytes(Index n_rows, Index d, Index largest_k) {
    return kBytes * (kSquare * kSquare + (n_rows + 2 * kTile) * (d + 1 + length(largest_k)));
  }

  KnnBounder(const KnnBounds& task, const SortedRows& sample, void* scratch)
      : task_(task),
        sample_(sample),
        width_(task.d + 1),
        length_(length(task.ks[task.n_ks - 1])),
        starts_{0, padded_size(0), padded_size(0) + padded_size(1)},
        forward_(static_cast<Shorts*>(scratch)),
        backward_(forward_ + kSquare * kSquare / 2),
        lists_(forward_ + kSquare * kSquare),
        points_(reinterpret_cast<Floats*>(lists_ + starts_[2] * length_)) {}

  void run() const {
    const Ints in_range = place_points();
    for (Index i = 0; i < starts_[2] * length_; ++i) lists_[i] = kFarthest - Shorts{};
    for (Index first = 0; first < starts_[2]; first += square_side(first)) {
      for (Index row = first; row < starts_[2]; row += square_side(row)) list_square(first, row);
    }
    count_errors(in_range);
  }

 private:
  /// Keys are summed in registers for kTile x kRowTile points, and listed in squares that fit the
  /// first-level cache.
  static constexpr Index kTile = 4;
  static constexpr int kRowTile = kRegisters == 32 ? 4 : 2;
  static constexpr Index kSquare = kBytes == 64 ? 16 : 32;
  static constexpr std::int16_t kFarthest = 0x7fff;
  /// Points are scaled to this largest squared norm, and padding gets a larger one. Every sum then
  /// lies from 2 to 2^17, where four bits of its exponent tell its size.
  static constexpr float kLargestNorm = 8192;
  static constexpr float kPadding = 6 * kLargestNorm;

  static Index length(Index largest_k) { return list_size(largest_k / 2 + 1); }

  Index class_size(Index label) const {
    return sample_.fit_starts[label + 1] - sample_.fit_starts[label];
  }
  Index padded_size(Index label) const { return (class_size(label) + kTile - 1) / kTile * kTile; }
  Index class_at(Index point) const { return point < starts_[1] ? 0 : 1; }
  Index square_side(Index point) const {
    return min(kSquare, starts_[class_at(point) + 1] - point);
  }
  /// The nearest of a class to an even point, and in the high halves to the point after it.
  Shorts* list(Index point, Index label) const {
    return lists_ + (label * starts_[2] + point) / 2 * length_;
  }

  /// Each point is its centred and scaled coordinates, and then its half of the key's constant
  /// terms. Returns the lanes in which the exact distances neither overflow nor underflow.
  Ints place_points() const {
    const Index d = task_.d;
    const Index n = sample_.fit_starts[2];
    const auto* z = reinterpret_cast<const Floats*>(task_.z);
    Floats means[KnnBounds::kMostDimensions];
    for (Index j = 0; j < d; ++j) {
      Floats sum = {};
      for (Index i = 0; i < n; ++i) sum += z[i * d + j];
      means[j] = sum / static_cast<float>(n);
    }
    Floats largest = {};
    for (Index i = 0; i < n; ++i) {
      Floats norm = {};
      for (Index j = 0; j < d; ++j)
        norm = fma(z[i * d + j] - means[j], z[i * d + j] - means[j], norm);
      largest = max(largest, norm);
    }
    const Ints in_range = (largest > 1e-20F) & (largest < 1e30F);
    const Floats scale = in_range != 0 ? sqrt(kLargestNorm / largest) : Floats{};
    // Rounding, here and in the exact distance, moves a sum by up to (5 d + 25) 2^-24 of the
    // largest norm. The offset makes one step of a key, over 2^-12 of its sum, twice that.
    const float offset = kLargestNorm * static_cast<float>(d + 6) / 384;
    for (Index label = 0; label < 2; ++label) {
      Floats* point = points_ + starts_[label] * width_;
      for (Index i = 0; i < padded_size(label); ++i, point += width_) {
        const bool real = i < class_size(label);
        Floats norm = splat<Floats>(real ? offset : 2 * kPadding);
        for (Index j = 0; j < d; ++j) {
          point[j] = real ? (*z++ - means[j]) * scale : Floats{};
          norm = fma(point[j], point[j], norm);
        }
        point[d] = norm / -2;
      }
    }
    return in_range;
  }

  using Halves = std::make_integer_sequence<int, 2 * kLanes>;

  template <int... Half>
  static RP_INLINE Shorts pack(Floats low, Floats high, std::integer_sequence<int, Half...>) {
    return __builtin_shufflevector(bits_as<Shorts>(bits_as<Words>(low) >> 12),
                                   bits_as<Shorts>(bits_as<Words>(high) << 4),
                                   (Half % 2 == 0 ? Half : Half + 2 * kLanes)...);
  }

  template <int... Half>
  static RP_INLINE Shorts swap_halves(Shorts keys, std::integer_sequence<int, Half...>) {
    return __builtin_shufflevector(keys, keys, (Half ^ 1)...);
  }

  /// Two pairs of points have four keys. Packed by diagonals, they serve the lists of both pairs.
  __attribute__((noinline)) void compute_keys(Index first, Index n_queries, Index row,
                                              Index n_rows) const {
    const Index d = task_.d;
    const Index width = width_;
    Shorts* const forward = forward_;
    Shorts* const backward = backward_;
    for (Index i = 0; i < n_queries; i += kTile) {
      const Floats* queries = points_ + (first + i) * width;
      const Floats* rows = points_ + row * width;
      for (Index j = 0; j < n_rows; j += kRowTile, rows += kRowTile * width) {
        Floats sums[kTile][kRowTile];
        RP_UNROLL
        for (int q = 0; q < kTile; ++q) {
          RP_UNROLL
          for (int r = 0; r < kRowTile; ++r)
            sums[q][r] = queries[q * width + d] + rows[r * width + d];
        }
#pragma GCC unroll 2
        for (Index c = 0; c < d; ++c) {
          RP_UNROLL
          for (int q = 0; q < kTile; ++q) {
            RP_UNROLL
            for (int r = 0; r < kRowTile; ++r)
              sums[q][r] = fma(queries[q * width + c], rows[r * width + c], sums[q][r]);
          }
        }
        RP_UNROLL
        for (int q = 0; q < kTile; q += 2) {
          RP_UNROLL
          for (int r = 0; r < kRowTile; r += 2) {
            Shorts* of_queries = forward + i / 2 * kSquare + j + (q / 2 * kSquare + r);
            Shorts* of_rows = backward + j / 2 * kSquare + i + (r / 2 * kSquare + q);
            const Shorts crossed = pack(sums[q][r + 1], sums[q + 1][r], Halves());
            of_queries[0] = of_rows[0] = pack(sums[q][r], sums[q + 1][r + 1], Halves());
            of_queries[1] = crossed;
            of_rows[1] = swap_halves(crossed, Halves());
          }
        }
      }
    }
  }

  /// Adds n keys to the lists of `count` points.
  void add_keys(Shorts* keys, Index n, Shorts* lists, Index count) const {
    for (Index pair = 0; pair < count / 2; ++pair, keys += kSquare) {
      for (Index i = n; i % kRun != 0; ++i) keys[i] = kFarthest - Shorts{};
      keep_smallest(keys, n, lists + pair * length_, length_);
    }
  }

  void list_square(Index first, Index row) const {
    const Index n_queries = square_side(first);
    const Index n_rows = square_side(row);
    compute_keys(first, n_queries, row, n_rows);
    if (row != first) {
      add_keys(backward_, n_queries, list(row, class_at(first)), n_rows);
    } else if (sample_.leave_one_out) {
      for (Index i = 0; i < n_rows; i += 2) forward_[i / 2 * kSquare + i] = kFarthest - Shorts{};
    }
    add_keys(forward_, n_rows, list(first, class_at(row)), n_queries);
  }

  void count_errors(Ints in_range) const {
    const auto n = static_cast<std::int32_t>(sample_.fit_starts[2]);
    Ints lower = n - Ints{};
    Ints upper = lower;
    for (Index i = 0; i < task_.n_ks; ++i) {
      Ints wrong = {};
      Ints not_right = {};
      for (Index label = 0; label < 2; ++label) {
        for (Index row = 0; row < class_size(label); row += 2) {
          const Index point = starts_[label] + row;
          const Index rank = task_.ks[i] / 2;
          const auto both = bits_as<Words>(list(point, label)[rank] - list(point, 1 - label)[rank]);
          const auto count = [&](Words gap_in_high_half) {
            const Ints gap = bits_as<Ints>(gap_in_high_half) >> 16;
            wrong -= gap > 1;
            not_right -= gap > -2;
          };
          count(both << 16);
          if (row + 1 < class_size(label)) count(both);
        }
      }
      lower = min(lower, wrong);
      upper = min(upper, not_right);
    }
    const float cost = sample_.costs[0];
    write(task_.lower, __builtin_convertvector(in_range & lower, Floats) * cost);
    write(task_.upper, __builtin_convertvector(in_range != 0 ? upper : n - Ints{}, Floats) * cost);
  }

  const KnnBounds& task_;
  const SortedRows& sample_;
  Index width_;
  Index length_;
  /// The first point of each class, and then the number of points. Classes are padded to a tile.
  Index starts_[3];
  /// [pair of queries][row] and [pair of rows][query], for one square.
  Shorts* forward_;
  Shorts* backward_;
  Shorts* lists_;
  Floats* points_;
};

void knn_bounds(const KnnBounds& task, const SortedRows& sample, void* scratch) {
  KnnBounder(task, sample, scratch).run();
}

}  // namespace
}  // namespace rpensemble::kernels
