// What a reader of the metrics should be told.
#include "evidence/evaluate.hpp"

namespace rpensemble::detail {
namespace {

/// The names of the levels that lie in large groups with almost no other level.
std::string confined_to_batches(const Study& study) {
  if (study.n_rows() < kRowsOfBatch * study.n_groups()) return {};
  const Eigen::ArrayXXd counts = study.table().cast<double>();
  const auto is_pure = (counts.rowwise().maxCoeff() >= 0.9 * counts.rowwise().sum()).eval();
  std::string names;
  for (Index k = 0; k < counts.cols(); ++k) {
    const double size = counts.col(k).sum();
    // A level that is nine tenths of the rows fills its batches by chance.
    if (is_pure.select(counts.col(k), 0).sum() >= 0.9 * size && size < 0.8 * counts.sum())
      names += text(names.empty() ? "" : ", ", study.outcome().name(k));
  }
  return names;
}

}  // namespace

void require_testable(const Study& study) {
  const Eigen::ArrayXXi counts = study.table();
  for (Index k = 0; k < counts.cols(); ++k) {
    const std::string name = study.outcome().name(k);
    require(counts.col(k).sum() > 1, "Class ", name, " is too small to test: it has one row, ",
            "which cannot be both trained on and held out. Add rows, or drop the class.");
    require(
        counts.col(k).count() > 1, "Class ", name, " cannot be tested: all its rows are in ",
        "one group, or are copies of one row. That subject or batch coincides with the class, so ",
        "nothing can tell the two apart. Add a second group of this class, or drop the class.");
  }
}

std::vector<std::string> notes_on(const Study& study, std::span<const HeldOutPredictions> repeats) {
  std::vector<std::string> notes;
  for (int k = 0; k < study.levels().count(); ++k) {
    const auto lacks_it = [=](const Predictions& found) {
      return std::ranges::count(found.labels, k) == 0;
    };
    if (!std::ranges::all_of(repeats, lacks_it)) continue;
    notes.push_back(text("Class ", study.outcome().name(k),
                         " is never predicted, so the error hides ",
                         "that all its rows are missed. Read the balanced error and the AUC, and ",
                         "consider class_weight='balanced'."));
  }
  if (const std::string names = confined_to_batches(study); !names.empty()) {
    notes.push_back(
        text("The groups coincide with the classes: the rows of ", names, " lie in groups ",
             "that hold almost no other class. If the groups are batches or sites, a ",
             "difference between batches cannot be told from one between classes. The ",
             "evidence rests on ", study.n_groups(), " groups, not on ", study.n_rows(), " rows."));
  }
  if (const Index n_copies = study.n_given() - study.n_rows(); n_copies > 0)
    notes.push_back(
        text(n_copies,
             " rows are exact or near copies of others. Each was held out with its original."));
  if (study.has_sites() && (study.table() > 0).rowwise().count().minCoeff() > 1) {
    notes.emplace_back(
        "The groups are few and large, so the AUC ranks each row only against its own group.");
  }
  return notes;
}

}  // namespace rpensemble::detail
