#include "ensemble/refit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ensemble/sensitivity.hpp"
#include "kernels/lane_buffer.hpp"

namespace rpensemble::detail {
namespace {

/// An error one binomial standard error above the best costs a factor of e.
std::vector<float> block_weights(const Search& search, const std::vector<Winner>& winners) {
  std::vector<float> weights(winners.size(), 1);
  if (search.family().block_weights == BlockWeights::uniform) return weights;
  const std::vector<double> errors = winner_errors(search, winners);
  const double least = std::ranges::min(errors);
  const double rate = 2 * std::sqrt(static_cast<double>(n_tested(search.rows(0).sample())));
  for (Index block = 0; block < std::ssize(errors); ++block) {
    weights[block] = static_cast<float>(std::exp(-std::min(rate * (errors[block] - least), 50.0)));
  }
  return weights;
}

/// Winners of one split that are refitted together, and their ballots on its voted rows.
struct Batch {
  std::vector<Index> blocks;
  std::vector<double> totals;
};

struct Scratch : SearchScratch {
  Heads heads;
  BallotBox box;
  Buffer<float> inputs;
};

class Refitter {
 public:
  Refitter(const Search& search, const Round& round, const std::vector<Winner>& winners)
      : search_(search),
        problem_(search.problem()),
        base_(search.base()),
        round_(round),
        winners_(winners),
        weights_(block_weights(search, winners)),
        whole_({all_rows(problem_.labels.n_rows()), {}}, problem_.labels, problem_.costs),
        members_(winners.size()) {
    if (!problem_.cross_fitted()) layouts_.push_back(search.rows(0).layout());
    for (Index i = 0; problem_.cross_fitted() && i < problem_.n_splits(); ++i) {
      layouts_.emplace_back(problem_.splits[i], problem_.labels, problem_.costs);
    }
  }

  FittedFamily run(Job& job) && {
    const Index n_splits = problem_.n_splits();
    std::vector<Batch> batches;
    for (Index split = 0; split < n_splits; ++split) {
      for (Index block = split; block < std::ssize(winners_); block += n_splits) {
        if (block / n_splits % lanes() == 0) batches.emplace_back();
        batches.back().blocks.push_back(block);
      }
    }
    // Batches are counted in order, a wave at a time, which bounds memory and fixes the rounding.
    const Index n = problem_.labels.n_rows();
    TrainingVotes votes = {std::vector<double>(n * problem_.labels.n_classes()),
                           std::vector<double>(n)};
    std::vector<Scratch> scratches(job.n_threads());
    const Index wave = std::max(job.n_threads(), (Index{1} << 22) / std::ssize(votes.shares));
    for (Index first = 0; first < std::ssize(batches); first += wave) {
      const Index count = std::min(wave, std::ssize(batches) - first);
      job.for_each(count, static_cast<double>(4 * count * lanes()) * search_.nanoseconds(n),
                   [&](Index i, Index thread) {
                     scratches[thread].base.job = &job;
                     refit_batch(batches[first + i], scratches[thread]);
                     job.advance(std::ssize(batches[first + i].blocks));
                   });
      for (Index i = first; i < first + count; ++i) add_votes(std::move(batches[i]), votes);
    }
    const Index n_classes = problem_.labels.n_classes();
    for (Index i = 0; i < std::ssize(votes.shares); ++i) {
      if (votes.covers(i / n_classes)) votes.shares[i] /= votes.weights[i / n_classes];
    }
    members_.resize(std::min(std::ssize(members_), search_.family().n_blocks));
    return {{search_.family().recipe, 0, std::move(members_)}, std::move(votes)};
  }

 private:
  [[nodiscard]] const Layout& layout_of(const Batch& batch) const {
    return layouts_[batch.blocks[0] % problem_.n_splits()];
  }
  [[nodiscard]] bool leaves_one_out() const {
    return search_.family().error == ErrorEstimate::leave_one_out;
  }

