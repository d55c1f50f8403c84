#include "ensemble/refit.hpp"

#include <algorithm>
#include <cmath>

#include "ensemble/member_batch.hpp"
#include "ensemble/output_sum.hpp"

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
using Batch = std::vector<Index>;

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
        whole_({numbers_below(problem_.n_rows()), {}}, problem_.study, problem_.costs,
               Priors::of_split),
        members_(winners.size()) {
    if (!problem_.cross_fitted()) layouts_.push_back(search.rows(0).layout());
    for (Index i = 0; problem_.cross_fitted() && i < problem_.n_splits(); ++i) {
      layouts_.emplace_back(problem_.splits[i], problem_.study, problem_.costs,
                            Priors::of_all_rows);
    }
  }

  std::vector<Member> run(HeldOut& held_out, Job& job) && {
    const Index n_splits = problem_.n_splits();
    std::vector<Batch> batches;
    for (Index split = 0; split < n_splits; ++split) {
      for (Index block = split; block < std::ssize(winners_); block += n_splits) {
        if (block / n_splits % lanes() == 0) batches.emplace_back();
        batches.back().push_back(block);
      }
    }
    const Index n = problem_.n_rows();
    std::vector<Scratch> scratches(job.n_threads());
    const Index wave = std::max(job.n_threads(), (Index{1} << 22) / (n * problem_.n_outputs()));
    const auto refit_one = [&](Index i, Index thread) {
      scratches[thread].base.job = &job;
      job.advance(std::ssize(batches[i]));
      return refit_batch(batches[i], scratches[thread]);
    };
    job.for_each_in_order(
        std::ssize(batches), wave, search_.sharing(4 * std::ssize(winners_), n), refit_one,
        [&](Index i, const RowMatrix& sums) { add_scores(batches[i], sums, held_out); });
    return std::move(members_);
  }

 private:
  Index split_of(const Batch& batch) const { return batch[0] % problem_.n_splits(); }
  SortedRows training_rows(const Layout& layout) const {
    return layout.on_training_rows(search_.settings().error == ErrorEstimate::leave_one_out);
  }

  /// Returns the weighted sum of their scores.
  RowMatrix refit_batch(const Batch& batch, Scratch& scratch) {
    redraw(batch, scratch);
    const Layout& layout = layouts_[split_of(batch)];
    float* z = search_.design().project(search_.shape(), scratch.draws, layout, problem_.n_rows(),
                                        scratch.design);
    RowMatrix sums =
        problem_.cross_fitted() ? score_held_out(z, layout, scratch) : vote_as_scored(z, scratch);
    reorder(z, search_.shape().d * lanes(), layout);
    fit_members(batch, z, scratch);
    return sums;
  }

  void redraw(const Batch& batch, Scratch& scratch) const {
    const Index count = scratch.fitted.n_lanes = std::ssize(batch);
    for (Index lane = 0; lane < lanes(); ++lane) {
      const Index block = batch[std::min(lane, count - 1)];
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
      members_[batch[lane]] = {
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

  RowMatrix score_held_out(const float* z, const Layout& layout, Scratch& scratch) const {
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
    RowMatrix sums(n, rows.n_classes);
    scratch.sum.write_means(1, sums.cols(), sums.data());
    return sums;
  }

  RowMatrix vote_as_scored(const float* z, Scratch& scratch) const {
    const SortedRows rows = search_.rows(0).sorted_rows();
    const Index n = n_tested(rows);
    const Index n_lanes = lanes();
    float* decisions = lane_room(scratch.inputs, n, 1);
    base_.score({z, scratch.fitted.n_lanes}, rows, decisions, scratch.base);
    RowMatrix totals = RowMatrix::Zero(n, rows.n_classes);
    for (Index i = 0; i < n; ++i, decisions += n_lanes) {
      for (Index lane = 0; lane < scratch.fitted.n_lanes; ++lane) {
        totals(i, static_cast<Index>(decisions[lane])) += scratch.weights[lane];
      }
    }
    return totals;
  }

  void add_scores(const Batch& batch, const RowMatrix& sums, HeldOut& held_out) const {
    const Layout& layout = layouts_[split_of(batch)];
    double weight = 0;
    for (const Index block : batch) weight += weights_[block];
    held_out.add(
        std::span(layout.order()).subspan(layout.n_test() > 0 ? layout.n_train() : 0, sums.rows()),
        sums, weight);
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
  EnsembleParts parts = {search.settings().member, search.design().space(),
                         problem.study.levels().sizes, problem.costs, kProbes};
  parts.members = std::move(members);
  return {std::make_shared<Ensemble>(std::move(parts),
                                     SearchReport{std::move(record), std::move(errors)}),
          std::move(held_out)};
}

}  // namespace rpensemble::detail
