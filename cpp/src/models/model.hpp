#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "data/labels.hpp"
#include "data/matrix.hpp"
#include "support/archive.hpp"

namespace rpensemble::detail {

/// The state behind a Classifier.
struct Model {
  virtual ~Model() = default;

  [[nodiscard]] virtual std::string_view kind() const = 0;
  [[nodiscard]] virtual bool accepts_nan() const { return false; }
  /// What of the caller's own code the model needs, if any.
  [[nodiscard]] virtual std::string_view foreign_code() const { return {}; }
  /// For checked rows.
  virtual void predict_proba(const MatrixView& X, double* proba, Job& job) const = 0;
  virtual void write(Writer& archive) const = 0;
  /// Checks all that it reads against the fields below, which are read first.
  virtual void read(Reader& archive) = 0;

  void describe(const TrainingData& data, const Labels& labels) {
    n_features = data.X.n_columns;
    n_classes = labels.n_classes();
    class_names = data.class_names;
    feature_names = data.feature_names;
  }

  void check_rows(const MatrixView& X, Job& job, std::string_view name = "X") const {
    require(X.n_columns == n_features, name, " has ", X.n_columns, " features, but the model is ",
            "fitted to ", n_features, ". Pass the same columns, in the same order.");
    check_matrix(X, name, accepts_nan(), feature_names, job);
  }

  Index n_features = 0;
  Index n_classes = 0;
  std::vector<std::string> class_names;
  std::vector<std::string> feature_names;
};

/// The `kind` in a model file, and how to make an empty model to read it into.
struct ModelKind {
  std::string_view name;
  std::shared_ptr<Model> (*make)();
};

template <class Concrete>
std::shared_ptr<Model> make_empty() {
  return std::make_shared<Concrete>();
}

}  // namespace rpensemble::detail
