#include "rpensemble/classifier.hpp"

#include <algorithm>

#include "models/model.hpp"

namespace rpensemble {

using detail::require;

Classifier::Classifier(std::shared_ptr<const detail::Model> model) : model_(std::move(model)) {
  require(model_ != nullptr, "A Classifier needs a model. Get one from fit or load.");
}

Classifier::Classifier(const Classifier& other, std::string_view expected_kind)
    : Classifier(other) {
  require(kind() == expected_kind, "This model is of kind '", kind(), "', not '", expected_kind,
          "'. Convert it to the class of its kind().");
}

std::string Classifier::kind() const { return std::string(model_->kind()); }
Index Classifier::n_classes() const { return model_->n_classes; }
Index Classifier::n_features() const { return model_->n_features; }
const std::vector<std::string>& Classifier::class_names() const { return model_->class_names; }
const std::vector<std::string>& Classifier::feature_names() const { return model_->feature_names; }

Array<double> Classifier::predict_proba(const MatrixView& X, const Execution& execution) const {
  detail::Job job(execution);
  const detail::CheckedRows rows = model_->check_rows(X, job);
  Array<double> proba(X.n_rows, n_classes());
  model_->predict_proba(rows, proba.data(), job);
  return proba;
}

std::vector<int> Classifier::predict(const MatrixView& X, const Execution& execution) const {
  detail::Job job(execution);
  const bool has_gaps = model_->check_rows(X, job).has_gaps;
  const Index width = n_classes();
  const Index step = std::min(X.n_rows, (Index{1} << 21) / width);
  std::vector<double> proba(step * width);
  std::vector<int> labels(X.n_rows);
  for (Index first = 0; first < X.n_rows; first += step) {
    const Index end = std::min(X.n_rows, first + step);
    model_->predict_proba({detail::row_range(X, first, end), has_gaps}, proba.data(), job);
    for (Index i = first; i < end; ++i) {
      labels[i] = static_cast<int>(
          detail::first_largest(std::span(proba).subspan((i - first) * width, width)));
    }
  }
  return labels;
}

}  // namespace rpensemble
