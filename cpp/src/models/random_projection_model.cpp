// A fitted RandomProjectionClassifier.
#include "models/random_projection_model.hpp"

#include <algorithm>

#include "ensemble/inspection.hpp"

namespace rpensemble {
namespace detail {

extern const ModelKind kRandomProjection = {RandomProjectionModel::kKind,
                                            make_empty<RandomProjectionModel>};

std::string_view RandomProjectionModel::foreign_code() const {
  return ensemble().recipe.base.name == "custom" ? "a base classifier of your own" : "";
}

void RandomProjectionModel::predict_proba(const MatrixView& X, double* proba, Job& job) const {
  const auto finish = [&](Index first, Index n, const double* shares) {
    for (Index i = 0; i < n; ++i)
      rule.apply(shares + i * n_classes, proba + (first + i) * n_classes);
  };
  predictor(job)->vote(X, std::ssize(ensemble().members), finish, job);
}

void RandomProjectionModel::write(Writer& archive) const {
  write_committee(archive);
  archive(rule, trials, chosen, seed, record, search_checksum);
}

void RandomProjectionModel::read(Reader& archive) {
  read_committee(archive);
  archive(rule, trials, chosen, seed, record, search_checksum);
  rule.validate(n_classes);
  require_stored(committee.ensembles.size() == 1 &&
                     !committee.frames[ensemble().frame].folds_remainder && 0 <= chosen &&
                     chosen < std::ssize(trials) &&
                     trials[chosen].block_errors.size() == ensemble().members.size() &&
                     trials[chosen].n_components == ensemble().recipe.base.d,
                 "list of trials");
}

namespace {

const RandomProjectionModel& state(const Model& model) {
  return static_cast<const RandomProjectionModel&>(model);
}

}  // namespace
}  // namespace detail

using detail::require;
using detail::state;

RandomProjectionClassifier::RandomProjectionClassifier(const Classifier& model)
    : ProjectionEnsemble(model, detail::RandomProjectionModel::kKind) {}

std::vector<double> RandomProjectionClassifier::vote_fractions(const MatrixView& X,
                                                               std::optional<Index> n_blocks,
                                                               const Execution& execution) const {
  const Index all = std::ssize(chosen().block_errors);
  detail::require_range("n_blocks", n_blocks.value_or(all), 1, all);
  detail::Job job(execution);
  model().check_rows(X, job);
  std::vector<double> shares(X.n_rows * n_classes());
  const auto finish = [&](Index first, Index n, const double* ballots) {
    std::copy_n(ballots, n * n_classes(), &shares[first * n_classes()]);
  };
  state(model()).predictor(job)->vote(X, n_blocks.value_or(all), finish, job);
  return shares;
}

std::vector<double> RandomProjectionClassifier::proba_from_votes(
    const std::vector<double>& shares) const {
  require(std::ssize(shares) % n_classes() == 0, "There are ", shares.size(), " shares for ",
          n_classes(), " classes. Pass a share for each class of each row.");
  std::vector<double> proba(shares.size());
  for (Index at = 0; at < std::ssize(shares); at += n_classes()) {
    state(model()).rule.apply(&shares[at], &proba[at]);
  }
  return proba;
}

const std::vector<Trial>& RandomProjectionClassifier::trials() const {
  return state(model()).trials;
}

const Trial& RandomProjectionClassifier::chosen() const { return trials()[state(model()).chosen]; }

std::vector<double> RandomProjectionClassifier::threshold() const {
  return state(model()).rule.threshold();
}

const std::vector<double>& RandomProjectionClassifier::center() const {
  return state(model()).committee.frames[0].scaler.center;
}

const std::vector<double>& RandomProjectionClassifier::scale() const {
  return state(model()).committee.frames[0].scaler.scale;
}

std::vector<double> RandomProjectionClassifier::projections(
    const std::vector<Index>& blocks) const {
  const auto& own = state(model());
  for (const Index block : blocks) {
    detail::require_range("A block's number", block, 0, std::ssize(own.ensemble().members) - 1);
  }
  return detail::projection_matrices(own.ensemble(), own.committee.frames[own.ensemble().frame],
                                     blocks);
}

std::vector<int> RandomProjectionClassifier::classify_projected(Index block, const MatrixView& Z,
                                                                const Execution& execution) const {
  const auto& own = state(model());
  const Index d = chosen().n_components;
  detail::require_range("A block's number", block, 0, std::ssize(own.ensemble().members) - 1);
  require(!Z.is_sparse() && Z.n_columns == d, "Z has ", Z.n_columns,
          " columns. Pass dense rows of ", d, ".");
  detail::Job job(execution);
  detail::check_matrix(Z, "Z", false, {}, job);
  return detail::classify_projected(own.committee, own.ensemble(), block, Z, job);
}

std::vector<std::shared_ptr<FittedBase>> RandomProjectionClassifier::custom_members() const {
  std::vector<std::shared_ptr<FittedBase>> result;
  for (const detail::Member& member : state(model()).ensemble().members) {
    if (member.custom) result.push_back(member.custom);
  }
  return result;
}

RandomProjectionClassifier RandomProjectionClassifier::with_custom_members(
    const std::vector<std::shared_ptr<FittedBase>>& members) const {
  auto copy = std::make_shared<detail::RandomProjectionModel>(state(model()));
  auto& own = copy->committee.ensembles[0].members;
  const std::size_t needed = copy->foreign_code().empty() ? 0 : own.size();
  require(members.size() == needed, "The model has ", needed, " custom members, but ",
          members.size(), " were given. Pass what custom_members returned.");
  for (std::size_t i = 0; i < needed; ++i) own[i].custom = members[i];
  return RandomProjectionClassifier(Classifier(copy));
}

}  // namespace rpensemble
