#include "ensemble/ensemble.hpp"

#include <algorithm>

#include "algebra/gram.hpp"
#include "ensemble/output_sum.hpp"
#include "ensemble/projection/design.hpp"

namespace rpensemble::detail {
namespace {

/// Floats of coefficients and parameters that an ensemble keeps ready.
constexpr Index kCacheSize = Index{1} << 24;

/// A tile's coordinates in a span, and its remainders.
struct EmbeddedRows {
  Buffer<float> values;
  Index stride = 0;
};

}  // namespace

Ensemble::Ensemble(EnsembleParts parts, SearchReport search)
    : parts_(std::move(parts)),
      search_(std::move(search)),
      base_(make_base(parts_.spec.base)),
      shape_(parts_.spec.shape(*base_)),
      classes_(parts_.class_counts, parts_.class_counts, parts_.costs) {}

Index Ensemble::n_batches() const { return ceil_div(std::ssize(parts_.members), lanes()); }

std::span<const Member> Ensemble::batch_members(Index number) const {
  const auto rest = std::span(parts_.members).subspan(number * lanes());
  return rest.first(std::min<Index>(lanes(), std::ssize(rest)));
}

ScoreKind Ensemble::kind() const {
  if (parts_.spec.output == Output::log_odds) return ScoreKind::log_odds;
  return parts_.spec.output == Output::probability ? ScoreKind::probabilities
                                                   : ScoreKind::vote_shares;
}

Reads Ensemble::reads() const {
  if (shape_.support == 0) return {.rows = true};
  std::vector<bool> used(space().n_features());
  for (const Member& member : parts_.members) {
    for (const Index feature : member.features) used[feature] = true;
  }
  return {.columns = numbers_where(space().n_features(), [&](Index f) { return used[f]; })};
}

Index Ensemble::n_coefficient_rows() const {
  return shape_.mixes ? leading_rows(shape_, space()) + remainder_rows(shape_, space()) : 0;
}

double Ensemble::nanoseconds() const {
  const Index products = (n_coefficient_rows() + shape_.support) * base_->n_inputs();
  const double of_member =
      static_cast<double>(products) / 100 + base_->nanoseconds(classes_.n_rows()) / 2;
  return static_cast<double>(parts_.members.size()) * of_member +
         static_cast<double>(space().span().basis.size()) / 100;
}

const std::vector<Ensemble::Batch>& Ensemble::batches(Job& job) const {
  return batches_.get_without_waiting([&] {
    const Index size = lanes() * (base_->n_parameters(classes_.n_rows()) +
                                  base_->n_inputs() * (n_coefficient_rows() + shape_.d));
    const Index n_cached = std::min(n_batches(), kCacheSize / size);
    std::vector<Batch> all(n_batches());
    std::vector<CoefficientDrawer> drawers(job.n_threads());
    const auto cost = static_cast<double>(n_cached * size);
    job.for_each(n_batches(), cost, [&](Index number, Index thread) {
      Batch& batch = all[number];
      batch.remainder_map =
          drawers[thread].remainder_map(shape_, space(), draws_of(batch_members(number)), job);
      if (number < n_cached) unpack(number, batch.remainder_map, batch, drawers[thread]);
    });
    return all;
  });
}

void Ensemble::unpack(Index number, const Buffer<float>& remainder_map, Batch& batch,
                      CoefficientDrawer& drawer) const {
  batch.members = MemberBatch(batch_members(number), *base_);
  if (!shape_.mixes) return;
  const Index n_inputs = base_->n_inputs();
  drawer.all(shape_, space(), batch.members.draws, remainder_map, batch.members.fitted.map,
             n_inputs, lane_room(batch.coefficients, n_coefficient_rows(), n_inputs));
}

const Ensemble::Batch& Ensemble::ready_batch(Index number, Scratch& scratch, Job& job) const {
  const Batch& batch = batches(job)[number];
  if (!batch.members.weights.empty()) return batch;
  job.checkpoint();
  unpack(number, batch.remainder_map, scratch.batch, scratch.drawer);
  return scratch.batch;
}

const float* Ensemble::project(const Tile& tile, const Batch& batch, Scratch& scratch) const {
  const Index n = tile.n_rows;
  const Index n_inputs = base_->n_inputs();
  float* inputs = lane_room(scratch.inputs, n, n_inputs);
  if (shape_.support == 0) {
    const Index width = n_inputs * lanes();
    kernels::Product<float> product = {
        tile.rows, tile.n_features, 1, batch.coefficients.data(), width,
        inputs,    width,           n, n_coefficient_rows(),      width};
    if (space().span().rank > 0) {
      const auto embed = [&] {
        EmbeddedRows embedded;
        embedded.stride = space().embed(tile.rows, n, embedded.values);
        return embedded;
      };
      const auto& embedded =
          tile.cache.get<EmbeddedRows>(embed, reinterpret_cast<std::uintptr_t>(&space()));
      product.a = embedded.values.data();
      product.a_row_stride = embedded.stride;
    }
    multiply(product);
    return inputs;
  }
  float* gathered = lane_room(scratch.gathered, n, shape_.support);
  gather_features([&](Index f) { return tile.column(f); }, batch.members.draws, shape_.support, n,
                  nullptr, scratch.pointers, gathered);
  const Buffer<float>& map = shape_.mixes ? batch.coefficients : batch.members.fitted.map;
  if (map.empty()) return gathered;
  kernels::active().mix(gathered, n, shape_.support, map.data(), n_inputs, inputs);
  return inputs;
}

void Ensemble::score(const Tile& tile, const ScoreTable& out, Job& job) const {
  Scratch scratch;
  BaseScratch base_scratch = {&job};
  OutputSum sum;
  sum.reset(tile.n_rows, std::ssize(parts_.class_counts));
  double total_weight = 0;
  for (Index number = 0; number < n_batches(); ++number) {
    if (tile.n_rows > 16) job.checkpoint();
    const Batch& batch = ready_batch(number, scratch, job);
    total_weight += sum_lanes(batch.members.weights.data(), lanes());
    sum.add(*base_, parts_.spec.output, batch.members.fitted, fitted_rows(),
            batch.members.weights.data(), project(tile, batch, scratch), base_scratch);
  }
  sum.write_means(total_weight, out.stride, out.values);
}

}  // namespace rpensemble::detail
