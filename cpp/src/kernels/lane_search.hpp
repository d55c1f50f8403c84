// k-nearest-neighbour votes in lanes, by brute force. A key is the bit pattern of a squared
// distance, which orders as the distance does, with the class in its lowest bits.
#pragma once

#include "kernels/selection_network.hpp"

namespace rpensemble::kernels {
namespace {

constexpr int kQueryTile = 4;
constexpr int kKeyTile = kRegisters == 32 ? 4 : 2;
constexpr Index kKeyChunk = 64;
/// The key of a row that does not vote.
constexpr std::int32_t kAbsent = 0x7fffffff;

Index lane_search_bytes(Index largest_k) {
  return kBytes * kQueryTile * (kKeyChunk + 2 * list_size(largest_k + 1));
}

class LaneSearcher {
 public:
  LaneSearcher(const LaneSearch& search, const Sample& sample, void* scratch)
      : search_(search),
        sample_(sample),
        n_classes_(sample.n_classes),
        largest_k_(search.ks[search.n_ks - 1]),
        keys_(static_cast<Ints*>(scratch)),
        lists_(keys_ + kQueryTile * kKeyChunk) {
    while (label_mask_ + 1 < n_classes_) label_mask_ = 2 * label_mask_ + 1;
  }

  void run() {
    bool race = search_.winner_only && n_classes_ == 2 && sample_.costs[0] == sample_.costs[1];
    for (Index i = 0; i < search_.n_ks; ++i) race = race && search_.ks[i] % 2 == 1;
    for (first_ = 0; first_ < search_.n_queries; first_ += kQueryTile) {
      n_queries_ = min<Index>(kQueryTile, search_.n_queries - first_);
      // Ties come from discrete features, so after a few the race is not worth trying.
      if (race && 4 * (n_tied_ - 2) * kQueryTile < first_ && race_two_classes()) continue;
      count_neighbours();
    }
  }

 private:
  [[nodiscard]] Floats* votes(Index k_index, Index query) const {
    return reinterpret_cast<Floats*>(search_.votes) +
           (k_index * search_.n_queries + first_ + query) * n_classes_;
  }

  /// keys[query][i] for n rows from `row` on, padded with kAbsent to a whole run.
  template <bool Labelled>
  void compute_keys(Index row, Index n, std::int32_t label) const {
    const Index d = search_.d;
    const Floats* queries = reinterpret_cast<const Floats*>(search_.queries) + first_ * d;
    const Floats* rows = reinterpret_cast<const Floats*>(search_.z) + row * d;
    Ints* const keys = keys_;
    const Ints mask = label_mask_ - Ints{};
    for (Index i = 0; i < n; i += kKeyTile) {
      Floats sums[kQueryTile][kKeyTile] = {};
      for (Index j = 0; j < d; ++j) {
        RP_UNROLL
        for (int q = 0; q < kQueryTile; ++q) {
          RP_UNROLL
          for (int r = 0; r < kKeyTile; ++r) {
            const Floats gap = queries[q * d + j] - rows[(i + r) * d + j];
            sums[q][r] = fma(gap, gap, sums[q][r]);
          }
        }
      }
      RP_UNROLL
      for (int q = 0; q < kQueryTile; ++q) {
        RP_UNROLL
        for (int r = 0; r < kKeyTile; ++r) {
          const Ints bits = bits_as<Ints>(sums[q][r]);
          keys[q * kKeyChunk + i + r] = Labelled ? (bits & ~mask) | label : bits;
        }
      }
    }
    for (Index q = 0; q < n_queries_; ++q) {
      Ints* own = keys + q * kKeyChunk;
      for (Index i = n; i % kRun != 0; ++i) own[i] = kAbsent - Ints{};
      if (!sample_.leave_one_out) continue;
      const Index self = search_.first_row + first_ + q;
      if (self >= row && self < row + n) own[self - row] = kAbsent - Ints{};
      for (Index i = 0; sample_.groups != nullptr && i < n; ++i) {
        if (sample_.groups[row + i] == sample_.groups[self]) own[i] = kAbsent - Ints{};
      }
    }
  }

