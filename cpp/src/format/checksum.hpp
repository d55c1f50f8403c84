#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace rpensemble::detail {

/// The CRC-32 of zlib, gzip and PNG, sixteen bytes at a time.
inline std::uint32_t crc32(std::string_view bytes) {
  constexpr std::size_t kStep = 16;
  // Table i holds the remainder of a byte followed by i zero bytes.
  static constexpr auto kTables = [] {
    std::array<std::array<std::uint32_t, 256>, kStep> tables = {};
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      std::uint32_t crc = byte;
      for (auto& table : tables) {
        for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1U) * 0xedb88320U);
        table[byte] = crc;
      }
    }
    return tables;
  }();
  std::uint32_t crc = ~0U;
  for (; bytes.size() >= kStep; bytes.remove_prefix(kStep)) {
    std::uint32_t next = 0;
    for (std::size_t i = 0; i < kStep; ++i) {
      const std::uint32_t carried = i < 4 ? crc >> (8 * i) : 0;
      next ^= kTables[kStep - 1 - i][(carried ^ static_cast<std::uint8_t>(bytes[i])) & 0xffU];
    }
    crc = next;
  }
  for (const char byte : bytes) {
    crc = (crc >> 8) ^ kTables[0][(crc ^ static_cast<std::uint8_t>(byte)) & 0xffU];
  }
  return ~crc;
}

}  // namespace rpensemble::detail
