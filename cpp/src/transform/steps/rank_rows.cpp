// Replaces each cell by its rank within its row, from 0 to 1. Tied cells share their ranks. No
// rising change of scale that acts on a whole row, such as a change of depth or gain, alters them.
#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "transform/step.hpp"

namespace rpensemble::detail {
namespace {

/// A cell's order in the upper half, and its feature in the lower.
using Entry = std::uint64_t;

Entry entry_of(float value, Index feature) {
  const auto bits = std::bit_cast<std::uint32_t>(value + 0.0F);
  const std::uint32_t order = (bits >> 31) != 0 ? ~bits : bits | 0x80000000U;
  return Entry{order} << 32 | static_cast<Entry>(feature);
}

/// Least significant digit first. Digits on which all entries agree are skipped.
template <int Bits>
void radix_sort(std::vector<Entry>& entries, std::vector<Entry>& spare) {
  constexpr int kDigits = (31 + Bits) / Bits;
  const auto digit = [](Entry entry, int place) {
    return entry >> (32 + place * Bits) & ((1U << Bits) - 1);
  };
  std::array<std::array<std::uint32_t, 1U << Bits>, kDigits> counts = {};
  for (const Entry entry : entries) {
    for (int place = 0; place < kDigits; ++place) ++counts[place][digit(entry, place)];
  }
  for (int place = 0; place < kDigits; ++place) {
    auto& next = counts[place];
    if (next[digit(entries[0], place)] == entries.size()) continue;
    std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
    for (const Entry entry : entries) spare[next[digit(entry, place)]++] = entry;
    entries.swap(spare);
  }
}

struct RankRows : Step {
  void apply(const FeatureRows& rows) const override {
    const Index p = rows.width;
    std::vector<Entry> entries(p);
    std::vector<Entry> spare(p);
    const float unit = 0.5F / static_cast<float>(p);
    for (Index i = 0; i < rows.n_rows; ++i) {
      const std::span row = rows.row(i);
      for (Index j = 0; j < p; ++j) entries[j] = entry_of(row[j], j);
      p < 2000 ? radix_sort<8>(entries, spare) : radix_sort<11>(entries, spare);
      for (Index first = 0, end = 0; first < p; first = end) {
        while (end < p && entries[end] >> 32 == entries[first] >> 32) ++end;
        const float rank = static_cast<float>(first + end) * unit;
        for (Index at = first; at < end; ++at) row[static_cast<std::uint32_t>(entries[at])] = rank;
      }
    }
  }
  [[nodiscard]] Record record() const override { return Record("rank_rows"); }
};

}  // namespace

SharedStep fit_rank_rows(const FeatureRows& /*rows*/, double /*setting*/, Job& /*job*/) {
  return std::make_shared<RankRows>();
}

SharedStep read_rank_rows(const Record& /*record*/, Index /*width*/) {
  return std::make_shared<RankRows>();
}

}  // namespace rpensemble::detail
