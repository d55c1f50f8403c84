// Tables of named things, such as samplers, that are each defined in a file of their own.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "support/check.hpp"

#define RPENSEMBLE_DECLARE_ENTRY(Type, name) extern const Type name;
#define RPENSEMBLE_ENTRY_ADDRESS(Type, name) &(name),

/// Defines a table from a list macro, so that a new entry takes one line.
#define RPENSEMBLE_REGISTRY(table, list) \
  list(RPENSEMBLE_DECLARE_ENTRY) constexpr std::array table = {list(RPENSEMBLE_ENTRY_ADDRESS)};

namespace rpensemble::detail {

/// The entry of a table whose `kind` is this, or null. Such tables are constexpr, since a daemon
/// thread may still be reading when the program's static objects are destroyed.
template <class Table>
const auto* find_kind(const Table& table, std::string_view kind) {
  const auto entry = std::ranges::find(table, kind, &std::ranges::range_value_t<Table>::kind);
  return entry != std::ranges::end(table) ? &*entry : nullptr;
}

/// The entry of a table of pointers whose `name` matches the value of an option.
template <class Table>
const auto& find_named(const Table& table, std::string_view option, std::string_view name) {
  std::string known;
  for (const auto* entry : table) {
    if (entry->name == name) return *entry;
    known += text(known.empty() ? "'" : ", '", entry->name, "'");
  }
  throw InvalidArgument(text("Unknown ", option, " '", name, "'. Choose one of ", known, "."));
}

}  // namespace rpensemble::detail
