// A fitted RandomProjectionClassifier.
#include "models/random_projection_model.hpp"

#include <algorithm>

#include "ensemble/inspection.hpp"
#include "models/threshold.hpp"

namespace rpensemble {
namespace detail {

namespace {

Record trial_record(const Trial& trial, const SearchRecord& search) {
  std::vector<Record> rounds;
  for (const std::vector<Winner>& winners : search) {
    Record& round = rounds.emplace_back("winners");
    round.set("candidates", collect(winners, &Winner::candidate));
    round.set("settings", collect(winners, &Winner::setting));
    round.set("losses", collect(winners, &Winner::loss));
  }
  Record record("trial");
  record.set("base_index", trial.base_index).set("base", trial.base);
  record.set("n_components", trial.n_components).set("block_errors", trial.block_errors);
  record.set("cv_error", trial.cv_error).set("winners", std::move(rounds));
  return record;
}

void read_trial(const Record& record, Trial& trial, SearchRecord& search) {
  trial = {record.value<Index>("base_index"), record.value<std::string>("base"),
           record.value<Index>("n_components"), record.list<double>("block_errors")};
  if (!record.has("winners")) return;
  trial.cv_error = record.value<double>("cv_error");
  for (const auto& round : record.children("winners")) {
    const auto candidates = round->list<std::int32_t>("candidates");
    const auto settings = round->list<std::int32_t>("settings", std::ssize(candidates));
    const auto losses = round->list<float>("losses", std::ssize(candidates));
    auto& winners = search.emplace_back();
    for (std::size_t i = 0; i < candidates.size(); ++i)
      winners.push_back({candidates[i], settings[i], losses[i]});
  }
}

}  // namespace

std::string_view RandomProjectionModel::foreign_code() const {
  return ensemble().base().spec().name == "custom" ? "a base classifier of your own" : "";
}

Record RandomProjectionModel::record() const {
  std::vector<Record> records;
  records.reserve(trials.size());
  for (std::size_t i = 0; i < trials.size(); ++i)
    records.push_back(trial_record(trials[i], searches[i]));
  Record record("random_projection");
  record.set("stack", stack.record()).set("trials", std::move(records)).set("chosen", chosen);
  record.set("seed", seed).set("center", center).set("scale", scale);
  if (search_checksum) record.set("search_checksum", *search_checksum);
  return record;
}

SharedModel read_random_projection(const Description& description, const Record& record) {
  auto model = std::make_shared<RandomProjectionModel>(description);
  model->stack =
      Stack::read(record.child("stack", "stack"), description.n_features, description.n_classes);
  for (const auto& trial : record.children("trials")) {
    read_trial(*trial, model->trials.emplace_back(), model->searches.emplace_back());
  }
  model->chosen = record.between<Index>("chosen", 0, std::ssize(model->trials) - 1);
  model->seed = record.value<Key>("seed");
  model->center = record.list<double>("center", description.n_features);
  model->scale = record.list<double>("scale", description.n_features);
  if (record.has("search_checksum"))
    model->search_checksum = record.value<std::uint32_t>("search_checksum");
  const auto* ensemble = dynamic_cast<const Ensemble*>(model->stack.families[0].scorer.get());
  const Trial& trial = model->trials[model->chosen];
  require_stored(model->stack.families.size() == 1 && ensemble != nullptr &&
                     ensemble->space().remainder() != Remainder::folded &&
                     trial.block_errors.size() == ensemble->parts().members.size() &&
                     trial.n_components == ensemble->shape().d,
                 "list of trials");
  return model;
}

namespace {

const RandomProjectionModel& projection_model(const Model& model) {
  return static_cast<const RandomProjectionModel&>(model);
}

}  // namespace
}  // namespace detail

using detail::projection_model;
using detail::require;

RandomProjectionClassifier::RandomProjectionClassifier(const Classifier& model)
    : ProjectionEnsemble(model, detail::RandomProjectionModel::kKind) {}

Array<double> RandomProjectionClassifier::vote_fractions(const MatrixView& X,
                                                         std::optional<Index> n_blocks,
                                                         const Execution& execution) const {
  const Index all = std::ssize(chosen().block_errors);
  detail::require_range("n_blocks", n_blocks.value_or(all), 1, all);
  detail::Job job(execution);
  model().check_rows(X, job);
  Array<double> shares(X.n_rows, n_classes());
  const auto finish = [&](Index first, Index n, const double* outputs) {
    std::copy_n(outputs, n * n_classes(), &shares[first * n_classes()]);
  };
  const auto& fitted = projection_model(model());
  if (n_blocks.value_or(all) == all) {
    fitted.predictor(job).score(X, finish, job);
    return shares;
  }
  detail::EnsembleParts parts = fitted.ensemble().parts();
  parts.members.resize(n_blocks.value_or(all));
  detail::Stack fewer = fitted.stack;
  fewer.families[0].scorer = std::make_shared<detail::Ensemble>(std::move(parts));
  detail::Predictor(std::move(fewer), job).score(X, finish, job);
  return shares;
}

Array<double> RandomProjectionClassifier::proba_from_votes(
    const std::vector<double>& shares) const {
  require(std::ssize(shares) % n_classes() == 0, "There are ", shares.size(), " shares for ",
          n_classes(), " classes. Pass a share for each class of each row.");
  std::vector<double> scores = shares;
  Array<double> proba(std::ssize(shares) / n_classes(), n_classes());
  for (Index at = 0; at < std::ssize(shares); at += n_classes()) {
    projection_model(model()).stack.to_prediction(&scores[at], &proba[at]);
  }
  return proba;
}

const std::vector<Trial>& RandomProjectionClassifier::trials() const {
  return projection_model(model()).trials;
}

const Trial& RandomProjectionClassifier::chosen() const {
  return trials()[projection_model(model()).chosen];
}

std::vector<double> RandomProjectionClassifier::threshold() const {
  return detail::vote_threshold(projection_model(model()).stack);
}

const std::vector<double>& RandomProjectionClassifier::center() const {
  return projection_model(model()).center;
}

const std::vector<double>& RandomProjectionClassifier::scale() const {
  return projection_model(model()).scale;
}

Array<double> RandomProjectionClassifier::projections(const std::vector<Index>& blocks) const {
  const auto& fitted = projection_model(model());
  for (const Index block : blocks) fitted.require_block(block);
  detail::Job job({});
  return {detail::projection_matrices(fitted.ensemble(), fitted.scaler(), blocks, job),
          {std::ssize(blocks), chosen().n_components, n_features()}};
}

std::vector<int> RandomProjectionClassifier::classify_projected(Index block, const MatrixView& Z,
                                                                const Execution& execution) const {
  const auto& fitted = projection_model(model());
  const Index d = chosen().n_components;
  fitted.require_block(block);
  require(!Z.is_sparse() && Z.n_columns == d, "Z has ", Z.n_columns,
          " columns. Pass dense rows of ", d, ".");
  detail::Job job(execution);
  detail::check_matrix(Z, "Z", false, {}, job);
  return detail::classify_projected(fitted.ensemble(), fitted.scaler(), block, Z, job);
}

std::vector<std::shared_ptr<FittedBase>> RandomProjectionClassifier::custom_members() const {
  std::vector<std::shared_ptr<FittedBase>> result;
  for (const detail::Member& member : projection_model(model()).ensemble().parts().members) {
    if (member.custom) result.push_back(member.custom);
  }
  return result;
}

RandomProjectionClassifier RandomProjectionClassifier::with_custom_members(
    const std::vector<std::shared_ptr<FittedBase>>& members) const {
  auto copy = std::make_shared<detail::RandomProjectionModel>(projection_model(model()));
  detail::EnsembleParts parts = copy->ensemble().parts();

  const std::size_t needed = copy->foreign_code().empty() ? 0 : parts.members.size();
  require(members.size() == needed, "The model has ", needed, " custom members, but ",
          members.size(), " were given. Pass what custom_members returned.");
  for (std::size_t i = 0; i < needed; ++i) parts.members[i].custom = members[i];
  copy->stack.families[0].scorer = std::make_shared<detail::Ensemble>(std::move(parts));
  return RandomProjectionClassifier(Classifier(copy));
}

}  // namespace rpensemble
