#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "rpensemble/execution.hpp"
#include "rpensemble/training_data.hpp"

namespace rpensemble {

namespace detail {
struct WorkerState;
}

/// A worker's side of Execution::remote_search. It keeps what it has prepared for later requests,
/// so use one for each fit. Several threads may share it.
class Worker {
 public:
  /// `data` must be what fit was given, and its matrix has to outlive the worker. Both sides must
  /// run one release.
  explicit Worker(const TrainingData& data, const Execution& execution = {});

  /// Does share `part` of `n_parts` of a request. Parts differ in cost, so make several for each
  /// thread.
  [[nodiscard]] std::string search_part(std::string_view request, Index part, Index n_parts,
                                        const Execution& execution = {}) const;

 private:
  std::shared_ptr<const detail::WorkerState> state_;
};

/// The same with a Worker that lasts for this call.
std::string search_part(const TrainingData& data, std::string_view request, Index part,
                        Index n_parts, const Execution& execution = {});

}  // namespace rpensemble
