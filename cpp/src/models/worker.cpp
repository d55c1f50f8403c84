#include "rpensemble/distributed.hpp"
#include "stack/remote.hpp"
#include "study/outcomes/classes.hpp"

namespace rpensemble {

Worker::Worker(const TrainingData& data, const Execution& execution) {
  detail::Job job(execution);
  state_.reset(
      new detail::WorkerState{{data.X, detail::study_of_classes(data, true, job), job}, {}});
}

std::string Worker::search_part(std::string_view request, Index part, Index n_parts,
                                const Execution& execution) const {
  using namespace detail;
  require_range("n_parts", n_parts, 1, 1'000'000);
  require_range("part", part, 0, n_parts - 1);
  const Request read = Request::read(request, state_->rows);
  Job job(execution);
  return (read.kind == Request::Kind::blocks ? answer_blocks : answer_families)(
      *state_, read, {part, n_parts}, job);
}

std::string search_part(const TrainingData& data, std::string_view request, Index part,
                        Index n_parts, const Execution& execution) {
  return Worker(data, execution).search_part(request, part, n_parts, execution);
}

}  // namespace rpensemble
