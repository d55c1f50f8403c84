// What an ensemble classifier is going to fit, and the fitting of it on this machine.
#pragma once

#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "ensemble/settings.hpp"
#include "learners/learner.hpp"

namespace rpensemble::detail {

/// A transform and a learner.
struct Family {
  std::string name;
  /// Into Plan::transforms.
  Index transform = 0;
  /// One of learners/kinds with its settings, or empty for the projection ensemble with its own.
  std::string learner;
  LearnerSettings settings;
  EnsembleSettings ensemble;
  /// If positive, the ensemble's cost among those that race: each first gets a little effort, and
  /// those that are not hopeless then share what the others would have had.
  double race_cost = 0;

  /// Its cost then grows as the square of the rows.
  [[nodiscard]] bool searches_neighbors() const { return ensemble.member.base.name == "knn"; }
  /// Starting the slowest families first keeps threads and workers busy to the end.
  [[nodiscard]] std::tuple<bool, double, bool> slowness() const {
    return {searches_neighbors(), race_cost, learner.empty()};
  }
};

/// What several families are made into.
enum class Combination : std::uint8_t { weighted, best };

struct Plan {
  /// Whether the features of all the transforms may be held at once.
  [[nodiscard]] bool fits_in_memory(const MatrixView& X) const;

  std::vector<TransformChoice> transforms;
  std::vector<Family> families;
  Combination combination = Combination::weighted;
};

struct FamilyFit : LearnerFit {
  std::shared_ptr<const Transform> transform;
};

/// `effort` multiplies the blocks of an ensemble.
LearnerFit fit_family(const Family& family, const TrainingSet& set, double effort, Job& job);

/// Fits the families of a plan, and keeps their features for later calls if memory allows. Several
/// threads may use it at once.
class FamilyFitter {
 public:
  /// The arguments have to outlive it.
  FamilyFitter(const MatrixView& X, const Problem& problem, const Plan& plan)
      : X_(X), problem_(problem), plan_(plan), kept_(plan.transforms.size()) {}

  /// Sets the fits of these families. `effort` is for those that race.
  void fit(const Rows& families, double effort, std::vector<FamilyFit>& fits, Job& job) const;

 private:
  struct Prepared {
    Prepared(const MatrixView& X, const TransformChoice& choice, const Problem& problem, Job& job)
        : features(X, choice, job), set(features, problem) {}

    Features features;
    TrainingSet set;
  };

  void fit_one(Index family, const Prepared& prepared, double effort, FamilyFit& fit,
               Job& job) const;
  const Prepared& kept(Index transform, Job& job) const;

  MatrixView X_;
  const Problem& problem_;
  const Plan& plan_;
  std::vector<Once<Prepared>> kept_;
};

}  // namespace rpensemble::detail
