#include "ensemble/refit.hpp"

#include <algorithm>
#include <cmath>

#include "ensemble/output_sum.hpp"
#include "ensemble/sensitivity.hpp"

namespace rpensemble::detail {
namespace {

std::vector<double> winner_errors(const Search& search, const std::vector<Winner>& winners) {
  std::vector<double> errors(winners.size());
  for (Index block = 0; block < std::ssize(winners); ++block) {
    errors[block] =
        search.rows(block % search.problem().n_splits()).error_rate(winners[block].loss);
  }
  return errors;
}

/// An error one binomial standard error above the best costs a factor of e.
std::vector<float> block_weights(const Search& search, const std::vector<double>& errors) {
  std::vector<float> weights(errors.size(), 1);
  if (search.settings().block_weights == BlockWeights::uniform) return weights;
  const double least = std::ranges::min(errors);
  const double rate = 2 * std::sqrt(static_cast<double>(n_tested(search.rows(0).sorted_rows())));
  for (Index block = 0; block < std::ssize(errors); ++block) {
    weights[block] = static_cast<float>(std::exp(-std::min(rate * (errors[block] - least), 50.0)));
  }
  return weights;
}

/// Winners of one split that are refitted together.
struct Batch {
  std::vector<Index> blocks;
  /// [row that they score][even or odd lanes][class]
  std::vector<double> totals;
};

struct Scratch : SearchScratch {
  FittedBatch fitted;
  alignas(64) std::array<float, kernels::kMaxLanes> weights = {};
  OutputSum sum;
  Buffer<float> held_out;
  Buffer<float> inputs;
};

class Refitter {
 public:
  Refitter(const Search& search, const Round& round, const std::vector<Winner>& winners,
           std::vector<float> weights)
      : search_(search),
        problem_(search.problem()),
        base_(search.base()),
        round_(round),
        winners_(winners),
        weights_(std::move(weights)),
        whole_({numbers_below(problem_.n_rows()), {}}, problem_.labels, problem_.costs,
               Priors::own),
        members_(winners.size()) {
    if (!problem_.cross_fitted()) layouts_.push_back(search.rows(0).layout());
    for (Index i = 0; problem_.cross_fitted() && i < problem_.n_splits(); ++i) {
      layouts_.emplace_back(problem_.splits[i], problem_.labels, problem_.costs,
                            Priors::of_all_rows);
    }
  }

  std::vector<Member> run(HeldOut& held_out, Job& job) && {
    const Index n_splits = problem_.n_splits();
    std::vector<Batch> batches;
    for (Index split = 0; split < n_splits; ++split) {
      for (Index block = split; block < std::ssize(winners_); block += n_splits) {
        if (block / n_splits % lanes() == 0) batches.emplace_back();
        batches.back().blocks.push_back(block);
      }
    }
    // Batches are added in order, a wave at a time, which bounds memory and fixes the rounding.
    const Index n = problem_.n_rows();
    std::vector<Scratch> scratches(job.n_threads());
    const Index wave = std::max(job.n_threads(), (Index{1} << 22) / (n * problem_.n_classes()));
    for (Index first = 0; first < std::ssize(batches); first += wave) {
      const Index count = std::min(wave, std::ssize(batches) - first);
      job.for_each(count, static_cast<double>(4 * count * lanes()) * search_.nanoseconds(n),
                   [&](Index i, Index thread) {
                     scratches[thread].base.job = &job;
                     refit_batch(batches[first + i], scratches[thread]);
                     job.advance(std::ssize(batches[first + i].blocks));
                   });
      for (Index i = first; i < first + count; ++i) add_scores(std::move(batches[i]), held_out);
    }
    return std::move(members_);
  }

 private:
  [[nodiscard]] Index split_of(const Batch& batch) const {
    return batch.blocks[0] % problem_.n_splits();
  }
  [[nodiscard]] SortedRows training_rows(const Layout& layout) const {
    return layout.on_training_rows(search_.settings().error == ErrorEstimate::leave_one_out);
  }

  void refit_batch(Batch& batch, Scratch& scratch) {
    redraw(batch, scratch);
    const Layout& layout = layouts_[split_of(batch)];
    float* z = search_.design().project(search_.shape(), scratch.draws, layout, problem_.n_rows(),
                                        scratch.design);
    batch.totals =
        problem_.cross_fitted() ? score_held_out(z, layout, scratch) : vote_as_scored(z, scratch);
    reorder(z, search_.shape().d * lanes(), layout);
    fit_members(batch, z, scratch);
  }

