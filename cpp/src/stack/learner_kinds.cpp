#include "stack/learner_kinds.hpp"

#include "format/schema.hpp"
#include "support/registry.hpp"

namespace rpensemble::detail {

#define RPENSEMBLE_DECLARE(kind, fields) \
  SharedLearner make_##kind(Settings&);  \
  SharedScorer read_##kind(const Record&, const ScorerShape&);
RPENSEMBLE_LEARNER_RECORDS(RPENSEMBLE_DECLARE)

namespace {

struct LearnerKind {
  std::string_view kind;
  SharedLearner (*make)(Settings&);
  SharedScorer (*read)(const Record&, const ScorerShape&);
};

#define RPENSEMBLE_ENTRY(kind, fields) {#kind, make_##kind, read_##kind},
constexpr LearnerKind kKinds[] = {RPENSEMBLE_LEARNER_RECORDS(RPENSEMBLE_ENTRY)};

}  // namespace

SharedLearner make_learner(const LearnerChoice& choice) {
  const LearnerKind* kind = find_kind(kKinds, choice.kind);
  Settings settings(choice.settings);
  SharedLearner learner = kind != nullptr ? kind->make(settings) : nullptr;
  require(learner && settings.all_taken(), "The learner '", choice.kind,
          "' is unknown, or lacks one of its settings.");
  return learner;
}

SharedScorer read_scorer(const Record& record, const ScorerShape& shape) {
  const LearnerKind* kind = find_kind(kKinds, record.kind());
  require_stored(kind != nullptr, "kind of learner");
  return kind->read(record, shape);
}

}  // namespace rpensemble::detail
