// k-nearest-neighbour votes in lanes, by brute force. A key is the bit pattern of a squared
// distance, which orders as the distance does, with the class in its lowest bits.
#pragma once

#include "kernels/selection_network.hpp"

namespace rpensemble::kernels {
namespace {

/// Distances are summed in registers for so many queries and rows at once.
constexpr int kQueryTile = 4;
constexpr int kKeyTile = kRegisters == 32 ? 4 : 2;
/// Keys are computed in squares of this side, which fit the first-level cache.
constexpr Index kSide = 16;
/// The key of a row that does not vote.
constexpr std::int32_t kAbsent = 0x7fffffff;

Index lane_search_bytes(Index n_queries, Index largest_k) {
  const Index class_lists = 2 * n_queries * list_size(largest_k / 2 + 1);
  return kBytes * (kSide * (kSide + list_size(largest_k + 1)) + class_lists);
}

constexpr std::int32_t label_mask(Index n_classes) {
  std::int32_t mask = 1;
  while (mask + 1 < n_classes) mask = 2 * mask + 1;
  return mask;
}

float lane_distance(const float* a, const float* b, Index d, Index n_classes) {
  Floats sum = {};
  for (Index j = 0; j < d; ++j) {
    const Floats gap = splat<Floats>(a[j * kLanes] - b[j * kLanes]);
    sum = fma(gap, gap, sum);
  }
  return bits_as<Floats>(bits_as<Ints>(sum) & ~label_mask(n_classes))[0];
}

class LaneSearcher {
 public:
  LaneSearcher(const LaneSearch& search, const SortedRows& sample, void* scratch)
      : search_(search),
        sample_(sample),
        n_classes_(sample.n_classes),
        largest_k_(search.ks[search.n_ks - 1]),
        keys_(static_cast<Ints*>(scratch)),
        lists_(keys_ + kSide * kSide),
        class_lists_(lists_ + kSide * list_size(largest_k_ + 1)),
        label_mask_(label_mask(n_classes_)) {}

  void run() {
    if (search_.by_majority) list_each_class();
    for (first_ = 0; first_ < search_.n_queries; first_ += kSide) {
      n_queries_ = min(kSide, search_.n_queries - first_);
      if (!search_.by_majority || !settle_majority()) count_neighbours();
    }
  }

 private:
  Floats* votes(Index k_index, Index query) const {
    return reinterpret_cast<Floats*>(search_.votes) +
           (k_index * search_.n_queries + first_ + query) * n_classes_;
  }

  /// keys[query][i] for n rows from `row` on, padded with kAbsent to a whole run.
  template <bool Labelled>
  void compute_keys(Index row, Index n, std::int32_t label) const {
    const Index d = search_.d;
    const Index n_queries = n_queries_;
    const Floats* queries = reinterpret_cast<const Floats*>(search_.queries) + first_ * d;
    const Floats* rows = reinterpret_cast<const Floats*>(search_.z) + row * d;
    Ints* const keys = keys_;
    const Ints mask = label_mask_ - Ints{};
    for (Index first = 0; first < n_queries; first += kQueryTile) {
      for (Index i = 0; i < n; i += kKeyTile) {
        Floats sums[kQueryTile][kKeyTile];
        const auto add_coordinate = [&](Index j, bool starts) __attribute__((always_inline)) {
          RP_UNROLL
          for (int q = 0; q < kQueryTile; ++q) {
            RP_UNROLL
            for (int r = 0; r < kKeyTile; ++r) {
              const Floats gap = queries[(first + q) * d + j] - rows[(i + r) * d + j];
              sums[q][r] = starts ? gap * gap : fma(gap, gap, sums[q][r]);
            }
          }
        };
        add_coordinate(0, true);
        for (Index j = 1; j < d; ++j) add_coordinate(j, false);
        RP_UNROLL
        for (int q = 0; q < kQueryTile; ++q) {
          RP_UNROLL
          for (int r = 0; r < kKeyTile; ++r) {
            const Ints bits = bits_as<Ints>(sums[q][r]);
            keys[(first + q) * kSide + i + r] = Labelled ? (bits & ~mask) | label : bits;
          }
        }
      }
    }
    for (Index i = n; i % kRun != 0; ++i) {
      for (Index q = 0; q < n_queries; ++q) keys[q * kSide + i] = kAbsent - Ints{};
    }
    if (sample_.leave_one_out) leave_out(row, n);
  }

