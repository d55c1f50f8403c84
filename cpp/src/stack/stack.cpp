#include "stack/stack.hpp"

#include <algorithm>

#include "stack/learner_kinds.hpp"
#include "support/votes.hpp"

namespace rpensemble::detail {

Stack Stack::read(const Record& record, Index n_columns, Index n_outputs) {
  Stack stack = {.offsets = record.list<double>("offsets", n_outputs),
                 .response = read_response(record, n_outputs)};
  if (record.has("vote_weights"))
    stack.vote_weights = record.list<double>("vote_weights", n_outputs);
  if (record.has("reference")) {
    stack.reference = std::make_shared<Reference>(
        Reference::read(record.child("reference", "reference"), n_columns, n_outputs));
  }
  if (record.has("cv_proba")) {
    auto proba = record.list<double>("cv_proba");
    const Index n_rows = std::ssize(proba) / n_outputs;
    require_stored(std::ssize(proba) == n_rows * n_outputs, "cv_proba");
    stack.cross_fit = {{std::move(proba), {n_rows, n_outputs}},
                       record.value<double>("cv_error"),
                       record.value<double>("cv_error_se")};
  }
  const Index n_reference_rows = stack.reference ? stack.reference->n_rows() : 0;
  for (const auto& family : record.children("families")) {
    auto transform = Transform::read(family->child("transform", "transform"), n_columns);
    const ScorerShape shape = {transform->n_features(), n_outputs, n_reference_rows};
    SharedScorer scorer = read_scorer(family->child("scorer"), shape);
    require_stored(stack.reference || scorer->knows_slopes(), "reference rows");
    stack.families.push_back({std::move(transform), std::move(scorer),
                              Link::read(*family, n_outputs), family->value<double>("weight")});
  }
  require_stored(!stack.families.empty(), "families");
  return stack;
}

Record Stack::record() const {
  std::vector<Record> records;
  for (const FittedFamily& family : families) {
    Record& stored = records.emplace_back("family");
    stored.set("transform", family.transform->record()).set("scorer", family.scorer->record());
    stored.set("weight", family.weight);
    family.link.store(stored);
  }
  Record record("stack");
  record.set("families", std::move(records)).set("offsets", offsets);
  response->store(record);
  if (!vote_weights.empty()) record.set("vote_weights", vote_weights);
  if (reference) record.set("reference", reference->record());
  if (cross_fit) {
    record.set("cv_proba", cross_fit->proba);
    record.set("cv_error", cross_fit->error).set("cv_error_se", cross_fit->error_se);
  }
  return record;
}

std::vector<double> Stack::shares() const {
  std::vector<double> result = collect(families, &FittedFamily::weight);
  normalise_votes(result);
  return result;
}

void Stack::to_outputs(double* scores, double* outputs) const {
  std::ranges::copy(offsets, outputs);
  for (const FittedFamily& family : families) {
    family.link.apply(scores, scores);
    for (Index k = 0; k < n_outputs(); ++k) outputs[k] += family.weight * *scores++;
  }
}

void Stack::to_prediction(double* scores, double* prediction) const {
  if (vote_weights.empty()) {
    to_outputs(scores, prediction);
    response->apply(std::span(prediction, n_outputs()));
    return;
  }
  std::transform(vote_weights.begin(), vote_weights.end(), scores, prediction, std::multiplies());
  normalise_votes(std::span(prediction, n_outputs()));
}

}  // namespace rpensemble::detail
