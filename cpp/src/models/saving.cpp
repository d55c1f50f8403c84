// Classifiers to and from the "model" record of a file.
#include "format/model_file.hpp"
#include "models/model.hpp"
#include "rpensemble/classifier.hpp"
#include "support/files.hpp"
#include "support/registry.hpp"

namespace rpensemble {
namespace detail {

Description::Description(const Record& model)
    : n_features(model.between<Index>("n_features", 1, kMostColumns)),
      n_classes(model.between<Index>("n_classes", 2, kMostClasses)),
      class_names(model.list<std::string>("class_names")),
      feature_names(model.list<std::string>("feature_names")) {
  require_stored((class_names.empty() || std::ssize(class_names) == n_classes) &&
                     (feature_names.empty() || std::ssize(feature_names) == n_features),
                 "number of names");
}

namespace {

struct ModelKind {
  std::string_view kind;
  SharedModel (*read)(const Description&, const Record&);
};

constexpr ModelKind kKinds[] = {{"random_projection", read_random_projection},
                                {"auto_projection", read_auto_projection},
                                {"weighted_neighbors", read_weighted_neighbors},
                                {"local_neighbors", read_local_neighbors}};

Classifier read_classifier(const Record& model, std::string* annotation) {
  const Record& classifier = model.child("classifier");
  const ModelKind* kind = find_kind(kKinds, classifier.kind());
  require_stored(kind != nullptr, "kind of model");
  if (annotation != nullptr) *annotation = model.value<std::string>("annotation");
  try {
    return Classifier(kind->read(Description(model), classifier));
  } catch (const InvalidArgument&) {
    throw ModelFileError(
        "The model file names a method that this release lacks: it is altered, or "
        "newer. Upgrade rpensemble.");
  }
}

}  // namespace
}  // namespace detail

std::string Classifier::serialize(std::string_view annotation) const {
  detail::Record model("model");
  model.set("annotation", annotation).set("n_features", n_features()).set("n_classes", n_classes());
  model.set("class_names", class_names()).set("feature_names", feature_names());
  model.set("classifier", model_->record());
  return detail::to_file_bytes(model);
}

void Classifier::save(const std::filesystem::path& path, std::string_view annotation) const {
  detail::require(model_->foreign_code().empty(), "This model uses ", model_->foreign_code(),
                  ", and a model file holds no code. Pickle it, or use a built-in choice.");
  detail::replace_file(path, serialize(annotation));
}

Classifier deserialize(std::string_view bytes, std::string* annotation) {
  return detail::read_classifier(detail::from_file_bytes(bytes), annotation);
}

Classifier load(const std::filesystem::path& path, std::string* annotation) {
  return detail::read_classifier(detail::read_model_file(path), annotation);
}

}  // namespace rpensemble
