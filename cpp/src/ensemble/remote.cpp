#include "ensemble/remote.hpp"

#include <algorithm>

#include "format/archive.hpp"
#include "format/encoding.hpp"

namespace rpensemble::detail {

/// Without an earlier search.
template <class Archive>
void serialize(Archive& archive, EnsembleSettings& settings) {
  // Binding every field by name makes a new one an error here, and not a default on the worker.
  auto& [member, error, validation_fraction, n_blocks, block_size, n_rounds, screening,
         screening_power, selection_rows, left_out_sets, block_weights, stretch, key, searched] =
      settings;
  auto& [base, projection, n_active, output] = member;
  auto& [name, d, n_classes, ks, shrinkage, least_degrees, squared_error, custom] = base;
  archive(name, d, n_classes, ks, shrinkage, least_degrees, squared_error, projection, n_active,
          output, error, validation_fraction, n_blocks, block_size, n_rounds, screening,
          screening_power, selection_rows, left_out_sets, block_weights, stretch, key);
}

template <class Archive>
void serialize(Archive& archive, Winner& winner) {
  archive(winner.candidate, winner.setting, winner.loss);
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

/// What a worker keeps between the searches of one fit.
struct Setup {
  Setup(const DistinctRows& rows, std::string_view bytes) : problem(rows.study) {
    std::string transform;
    read_bytes(bytes, [&](Reader& in) { in(problem, transform); });
    Job job({.n_threads = 1});
    features.emplace(rows.X, Transform::read(decode(transform), rows.X.n_columns), job);
  }

  Problem problem;
  std::optional<Features> features;
};

/// Every worker would find the span of the rows for itself, which may be most of the work.
bool workers_pay(const Search& search, Index n_blocks) {
  const auto n = static_cast<double>(search.problem().n_rows());
  const FeatureSpace& space = *search.design().space();
  const double spanning = n * static_cast<double>(space.span().rank * space.n_features()) / 40;
  const double searching = static_cast<double>(n_blocks * search.block_size()) *
                           search.nanoseconds(search.rows(0).n_rows());
  return spanning < std::max(searching / 10, 1e8);
}

}  // namespace

Request Request::read(std::string_view bytes, const DistinctRows& rows) {
  Request request;
  read_bytes(bytes, [&](Reader& in) {
    const auto version = next<std::string>(in);
    require(version == RPENSEMBLE_VERSION, "The fit runs rpensemble ", version,
            ", but this worker runs " RPENSEMBLE_VERSION ". Install one release everywhere.");
    in(request.kind, request.n_rows, request.n_columns, request.n_outputs, request.setup,
       request.task);
  });
  require(rows.X.n_rows == request.n_rows && rows.X.n_columns == request.n_columns &&
              rows.study.outcome().n_outputs() == request.n_outputs,
          "The request was made for other data. Give each worker the data that fit was given.");
  return request;
}

std::vector<std::string> Request::send(Job& job) const {
  return job.execution().remote_search(write_bytes([&](Writer& out) {
    out(std::string(RPENSEMBLE_VERSION), kind, n_rows, n_columns, n_outputs, setup, task);
  }));
}

void require_all_answered(Index n_answered, Index n_asked, std::string_view what) {
  require(n_answered == n_asked, "remote_search answered for ", n_answered, " of ", n_asked, " ",
          what, ". Return the answer of every part.");
}

std::vector<Winner> search_anywhere(const Search& search, const Round& round, Index first,
                                    Index end, Job& job) {
  if (!job.execution().remote_search ||
      (search.base().thread_safe() && !workers_pay(search, end - first)))
    return find_winners(search, round, first, end, job);
  require(search.base().thread_safe(), "A custom base cannot be sent to workers. Use 'lda', 'qda' ",
          "or 'knn', or fit locally.");
  const Problem& problem = search.problem();
  const Transform& transform = *search.features().transform();
  const Request request = {
      .n_rows = problem.n_rows(),
      .n_columns = transform.scaler->n_columns(),
      .n_outputs = problem.n_outputs(),
      .setup = write_bytes([&](Writer& out) { out(problem, encode(transform.record())); }),
      .task = write_bytes([&](Writer& out) {
        out(search.settings(), round.number, round.distributions, first, end);
      })};
  std::vector<std::pair<Index, std::vector<Winner>>> parts;
  for (const std::string& answer : request.send(job)) {
    auto& part = parts.emplace_back();
    read_bytes(answer, [&](Reader& in) { in(part.first, part.second); });
    if (part.second.empty()) parts.pop_back();
  }
  std::ranges::sort(parts, {}, [](const auto& part) { return part.first; });
  std::vector<Winner> winners;
  for (const auto& [begin, found] : parts) {
    if (begin == first + std::ssize(winners)) append(winners, found);
  }
  require_all_answered(std::ssize(winners), end - first, "blocks");
  job.advance((end - first) * search.block_size());
  return winners;
}

std::string answer_blocks(const WorkerState& state, const Request& request, Share share, Job& job) {
  EnsembleSettings settings;
  Round round;
  Index begin = 0;
  Index end = 0;
  read_bytes(request.task,
             [&](Reader& in) { in(settings, round.number, round.distributions, begin, end); });
  const auto start_of = [&](Index part) { return begin + (end - begin) * part / share.n_parts; };
  const Setup& setup = state.prepared<Setup>(request);
  const std::vector<Winner> winners =
      find_winners(Search(setup.features.value(), setup.problem, settings, job), round,
                   start_of(share.part), start_of(share.part + 1), job);
  return write_bytes([&](Writer& out) { out(start_of(share.part), winners); });
}

}  // namespace rpensemble::detail
