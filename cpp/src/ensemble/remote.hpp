// Work on other machines. A request says all that a worker needs besides the data. Both sides
// run one release, so unlike a model file, requests follow the library's own structures.
#pragma once

#include <string>
#include <vector>

#include "ensemble/search.hpp"

namespace rpensemble {

template <class Archive>
void serialize(Archive& archive, Split& split) {
  archive(split.train, split.test);
}

}  // namespace rpensemble

namespace rpensemble::detail {

/// Without the study, which a worker has.
template <class Archive>
void serialize(Archive& archive, Problem& problem) {
  archive(problem.costs, problem.splits, problem.reference);
}

struct Request {
  enum class Kind : std::uint8_t { blocks, families };

  /// Checks that it was made by this release, and for these rows.
  static Request read(std::string_view bytes, const DistinctRows& rows);
  /// Returns the answers of all its parts.
  std::vector<std::string> send(Job& job) const;

  Kind kind = Kind::blocks;
  Index n_rows = 0;
  Index n_columns = 0;
  Index n_outputs = 0;
  /// What the requests of one fit have in common, and the rest.
  std::string setup;
  std::string task;
};

struct Share {
  Index part;
  Index n_parts;
};

struct WorkerState {
  /// A T is made once from the rows and each distinct setup.
  template <class T>
  const T& prepared(const Request& request) const {
    return cache.get<T>([&] { return T(rows, request.setup); },
                        std::hash<std::string>()(request.setup));
  }

  DistinctRows rows;
  Cache cache;
};

void require_all_answered(Index n_answered, Index n_asked, std::string_view what);

/// Search::run, through Execution::remote_search if the job has one and it pays. An answer holds
/// only the winners' numbers, so the fit that follows is the local one.
std::vector<Winner> search_anywhere(const Search& search, const Round& round, Index first,
                                    Index end, Job& job);

/// A worker's side of that.
std::string answer_blocks(const WorkerState& state, const Request& request, Share share, Job& job);

}  // namespace rpensemble::detail
