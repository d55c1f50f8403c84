#include "transform/step.hpp"

#include "format/schema.hpp"
#include "support/registry.hpp"

namespace rpensemble::detail {

#define RPENSEMBLE_DECLARE(kind, fields)                                \
  SharedStep fit_##kind(const FeatureRows& rows, double setting, Job&); \
  SharedStep read_##kind(const Record&, Index width);
RPENSEMBLE_STEP_RECORDS(RPENSEMBLE_DECLARE)

namespace {

struct StepKind {
  std::string_view kind;
  SharedStep (*fit)(const FeatureRows&, double, Job&);
  SharedStep (*read)(const Record&, Index);
};

#define RPENSEMBLE_ENTRY(kind, fields) {#kind, fit_##kind, read_##kind},
constexpr StepKind kKinds[] = {RPENSEMBLE_STEP_RECORDS(RPENSEMBLE_ENTRY)};

}  // namespace

SharedStep fit_step(const StepChoice& choice, const FeatureRows& rows, Job& job) {
  return find_kind(kKinds, choice.kind)->fit(rows, choice.setting, job);
}

SharedStep read_step(const Record& record, Index width) {
  const StepKind* kind = find_kind(kKinds, record.kind());
  require_stored(kind != nullptr, "kind of step");
  return kind->read(record, width);
}

}  // namespace rpensemble::detail
