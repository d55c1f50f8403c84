#include "ensemble/remote.hpp"

#include <algorithm>

#include "rpensemble/distributed.hpp"
#include "support/archive.hpp"

namespace rpensemble {

namespace detail {
namespace {

struct Request {
  std::string version;
  Index n_rows = 0;
  Index n_features = 0;
  DesignSpec design;
  Family family;
  std::vector<double> costs;
  std::vector<Split> splits;
  Index round = 0;
  std::vector<std::vector<double>> weights;
  Index first = 0;
  Index end = 0;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(version);
    require(version == RPENSEMBLE_VERSION, "The fit runs rpensemble ", version,
            ", but this worker ", "runs " RPENSEMBLE_VERSION ". Install one release everywhere.");
    archive(n_rows, n_features, design, family, costs, splits, round, weights, first, end);
  }
};

}  // namespace

std::vector<Winner> search_anywhere(const Search& search, const Round& round, Index first,
                                    Index end, Job& job) {
  const auto& remote_search = job.execution().remote_search;
  if (!remote_search) return search.run(round, first, end, job);
  require(search.base().thread_safe(), "A custom base cannot be sent to workers. Use 'lda', 'qda' ",
          "or 'knn', or fit locally.");
  const Request request = {.version = RPENSEMBLE_VERSION,
                           .n_rows = search.problem().labels.n_rows(),
                           .n_features = search.design().n_features(),
                           .design = search.design().spec(),
                           .family = search.family(),
                           .costs = search.problem().costs,
                           .splits = search.problem().splits,
                           .round = round.number,
                           .weights = round.weights,
                           .first = first,
                           .end = end};
  std::vector<std::pair<Index, std::vector<Winner>>> parts;
  for (const std::string& answer : remote_search(write_bytes([&](Writer& out) { out(request); }))) {
    auto& part = parts.emplace_back();
    read_bytes(answer, [&](Reader& in) { in(part.first, part.second); });
    if (part.second.empty()) parts.pop_back();
  }
  std::ranges::sort(parts, {}, [](const auto& part) { return part.first; });
  std::vector<Winner> winners;
  for (const auto& [begin, own] : parts) {
    if (begin == first + std::ssize(winners)) winners.insert(winners.end(), own.begin(), own.end());
  }
  require(std::ssize(winners) == end - first, "remote_search answered for ", winners.size(), " of ",
          end - first, " blocks. Return the answer of every part.");
  job.advance((end - first) * search.block_size());
  return winners;
}

}  // namespace detail

std::string search_part(const TrainingData& data, std::string_view request_bytes, Index part,
                        Index n_parts, const Execution& execution) {
  using namespace detail;
  require_range("n_parts", n_parts, 1, 1'000'000);
  require_range("part", part, 0, n_parts - 1);
  Request request;
  read_bytes(request_bytes, [&](Reader& in) { in(request); });
  Job job(execution);
  const Labels labels(data, true, job);
  const Design design(data.X, Scaler(data.X, request.design.scaling, job), request.design, job);
  require(labels.n_rows() == request.n_rows && design.n_features() == request.n_features &&
              labels.n_classes() == std::ssize(request.costs),
          "The request was made for other data. Give each worker the data that fit was given.");
  const Problem problem = {labels, request.costs, request.splits};
  const Index count = request.end - request.first;
  const Index first = request.first + count * part / n_parts;
  const Index end = request.first + count * (part + 1) / n_parts;
  const std::vector<Winner> winners =
      Search(problem, design, request.family)
          .run(Round(request.round, request.weights, design.n_features()), first, end, job);
  return write_bytes([&](Writer& out) { out(first, winners); });
}

}  // namespace rpensemble
