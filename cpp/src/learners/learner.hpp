// A learner fits rows and their outcome, and gives scores. Each kind is one file, which defines
// make_<kind> and read_<kind>, and one line in format/schema.hpp.
#pragma once

#include <map>
#include <variant>

#include "learners/scorer.hpp"
#include "learners/training_set.hpp"

namespace rpensemble::detail {

/// What a learner is told, by name. Only the learner knows what the names mean.
class Settings {
 public:
  using Values = std::map<std::string, std::variant<double, std::string>, std::less<>>;

  explicit Settings(Values values) : left_(std::move(values)) {}

  template <class T>
  T take(const std::string& name, T otherwise) {
    const auto entry = left_.extract(name);
    using Stored = std::conditional_t<std::is_arithmetic_v<T>, double, std::string>;
    return entry ? static_cast<T>(std::get<Stored>(entry.mapped())) : std::move(otherwise);
  }
  bool all_taken() const { return left_.empty(); }

 private:
  Values left_;
};

/// What a learner would be fitted to.
struct Task {
  const Problem& problem;
  Index n_features;
  bool sparse;
};

struct Cost {
  /// Of the search that more effort buys, on a scale that all learners share.
  double search = 0;
  /// Whether the whole grows as the square of the rows.
  bool quadratic = false;
};

/// For a learner that draws at random: its key, and a multiplier of how much it draws.
struct Draw {
  Key key = 0;
  double effort = 1;
};

struct LearnerFit {
  /// Fitted to all rows.
  SharedScorer scorer;
  HeldOut held_out;
};

class Learner {
 public:
  virtual ~Learner() = default;

  virtual bool supports(const Task& task) const { return !task.sparse; }
  virtual Cost cost(const Task& /*task*/) const { return {}; }
  virtual bool thread_safe() const { return true; }
  /// Fits to all the rows, and scores each split's test rows by a fit to its training rows.
  virtual LearnerFit cross_fit(const TrainingSet& set, Draw draw, Job& job) const = 0;
};

/// A learner that leaves the loop over the splits to this class, as most do.
class PlainLearner : public Learner {
 public:
  /// To TrainingSet::training_rows of this split.
  virtual SharedScorer fit(const TrainingSet& set, Index split, Key key, Job& job) const = 0;
  /// Of a split's test rows. A learner may know a quicker way than through its scorer.
  virtual RowMatrix held_out_scores(const TrainingSet& set, Index split, Key key, Job& job) const;
  LearnerFit cross_fit(const TrainingSet& set, Draw draw, Job& job) const final;
};

using SharedLearner = std::shared_ptr<const Learner>;

}  // namespace rpensemble::detail
