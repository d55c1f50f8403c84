// An outcome that is one of some classes. Its levels are the classes, and so are its outputs, which
// are log probabilities up to a constant.
#pragma once

#include "study/study.hpp"

namespace rpensemble::detail {

constexpr Index kMostClasses = 1000;

class Classes : public Outcome {
 public:
  explicit Classes(Levels levels, std::vector<std::string> names = {})
      : Outcome(std::move(levels)), names_(std::move(names)) {}

  std::string name(Index k) const override { return names_.empty() ? text(k) : names_[k]; }
  Index n_outputs() const override { return levels().count(); }
  SharedOutcome of_rows(std::span<const std::int32_t> rows) const override;
  void store(Record& reference) const override { reference.set("y", levels().of_row); }
  Targets targets(std::span<const std::int32_t> rows) const override;
  Link link(ScoreKind kind, const Rows& rows, const RowMatrix& scores) const override;
  std::unique_ptr<Loss> loss(const Rows& rows, const Rows& held_out) const override;
  std::vector<double> baseline() const override;
  std::vector<double> constant_fit(std::span<const Index> sizes) const override;
  double error(Index row, std::span<const double> prediction) const override;
  double chance_error() const override { return 1 - std::ranges::max(frequencies()); }
  std::vector<Metric> metrics(const Study& study,
                              std::span<const HeldOutPredictions> repeats) const override;
  double strength(const Study& study, const HeldOutPredictions& predictions) const override;
  std::string strength_name() const override { return "held-out AUC"; }

 private:
  std::vector<double> frequencies() const;
  /// Without their chance values.
  std::vector<Metric> measure(const Study& study,
                              std::span<const HeldOutPredictions> repeats) const;

  std::vector<std::string> names_;
};

/// Checks all of the data, X too.
Study study_of_classes(const TrainingData& data, bool allow_nan, Job& job);

/// The cost of misclassifying each class, times how often its rows are repeated. The largest is 1.
std::vector<double> class_costs(const Study& study, const ClassWeight& weight);
/// Gives probabilities that are multiplied by the costs.
SharedResponse class_probabilities(std::vector<double> costs);

}  // namespace rpensemble::detail