  void refit_batch(Batch& batch, Scratch& scratch) {
    const Index n = problem_.labels.n_rows();
    const Index n_lanes = lanes();
    const Shape& shape = search_.shape();
    Heads& heads = scratch.heads;
    heads.n_lanes = std::ssize(batch.blocks);
    alignas(64) std::array<float, kernels::kMaxLanes> weights = {};
    for (Index lane = 0; lane < n_lanes; ++lane) {
      const Index block = batch.blocks[std::min(lane, heads.n_lanes - 1)];
      search_.draw(round_, block, winners_[block].candidate, lane, scratch.draws);
      heads.settings[lane] = winners_[block].setting;
      weights[lane] = lane < heads.n_lanes ? weights_[block] : 0;
    }
    const Layout& layout = layout_of(batch);
    float* z = search_.design().project(shape, scratch.draws, layout, n, scratch.design);
    batch.totals = problem_.cross_fitted() ? vote_held_out(z, layout, weights.data(), scratch)
                                           : vote_as_scored(z, weights.data(), scratch);

    reorder(z, shape.d * n_lanes, layout);
    Sample sample = whole_.on_training_rows(leaves_one_out());
    // Held-out votes say nothing of a member that stops borrowing when it gets a few more rows.
    if (problem_.cross_fitted()) sample.model_starts = layout.on_training_rows(false).fit_starts;
    base_.fit(z, sample, heads, scratch.base);
    const Buffer<float> sensitivities =
        measure_sensitivities(base_, heads, sample, z, scratch.base);
    for (Index lane = 0; lane < heads.n_lanes; ++lane) {
      const auto features = scratch.draws.features.begin() + lane * shape.support;
      members_[batch.blocks[lane]] = {
          .key = scratch.draws.keys[lane],
          .features = {features, features + shape.support},
          .weight = weights[lane],
          .setting = heads.settings[lane],
          .map = read_lane<float>(heads.map.data(), std::ssize(heads.map) / n_lanes, lane),
          .parameters = read_lane<float>(heads.parameters.data(), base_.n_parameters(n), lane),
          .custom = heads.custom.empty() ? nullptr : heads.custom[lane],
          .sensitivities =
              read_lane<float>(sensitivities.data(), base_.n_inputs() * kProbes, lane)};
    }
  }

  /// From a split's layout to that of all rows, in place: Z can be the largest thing in memory.
  void reorder(float* z, Index width, const Layout& layout) const {
    std::vector<bool> placed(whole_.order().size());
    std::vector<float> first_row(width);
    for (Index start = 0; start < std::ssize(placed); ++start) {
      if (placed[start]) continue;
      std::copy_n(z + start * width, width, first_row.data());
      for (Index at = start; !placed[at];) {
        const Index source = layout.positions()[whole_.order()[at]];
        std::copy_n(source == start ? first_row.data() : z + source * width, width, z + at * width);
        placed[at] = true;
        at = source;
      }
    }
  }

  std::vector<double> vote_held_out(const float* z, const Layout& layout, const float* weights,
                                    Scratch& scratch) const {
    const Sample sample = layout.on_training_rows(leaves_one_out());
    base_.fit(z, sample, scratch.heads, scratch.base);
    const float* held_out = z + layout.n_train() * search_.shape().d * lanes();
    scratch.box.open(layout.n_test(), sample.n_classes);
    scratch.box.cast(base_, search_.family().recipe.ballot, scratch.heads, sample, weights,
                     map_inputs(base_, scratch.heads, held_out, layout.n_test(), scratch.inputs),
                     scratch.base);
    std::vector<double> totals(layout.n_test() * sample.n_classes);
    scratch.box.count(1, sample.n_classes, totals.data());
    return totals;
  }

  std::vector<double> vote_as_scored(const float* z, const float* weights, Scratch& scratch) const {
    const Sample sample = search_.rows(0).sample();
    const Index n = n_tested(sample);
    float* decisions = lane_room(scratch.inputs, n, 1);
    base_.score({z, scratch.heads.n_lanes}, sample, decisions, scratch.base);
    std::vector<double> totals(n * sample.n_classes);
    for (Index i = 0; i < n; ++i, decisions += lanes()) {
      for (Index lane = 0; lane < scratch.heads.n_lanes; ++lane) {
        totals[i * sample.n_classes + static_cast<Index>(decisions[lane])] += weights[lane];
      }
    }
    return totals;
  }

  void add_votes(Batch batch, TrainingVotes& votes) const {
    const Index n_classes = problem_.labels.n_classes();
    const Layout& layout = layout_of(batch);
    const std::int32_t* rows = layout.order().data() + (layout.n_test() > 0 ? layout.n_train() : 0);
    double weight = 0;
    for (const Index block : batch.blocks) weight += weights_[block];
    for (Index i = 0; i < std::ssize(batch.totals) / n_classes; ++i) {
      votes.weights[rows[i]] += weight;
      for (Index k = 0; k < n_classes; ++k) {
        votes.shares[rows[i] * n_classes + k] += batch.totals[i * n_classes + k];
      }
    }
  }

  const Search& search_;
  const Problem& problem_;
  const Base& base_;
  const Round& round_;
  const std::vector<Winner>& winners_;
  std::vector<float> weights_;
  Layout whole_;
  std::vector<Layout> layouts_;
  std::vector<Member> members_;
};

}  // namespace

std::vector<double> winner_errors(const Search& search, const std::vector<Winner>& winners) {
  std::vector<double> errors(winners.size());
  for (Index block = 0; block < std::ssize(winners); ++block) {
    errors[block] =
        search.rows(block % search.problem().n_splits()).error_rate(winners[block].loss);
  }
  return errors;
}

FittedFamily refit(const Search& search, const Round& round, const std::vector<Winner>& winners,
                   Job& job) {
  return Refitter(search, round, winners).run(job);
}

}  // namespace rpensemble::detail