  void leave_out(Index row, Index n) const {
    const Index self = search_.first_row + first_;
    for (Index i = max(row, self); i < min(row + n, self + n_queries_); ++i) {
      keys_[(i - self) * kSide + i - row] = kAbsent - Ints{};
    }
    for (Index q = 0; sample_.groups != nullptr && q < n_queries_; ++q) {
      for (Index i = 0; i < n; ++i) {
        if (sample_.groups[row + i] == sample_.groups[self + q])
          keys_[q * kSide + i] = kAbsent - Ints{};
      }
    }
  }

  /// Calls use(query, keys, n) for each square of the rows of one class.
  template <class Use>
  RP_INLINE void scan_class(std::int32_t label, const Use& use) const {
    const Index end = sample_.fit_starts[label + 1];
    for (Index row = sample_.fit_starts[label]; row < end; row += kSide) {
      const Index n = min(kSide, end - row);
      compute_keys<true>(row, n, label);
      for (Index q = 0; q < n_queries_; ++q) use(q, keys_ + q * kSide, n);
    }
  }

  static void clear(Ints* keys, Index n) {
    for (Index i = 0; i < n; ++i) keys[i] = kAbsent - Ints{};
  }

  /// Lists each query's nearest rows of either class. If the queries are the rows themselves, a
  /// square of distances serves both its queries and its rows.
  void list_each_class() {
    const Index size = list_size(largest_k_ / 2 + 1);
    const Index* starts = sample_.fit_starts;
    const bool mirrored = search_.queries == search_.z && search_.n_queries == starts[2];
    clear(class_lists_, 2 * size * search_.n_queries);
    for (first_ = 0; first_ < search_.n_queries; first_ += n_queries_) {
      const Index query_label = first_ < starts[1] ? 0 : 1;
      n_queries_ = min(kSide, (mirrored ? starts[query_label + 1] : search_.n_queries) - first_);
      for (Index row = mirrored ? first_ : 0, n = 0; row < starts[2]; row += n) {
        const Index label = row < starts[1] ? 0 : 1;
        n = min(kSide, starts[label + 1] - row);
        compute_keys<false>(row, n, 0);
        for (Index q = 0; q < n_queries_; ++q) {
          keep_smallest(keys_ + q * kSide, n, class_list(first_ + q, label, size), size);
        }
        if (!mirrored || row == first_) continue;
        clear(keys_ + n_queries_ * kSide, (kSide - n_queries_) % kRun * kSide);
        for (Index i = 0; i < n; ++i) {
          keep_smallest<kSide>(keys_ + i, n_queries_, class_list(row + i, query_label, size), size);
        }
      }
    }
  }

  Ints* class_list(Index query, Index label, Index size) const {
    return class_lists_ + (label * search_.n_queries + query) * size;
  }

  /// Among 2 m - 1 neighbours, the class whose m-th nearest row is nearer has the majority.
  /// Returns false if those two are tied in some lane.
  bool settle_majority() const {
    const Index size = list_size(largest_k_ / 2 + 1);
    Ints tied = {};
    for (Index q = 0; q < n_queries_; ++q) {
      for (Index i = 0; i < search_.n_ks; ++i) {
        const Ints first = class_list(first_ + q, 0, size)[search_.ks[i] / 2];
        const Ints second = class_list(first_ + q, 1, size)[search_.ks[i] / 2];
        tied |= (first | 1) == (second | 1);
        votes(i, q)[0] = first < second ? splat<Floats>(1) : Floats{};
        votes(i, q)[1] = 1 - votes(i, q)[0];
      }
    }
    return !any(tied);
  }