  void redraw(const Batch& batch, Scratch& scratch) const {
    const Index count = scratch.fitted.n_lanes = std::ssize(batch.blocks);
    for (Index lane = 0; lane < lanes(); ++lane) {
      const Index block = batch.blocks[std::min(lane, count - 1)];
      search_.draw(round_, block, winners_[block].candidate, lane, scratch.draws);
      scratch.fitted.settings[lane] = winners_[block].setting;
      scratch.weights[lane] = lane < count ? weights_[block] : 0;
    }
  }

  /// `z` is in the layout of all rows.
  void fit_members(const Batch& batch, const float* z, Scratch& scratch) {
    FittedBatch& fitted = scratch.fitted;
    const SortedRows rows = training_rows(whole_);
    base_.fit(z, rows, fitted, scratch.base);
    const Buffer<float> sensitivities = measure_sensitivities(base_, fitted, rows, z, scratch.base);
    const Index support = search_.shape().support;
    for (Index lane = 0; lane < fitted.n_lanes; ++lane) {
      const auto features = scratch.draws.features.begin() + lane * support;
      members_[batch.blocks[lane]] = {
          .key = scratch.draws.keys[lane],
          .features = {features, features + support},
          .weight = scratch.weights[lane],
          .setting = fitted.settings[lane],
          .map = read_lane<float>(fitted.map.data(), std::ssize(fitted.map) / lanes(), lane),
          .parameters = read_lane<float>(fitted.parameters.data(),
                                         base_.n_parameters(problem_.n_rows()), lane),
          .custom = fitted.custom.empty() ? nullptr : fitted.custom[lane],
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

  std::vector<double> score_held_out(const float* z, const Layout& layout, Scratch& scratch) const {
    const SortedRows rows = training_rows(layout);
    base_.fit(z, rows, scratch.fitted, scratch.base);
    const Index n = layout.n_test();
    const Index d = search_.shape().d;
    const float* held_out = z + layout.n_train() * d * lanes();
    if (const auto stretch = static_cast<float>(search_.settings().held_out_stretch);
        stretch != 1) {
      float* longer = lane_room(scratch.held_out, n, d);
      std::transform(held_out, held_out + n * d * lanes(), longer,
                     [=](float x) { return x * stretch; });
      held_out = longer;
    }
    scratch.sum.reset(n, rows.n_classes);
    scratch.sum.add(base_, search_.settings().member.output, scratch.fitted, rows,
                    scratch.weights.data(),
                    map_inputs(base_, scratch.fitted, held_out, n, scratch.inputs), scratch.base);
    return scratch.sum.totals_by_half();
  }

  std::vector<double> vote_as_scored(const float* z, Scratch& scratch) const {
    const SortedRows rows = search_.rows(0).sorted_rows();
    const Index n = n_tested(rows);
    const Index n_lanes = lanes();
    float* decisions = lane_room(scratch.inputs, n, 1);
    base_.score({z, scratch.fitted.n_lanes}, rows, decisions, scratch.base);
    std::vector<double> totals(2 * n * rows.n_classes);
    for (Index i = 0; i < n; ++i, decisions += n_lanes) {
      for (Index lane = 0; lane < scratch.fitted.n_lanes; ++lane) {
        totals[(2 * i + lane % 2) * rows.n_classes + static_cast<Index>(decisions[lane])] +=
            scratch.weights[lane];
      }
    }
    return totals;
  }

  void add_scores(Batch batch, HeldOut& held_out) const {
    const Index n_classes = problem_.n_classes();
    const Layout& layout = layouts_[split_of(batch)];
    const std::int32_t* rows = layout.order().data() + (layout.n_test() > 0 ? layout.n_train() : 0);
    std::array<double, 2> weights = {};
    for (Index lane = 0; lane < std::ssize(batch.blocks); ++lane)
      weights[lane % 2] += weights_[batch.blocks[lane]];
    for (Index i = 0; i < std::ssize(batch.totals) / n_classes; ++i) {
      held_out.add(split_of(batch), static_cast<int>(i % 2), rows[i / 2],
                   &batch.totals[i * n_classes], weights[i % 2]);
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

LearnerFit refit(const Search& search, const Round& round, SearchRecord record, Job& job) {
  const Problem& problem = search.problem();
  std::vector<double> errors = winner_errors(search, record.back());
  HeldOut held_out(problem);
  std::vector<Member> members =
      Refitter(search, round, record.back(), block_weights(search, errors)).run(held_out, job);
  // Every split has a block, even where fewer were asked for.
  members.resize(std::min<Index>(std::ssize(members), search.settings().n_blocks));
  errors.resize(members.size());
  EnsembleParts parts = {search.settings().member,
                         search.design().space(),
                         problem.labels.counts,
                         problem.costs,
                         kProbes,
                         std::move(members)};
  return {std::make_shared<Ensemble>(std::move(parts),
                                     SearchReport{std::move(record), std::move(errors)}),
          std::move(held_out)};
}

}  // namespace rpensemble::detail
