#include "format/record.hpp"

#include <algorithm>

#include "format/schema.hpp"
#include "support/registry.hpp"

namespace rpensemble::detail {
namespace {

struct Entry {
  std::string_view kind;
  std::string_view fields;
};

#define RPENSEMBLE_ENTRY(kind, fields) {#kind, " " fields " "},
constexpr Entry kSchema[] = {RPENSEMBLE_STEP_RECORDS(RPENSEMBLE_ENTRY) RPENSEMBLE_LEARNER_RECORDS(
    RPENSEMBLE_ENTRY) RPENSEMBLE_OTHER_RECORDS(RPENSEMBLE_ENTRY)};

bool lists(std::string_view schema, std::string_view name, std::string_view end) {
  return schema.find(std::string(" ").append(name).append(end)) != std::string_view::npos;
}

void require_known(bool known) {
  if (known) return;
  throw ModelFileError(
      "The model file holds a part that this release lacks: it is altered, or newer. Upgrade "
      "rpensemble.");
}

}  // namespace

Record::Record(std::string kind) : kind_(std::move(kind)) {
  const Entry* entry = find_kind(kSchema, kind_);
  require_known(entry != nullptr);
  schema_ = entry->fields;
}

bool Record::may_repeat(std::string_view name) const { return lists(schema_, name, "* "); }

void Record::set_field(std::string_view name, Field field) {
  require_known(lists(schema_, name, " ") || may_repeat(name));
  std::visit(
      [&](auto& items) {
        if (may_repeat(name) && !items.empty() &&
            std::ranges::adjacent_find(items, std::not_equal_to()) == items.end()) {
          items = {items[0]};
        }
      },
      field);
  fields_.insert_or_assign(std::string(name), std::move(field));
}

const Record::Field& Record::field(std::string_view name) const {
  const auto entry = fields_.find(name);
  require_stored(entry != fields_.end(), name);
  return entry->second;
}

const Record::Children& Record::children(std::string_view name) const {
  const auto* records = std::get_if<Children>(&field(name));
  require_stored(records != nullptr, name);
  return *records;
}

const Record& Record::child(std::string_view name, std::string_view kind) const {
  const Children& records = children(name);
  require_stored(records.size() == 1 && (kind.empty() || records[0]->kind() == kind), name);
  return *records[0];
}

}  // namespace rpensemble::detail
