#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "study/outcomes/classes.hpp"
#include "support/votes.hpp"

namespace rpensemble::detail {

/// New rows that have passed Model::check_rows.
struct CheckedRows {
  MatrixView X;
  bool has_gaps;
};

/// What every model knows of its training data.
struct Description {
  Description(const TrainingData& data, const Study& study)
      : n_features(data.X.n_columns),
        n_classes(study.levels().count()),
        class_names(data.class_names),
        feature_names(data.feature_names) {}
  explicit Description(const Record& model);

  Index n_features;
  Index n_classes;
  std::vector<std::string> class_names;
  std::vector<std::string> feature_names;
};

/// The state behind a Classifier.
struct Model : Description {
  explicit Model(Description description) : Description(std::move(description)) {}
  Model(const Model&) = default;
  Model& operator=(const Model&) = delete;
  virtual ~Model() = default;

  virtual std::string_view kind() const = 0;
  virtual bool accepts_nan() const { return false; }
  /// What of the caller's own code the model needs, if any.
  virtual std::string_view foreign_code() const { return {}; }
  virtual void predict_proba(const CheckedRows& rows, double* proba, Job& job) const = 0;
  /// Its kind is the model's.
  virtual Record record() const = 0;

  CheckedRows check_rows(const MatrixView& X, Job& job, std::string_view name = "X") const {
    require(X.n_columns == n_features, name, " has ", X.n_columns, " features, but the model is ",
            "fitted to ", n_features, ". Pass the same columns, in the same order.");
    return {X, check_matrix(X, name, accepts_nan(), feature_names, job)};
  }
};

using SharedModel = std::shared_ptr<const Model>;

SharedModel read_random_projection(const Description& description, const Record& record);
SharedModel read_auto_projection(const Description& description, const Record& record);
SharedModel read_weighted_neighbors(const Description& description, const Record& record);
SharedModel read_local_neighbors(const Description& description, const Record& record);

}  // namespace rpensemble::detail
