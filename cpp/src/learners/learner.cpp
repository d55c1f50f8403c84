#include "learners/learner.hpp"

#include "format/schema.hpp"
#include "support/registry.hpp"

namespace rpensemble::detail {

#define RPENSEMBLE_DECLARE(kind, fields)                                   \
  LearnerFit fit_##kind(const TrainingSet&, const LearnerSettings&, Job&); \
  SharedScorer read_##kind(const Record&, const ScorerShape&);
RPENSEMBLE_LEARNER_RECORDS(RPENSEMBLE_DECLARE)

namespace {

struct LearnerKind {
  std::string_view kind;
  LearnerFit (*fit)(const TrainingSet&, const LearnerSettings&, Job&);
  SharedScorer (*read)(const Record&, const ScorerShape&);
};

#define RPENSEMBLE_ENTRY(kind, fields) {#kind, fit_##kind, read_##kind},
constexpr LearnerKind kKinds[] = {RPENSEMBLE_LEARNER_RECORDS(RPENSEMBLE_ENTRY)};

}  // namespace

LearnerFit fit_learner(std::string_view kind, const TrainingSet& set,
                       const LearnerSettings& settings, Job& job) {
  return find_kind(kKinds, kind)->fit(set, settings, job);
}

SharedScorer read_scorer(const Record& record, const ScorerShape& shape) {
  const LearnerKind* kind = find_kind(kKinds, record.kind());
  return kind != nullptr ? kind->read(record, shape) : nullptr;
}

}  // namespace rpensemble::detail
