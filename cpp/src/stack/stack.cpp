#include "stack/stack.hpp"

#include <algorithm>

#include "ensemble/ensemble.hpp"
#include "stack/estimate.hpp"

namespace rpensemble::detail {

SharedScorer read_any_scorer(const Record& record, const ScorerShape& shape) {
  const SharedScorer scorer = read_scorer(record, shape);
  return scorer ? scorer : std::make_shared<Ensemble>(read_ensemble_parts(record, shape));
}

Stack Stack::read(const Record& record, Index n_columns, Index n_classes) {
  Stack stack = {.offsets = record.list<double>("offsets", n_classes),
                 .costs = record.list<double>("costs", n_classes)};
  if (record.has("vote_weights"))
    stack.vote_weights = record.list<double>("vote_weights", n_classes);
  if (record.has("reference")) {
    stack.reference = std::make_shared<Reference>(
        Reference::read(record.child("reference", "reference"), n_columns, n_classes));
  }
  if (record.has("cv_proba")) {
    stack.cross_fit = {record.list<double>("cv_proba"), record.value<double>("cv_error"),
                       record.value<double>("cv_error_se")};
    require_stored(std::ssize(stack.cross_fit->proba) % n_classes == 0, "cv_proba");
  }
  const Index n_reference_rows = stack.reference ? stack.reference->n_rows() : 0;
  for (const auto& family : record.children("families")) {
    auto transform = Transform::read(family->child("transform", "transform"), n_columns);
    const ScorerShape shape = {transform->n_features(), n_classes, n_reference_rows};
    const Record& stored = family->child("scorer");
    require_stored(stored.kind() == "projection_ensemble" || stack.reference, "reference rows");
    SharedScorer scorer = read_any_scorer(stored, shape);
    stack.families.push_back({std::move(transform), std::move(scorer),
                              Link::read(*family, n_classes), family->value<double>("weight")});
  }
  require_stored(!stack.families.empty(), "families");
  return stack;
}

Record Stack::record() const {
  std::vector<Record> records;
  for (const FittedFamily& family : families) {
    Record& own = records.emplace_back("family");
    own.set("transform", family.transform->record()).set("scorer", family.scorer->record());
    own.set("weight", family.weight);
    family.link.store(own);
  }
  Record record("stack");
  record.set("families", std::move(records)).set("offsets", offsets).set("costs", costs);
  if (!vote_weights.empty()) record.set("vote_weights", vote_weights);
  if (reference) record.set("reference", reference->record());
  if (cross_fit) {
    record.set("cv_proba", cross_fit->proba)
        .set("cv_error", cross_fit->error)
        .set("cv_error_se", cross_fit->error_se);
  }
  return record;
}

std::vector<double> Stack::shares() const {
  std::vector<double> result;
  result.reserve(families.size());
  for (const FittedFamily& family : families) result.push_back(family.weight);
  normalise_votes(result);
  return result;
}

void Stack::to_logits(double* scores, double* logits) const {
  std::ranges::copy(offsets, logits);
  for (const FittedFamily& family : families) {
    family.link.apply(scores, scores);
    for (Index k = 0; k < n_classes(); ++k) logits[k] += family.weight * *scores++;
  }
}

void Stack::to_proba(double* scores, double* proba) const {
  if (vote_weights.empty()) {
    to_logits(scores, proba);
    to_probabilities(std::span(proba, n_classes()), costs);
    return;
  }
  std::transform(vote_weights.begin(), vote_weights.end(), scores, proba, std::multiplies());
  normalise_votes(std::span(proba, n_classes()));
}

}  // namespace rpensemble::detail
