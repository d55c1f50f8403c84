// What a stack is going to fit, and the fitting of it on this machine.
#pragma once

#include "data/depth.hpp"
#include "stack/learner_kinds.hpp"

namespace rpensemble::detail {

/// A transform and a learner.
struct Family {
  /// Starting the slowest families first keeps threads and workers busy to the end.
  std::pair<bool, double> slowness() const { return {cost.quadratic, cost.search}; }

  SharedLearner learner;
  /// What the learner was made from. Only a weighted combination needs it, for its workers.
  LearnerChoice choice;
  std::string name;
  /// Into Plan::transforms.
  Index transform = 0;
  Draw draw;
  Cost cost;
};

/// What several families are made into.
enum class Combination : std::uint8_t { weighted, best };

struct Plan {
  /// Whether the features of all the transforms may be held at once.
  bool fits_in_memory(const MatrixView& X) const;
  /// Leaves the quick families, which select among no candidates.
  void drop_searches() {
    std::erase_if(families, [](const Family& family) { return family.cost.search > 0; });
  }

  std::vector<TransformChoice> transforms;
  std::vector<Family> families;
  Combination combination = Combination::weighted;
  /// Whether the families that search first get a little effort. Those that are not hopeless then
  /// share what the others would have had.
  bool has_pilot = false;
  /// What the rows were thinned to and divided by, for workers who hold them as they were given.
  std::vector<double> shares_kept;
  std::optional<Depth> depth;
};

struct FamilyFit : LearnerFit {
  std::shared_ptr<const Transform> transform;
};

/// Fits the families of a plan, and keeps their features for later calls if memory allows. Several
/// threads may use it at once.
class FamilyFitter {
 public:
  /// The arguments have to outlive it.
  FamilyFitter(const MatrixView& X, const Problem& problem, const Plan& plan)
      : X_(X), problem_(problem), plan_(plan), kept_(plan.transforms.size()) {}

  /// Sets the fits of these families. `effort` multiplies that of those that search.
  void fit(const Rows& families, double effort, std::vector<FamilyFit>& fits, Job& job) const;

 private:
  struct Prepared {
    Prepared(const MatrixView& X, const TransformChoice& choice, const Problem& problem, Job& job)
        : features(X, choice, job), set(features, problem) {}

    Features features;
    TrainingSet set;
  };

  const Prepared& kept(Index transform, Job& job) const;

  MatrixView X_;
  const Problem& problem_;
  const Plan& plan_;
  std::vector<Once<Prepared>> kept_;
};

}  // namespace rpensemble::detail
