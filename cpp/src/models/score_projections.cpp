#include "ensemble/search.hpp"
#include "models/random_projection_options.hpp"
#include "study/outcomes/classes.hpp"

namespace rpensemble {

std::vector<double> score_projections(const TrainingData& data, const MatrixView& projections,
                                      Index n_components, const RandomProjectionOptions& options,
                                      const Execution& execution) {
  using namespace detail;
  Job job(execution);
  Problem problem(study_of_classes(data, false, job));
  const Index d = n_components;
  const Index p = data.X.n_columns;
  check_options(options, problem.study, p);
  require_range("The number of rows of each projection", d, 1, kMostComponents);
  require(!projections.is_sparse() && projections.n_columns == p && projections.n_rows % d == 0,
          "projections has ", projections.n_rows, " rows in all and ", projections.n_columns,
          " columns. Pass dense matrices of ", d, " rows and X's ", p, " columns.");
  check_matrix(projections, "projections", false, {}, job);

  problem.costs = class_costs(problem.study, options.class_weight);
  const std::vector<ColumnSummary> summaries = summarise_columns(data.X, Scaling::none, job);
  const Features features(
      data.X, TransformChoice{std::make_shared<Scaler>(Scaler::of_all_columns(summaries, true))},
      job);
  EnsembleSettings settings =
      make_settings(options, options.base[0], d, problem.study, p, options.seed);
  settings.member.projection = "gaussian";
  const Search search(features, problem, settings, job, Candidates::given);
  return errors_of_projections(search, projections, d, job);
}

}  // namespace rpensemble