  /// Calls use(query, keys, n) for each chunk of the rows of one class.
  template <bool Labelled, class Use>
  RP_INLINE void scan_class(Index label, const Use& use) const {
    const Index end = sample_.fit_starts[label + 1];
    for (Index row = sample_.fit_starts[label]; row < end; row += kKeyChunk) {
      const Index n = min(kKeyChunk, end - row);
      compute_keys<Labelled>(row, n, static_cast<std::int32_t>(label));
      for (Index q = 0; q < n_queries_; ++q) use(q, keys_ + q * kKeyChunk, n);
    }
  }

  void clear_lists(Index n_keys) const {
    for (Index i = 0; i < n_keys; ++i) lists_[i] = kAbsent - Ints{};
  }

  /// Among 2 m - 1 neighbours, the class whose m-th nearest row is nearer has the majority.
  /// Returns false if those two are tied in some lane.
  bool race_two_classes() {
    const Index size = list_size(largest_k_ / 2 + 1);
    clear_lists(2 * size * kQueryTile);
    for (Index label = 0; label < 2; ++label) {
      scan_class<false>(label, [&](Index q, const Ints* keys, Index n) {
        keep_smallest(keys, n, lists_ + (2 * q + label) * size, size);
      });
    }
    Ints tied = {};
    for (Index q = 0; q < n_queries_; ++q) {
      for (Index i = 0; i < search_.n_ks; ++i) {
        const Ints* mth = lists_ + 2 * q * size + search_.ks[i] / 2;
        tied |= (mth[0] | 1) == (mth[size] | 1);
        votes(i, q)[0] = mth[0] < mth[size] ? splat<Floats>(1) : Floats{};
        votes(i, q)[1] = 1 - votes(i, q)[0];
      }
    }
    const bool failed = any(tied);
    n_tied_ += failed ? 1 : 0;
    return !failed;
  }

  void count_neighbours() {
    const Index size = list_size(largest_k_ + 1);
    clear_lists(size * kQueryTile);
    for (Index label = 0; label < n_classes_; ++label) {
      scan_class<true>(label, [&](Index q, const Ints* keys, Index n) {
        keep_smallest(keys, n, lists_ + q * size, size);
      });
    }
    Ints tied = {};
    for (Index q = 0; q < n_queries_; ++q) {
      const Ints* list = lists_ + q * size;
      for (Index i = 0; i < search_.n_ks; ++i) {
        tied |= (list[search_.ks[i] - 1] | label_mask_) == (list[search_.ks[i]] | label_mask_);
      }
      for (std::int32_t label = 0; label < n_classes_; ++label) {
        Floats count = {};
        for (Index i = 0, rank = 0; i < search_.n_ks; ++i) {
          for (; rank < search_.ks[i]; ++rank) {
            count = (list[rank] & label_mask_) == label ? count + 1 : count;
          }
          votes(i, q)[label] = count * sample_.costs[label];
        }
      }
    }
    if (any(tied)) share_ties(size);
  }

  /// Rows tied with the k-th nearest share the places that the nearer ones leave.
  void share_ties(Index size) const {
    for (Index label = 0; label < n_classes_; ++label) {
      for (Index q = 0; q < n_queries_; ++q) {
        for (Index i = 0; i < search_.n_ks; ++i) votes(i, q)[label] = Floats{};
      }
      scan_class<false>(label, [&](Index q, const Ints* keys, Index n) {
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
  const Sample& sample_;
  Index n_classes_;
  Index largest_k_;
  Ints* keys_;
  Ints* lists_;
  std::int32_t label_mask_ = 1;
  Index first_ = 0;
  Index n_queries_ = 0;
  Index n_tied_ = 0;
};

void lane_search(const LaneSearch& search, const Sample& sample, void* scratch) {
  LaneSearcher(search, sample, scratch).run();
}

}  // namespace
}  // namespace rpensemble::kernels