  void count_neighbours() {
    const Index size = list_size(largest_k_ + 1);
    clear(lists_, size * n_queries_);
    for (std::int32_t label = 0; label < n_classes_; ++label) {
      scan_class(label, [&](Index q, const Ints* keys, Index n) {
        keep_smallest(keys, n, lists_ + q * size, size);
      });
    }
    Ints tied = {};
    for (Index q = 0; q < n_queries_; ++q) {
      const Ints* list = lists_ + q * size;
      for (Index i = 0; i < search_.n_ks; ++i) {
        tied |= (list[search_.ks[i] - 1] | label_mask_) == (list[search_.ks[i]] | label_mask_);
      }
      // Several classes at a time share each key's load, and hide each other's latency.
      for (std::int32_t first = 0; first < n_classes_; first += 5) {
        with_constant<5>(n_classes_ - first,
                         [&](auto width) { count_votes<width.kValue>(list, first, q); });
      }
    }
    if (any(tied)) share_ties(size);
  }

  template <int Width>
  RP_INLINE void count_votes(const Ints* list, std::int32_t first_class, Index query) const {
    Floats counts[Width] = {};
    for (Index i = 0, rank = 0; i < search_.n_ks; ++i) {
      for (const Index k = search_.ks[i]; rank < k; ++rank) {
        const Ints offset = (list[rank] & label_mask_) - first_class;
        RP_UNROLL
        for (int w = 0; w < Width; ++w) counts[w] = offset == w ? counts[w] + 1 : counts[w];
      }
      Floats* out = votes(i, query) + first_class;
      RP_UNROLL
      for (int w = 0; w < Width; ++w) out[w] = counts[w] * sample_.costs[first_class + w];
    }
  }

  /// Rows tied with the k-th nearest share the places that the nearer ones leave.
  void share_ties(Index size) const {
    for (std::int32_t label = 0; label < n_classes_; ++label) {
      for (Index q = 0; q < n_queries_; ++q) {
        for (Index i = 0; i < search_.n_ks; ++i) votes(i, q)[label] = Floats{};
      }
      scan_class(label, [&](Index q, const Ints* keys, Index n) {
        for (Index i = 0; i < search_.n_ks; ++i) {
          const Ints last = lists_[q * size + search_.ks[i] - 1] | label_mask_;
          Floats count = {};
          for (Index r = 0; r < n; ++r) count = (keys[r] | label_mask_) == last ? count + 1 : count;
          votes(i, q)[label] += last != kAbsent ? count : Floats{};
        }
      });
    }
    for (Index q = 0; q < n_queries_; ++q) {
      for (Index i = 0; i < search_.n_ks; ++i) {
        blend_ties(lists_ + q * size, search_.ks[i], votes(i, q));
      }
    }
  }

  /// `tied` holds each class's number of tied rows, and receives its votes.
  void blend_ties(const Ints* list, Index k, Floats* tied) const {
    const Ints first_tied = list[k - 1] & ~label_mask_;
    Floats places = {};
    Floats n_tied = {};
    for (Index rank = 0; rank < k; ++rank) places = list[rank] >= first_tied ? places + 1 : places;
    for (Index label = 0; label < n_classes_; ++label) n_tied += tied[label];
    n_tied = max(n_tied, splat<Floats>(1));
    for (std::int32_t label = 0; label < n_classes_; ++label) {
      Floats nearer = {};
      for (Index rank = 0; rank < k; ++rank) {
        const Ints counts = (list[rank] < first_tied) & ((list[rank] & label_mask_) == label);
        nearer = counts != 0 ? nearer + 1 : nearer;
      }
      // One division of exact integers, so that equal votes stay equal.
      tied[label] = fma(nearer, n_tied, tied[label] * places) / n_tied * sample_.costs[label];
    }
  }

  const LaneSearch& search_;
  const SortedRows& sample_;
  Index n_classes_;
  Index largest_k_;
  Ints* keys_;
  Ints* lists_;
  Ints* class_lists_;
  std::int32_t label_mask_;
  Index first_ = 0;
  Index n_queries_ = 0;
};

void lane_search(const LaneSearch& search, const SortedRows& sample, void* scratch) {
  LaneSearcher(search, sample, scratch).run();
}

}  // namespace
}  // namespace rpensemble::kernels
