#include "ensemble/remote.hpp"

#include <algorithm>

#include "data/distinct_rows.hpp"
#include "format/archive.hpp"
#include "format/encoding.hpp"
#include "rpensemble/distributed.hpp"

// Both sides run one release, so these follow the structures, unlike the model file.
namespace rpensemble {

template <class Archive>
void serialize(Archive& archive, Split& split) {
  archive(split.train, split.test);
}

namespace detail {

template <class Archive>
void serialize(Archive& archive, Winner& winner) {
  archive(winner.candidate, winner.setting, winner.loss);
}

template <class Archive>
void serialize(Archive& archive, EnsembleSettings& settings) {
  BaseSpec& base = settings.member.base;
  archive(base.name, base.d, base.n_classes, base.n_neighbors, base.shrinkage, base.least_degrees,
          base.squared_error, settings.member.projection, settings.member.n_active, settings.error,
          settings.validation_fraction, settings.n_blocks, settings.block_size,
          settings.most_selection_rows, settings.most_left_out_sets, settings.key);
}

template <class Archive>
void serialize(Archive& archive, AliasTable::Slot& slot) {
  archive(slot.own_share, slot.alias);
}

template <class Archive>
void serialize(Archive& archive, FeatureDistribution& distribution) {
  AliasTable first = distribution.first ? *distribution.first : AliasTable();
  archive(distribution.n_features, first.slots, distribution.wins);
  if (!distribution.first && !first.slots.empty())
    distribution.first = std::make_shared<AliasTable>(std::move(first));
}

namespace {

struct Request {
  std::string version;
  Index n_rows = 0;
  Index n_columns = 0;
  std::string transform;
  EnsembleSettings settings;
  std::vector<double> costs;
  std::vector<Split> splits;
  Round round;
  Index first = 0;
  Index end = 0;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(version);
    require(version == RPENSEMBLE_VERSION, "The fit runs rpensemble ", version,
            ", but this worker ", "runs " RPENSEMBLE_VERSION ". Install one release everywhere.");
    archive(n_rows, n_columns, transform, settings, costs, splits, round.number,
            round.distributions, first, end);
  }
};

}  // namespace

std::vector<Winner> search_anywhere(const Search& search, const Round& round, Index first,
                                    Index end, Job& job) {
  const auto& remote_search = job.execution().remote_search;
  if (!remote_search) return search.run(round, first, end, job);
  require(search.base().thread_safe(), "A custom base cannot be sent to workers. Use 'lda', 'qda' ",
          "or 'knn', or fit locally.");
  const Transform& transform = *search.features().transform();
  const Request request = {.version = RPENSEMBLE_VERSION,
                           .n_rows = search.problem().n_rows(),
                           .n_columns = transform.scaler->n_columns(),
                           .transform = encode(transform.record()),
                           .settings = search.settings(),
                           .costs = search.problem().costs,
                           .splits = search.problem().splits,
                           .round = round,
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
  const DistinctRows rows(data.X, Labels(data, true, job), job);
  require(rows.X().n_rows == request.n_rows && data.X.n_columns == request.n_columns &&
              rows.labels().n_classes() == std::ssize(request.costs),
          "The request was made for other data. Give each worker the data that fit was given.");
  const Features features(rows.X(), Transform::read(decode(request.transform), request.n_columns),
                          job);
  Problem problem(rows.labels(), request.costs);
  problem.splits = request.splits;
  const Index count = request.end - request.first;
  const Index first = request.first + count * part / n_parts;
  const Index end = request.first + count * (part + 1) / n_parts;
  const std::vector<Winner> winners =
      Search(features, problem, request.settings, job).run(request.round, first, end, job);
  return write_bytes([&](Writer& out) { out(first, winners); });
}

}  // namespace rpensemble
