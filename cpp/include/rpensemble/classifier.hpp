#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "rpensemble/array.hpp"
#include "rpensemble/execution.hpp"

namespace rpensemble {

namespace detail {
struct Model;
}

/// Any fitted model. It never changes, is cheap to copy, and may be used by many threads at once.
class Classifier {
 public:
  explicit Classifier(std::shared_ptr<const detail::Model> model);

  /// "random_projection", "auto_projection", "weighted_neighbors" or "local_neighbors".
  [[nodiscard]] std::string kind() const;
  [[nodiscard]] Index n_classes() const;
  [[nodiscard]] Index n_features() const;
  /// The names in TrainingData; empty if it had none.
  [[nodiscard]] const std::vector<std::string>& class_names() const;
  [[nodiscard]] const std::vector<std::string>& feature_names() const;

  /// Class probabilities, rows x classes.
  [[nodiscard]] Array<double> predict_proba(const MatrixView& X,
                                            const Execution& execution = {}) const;
  /// The most probable class of each row, the first on a tie.
  [[nodiscard]] std::vector<int> predict(const MatrixView& X,
                                         const Execution& execution = {}) const;

  /// Writes a model file. It replaces an earlier file only once it is whole.
  /// The annotation is any text of the caller's, which load gives back.
  void save(const std::filesystem::path& path, std::string_view annotation = {}) const;
  /// The bytes of the model file, less any of the caller's own code that the model uses.
  [[nodiscard]] std::string serialize(std::string_view annotation = {}) const;

 protected:
  /// Throws InvalidArgument unless the model is of the given kind.
  Classifier(const Classifier& other, std::string_view expected_kind);
  [[nodiscard]] const detail::Model& model() const { return *model_; }

 private:
  std::shared_ptr<const detail::Model> model_;
};

/// Reads a model file, and throws ModelFileError if it is not whole. No code in it is run.
/// For more than prediction, convert the result: RandomProjectionClassifier(load(path)).
Classifier load(const std::filesystem::path& path, std::string* annotation = nullptr);
Classifier deserialize(std::string_view bytes, std::string* annotation = nullptr);

}  // namespace rpensemble
