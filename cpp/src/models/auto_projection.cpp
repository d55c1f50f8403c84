#include "rpensemble/auto_projection.hpp"

#include <algorithm>

#include "decision/stack.hpp"
#include "models/auto_families.hpp"
#include "models/ensemble_model.hpp"
#include "projection/design.hpp"

namespace rpensemble {

template <class Archive>
void serialize(Archive& archive, FamilyReport& report) {
  archive(report.name, report.error, report.weight);
}

namespace detail {
namespace {

constexpr double kMostEffort = 100;
/// With few rows the luck of one partition shows, so the folds are dealt twice.
constexpr Index kMostRowsForTwoDeals = 300;

struct AutoModel : EnsembleModel {
  static constexpr std::string_view kKind = "auto_projection";

  [[nodiscard]] std::string_view kind() const override { return kKind; }
  [[nodiscard]] bool accepts_nan() const override { return true; }
  [[nodiscard]] std::vector<double> ensemble_shares() const override { return stack.shares(); }

  void predict_proba(const MatrixView& X, double* proba, Job& job) const override {
    const Index width = std::ssize(committee.ensembles) * n_classes;
    const auto finish = [&](Index first, Index n, const double* ballots) {
      for (Index i = 0; i < n; ++i)
        stack.apply(ballots + i * width, proba + (first + i) * n_classes);
    };
    predictor(job)->vote(X, kMostRows, finish, job);
  }

  void write(Writer& archive) const override {
    write_committee(archive);
    archive(stack, families);
  }

  void read(Reader& archive) override {
    read_committee(archive);
    archive(stack, families);
    stack.validate(std::ssize(committee.ensembles), n_classes);
  }

  Stack stack;
  std::vector<FamilyReport> families;
};

std::vector<Split> auto_splits(const AutoProjectionOptions& options, const Labels& labels) {
  std::vector<Split> splits = make_splits(options.cv, labels, options.seed);
  require_all_held_out(splits, labels.n_rows());
  if (options.cv.splits.empty() && labels.n_rows() <= kMostRowsForTwoDeals && splits.size() <= 5) {
    std::ranges::copy(make_splits(options.cv, labels, derive(options.seed, Stream::folds)),
                      std::back_inserter(splits));
  }
  return splits;
}

double held_out_error(const std::vector<double>& ballots, const Labels& labels) {
  const Index width = labels.n_classes();
  double mistakes = 0;
  for (Index row = 0; row < labels.n_rows(); ++row) {
    mistakes +=
        first_largest(std::span(ballots).subspan(row * width, width)) != labels.y[row] ? 1 : 0;
  }
  return mistakes / static_cast<double>(labels.n_rows());
}

}  // namespace

extern const ModelKind kAutoProjection = {AutoModel::kKind, make_empty<AutoModel>};

}  // namespace detail

AutoProjectionClassifier::AutoProjectionClassifier(const Classifier& model)
    : ProjectionEnsemble(model, detail::AutoModel::kKind) {}

AutoProjectionClassifier AutoProjectionClassifier::fit(const TrainingData& data,
                                                       const AutoProjectionOptions& options,
                                                       const Execution& execution) {
  using namespace detail;
  require(0 < options.effort && options.effort <= kMostEffort,
          "effort must be above 0 and at most ", kMostEffort, ", but is ", options.effort,
          ". Choose a value in that range.");
  Job job(execution);
  const Labels labels(data, true, job);
  const std::vector<double> costs = labels.costs(options.class_weight);
  // The families estimate plain probabilities; the costs multiply only the result.
  const Problem problem = {labels, labels.costs({}), auto_splits(options, labels)};
  std::map<Scaling, Scaler> scalers;
  for (const Scaling scaling : {Scaling::standard, Scaling::robust}) {
    scalers[scaling] = Scaler(data.X, scaling, job);
  }
  const std::vector<ScaledFamily> families =
      plan_families({labels.n_rows(), fewest_training_rows(problem.splits),
                     scalers[Scaling::standard].n_features(), labels.n_classes(),
                     stays_sparse(data.X), options.effort},
                    options.seed);
  Assembly assembly = assemble(data.X, scalers, problem, families, job);

  auto model = std::make_shared<AutoModel>();
  model->describe(data, labels);
  std::vector<Stack::Input> inputs;
  inputs.reserve(families.size());
  for (Index m = 0; m < std::ssize(families); ++m) {
    inputs.push_back({families[m].family.recipe.ballot, &assembly.votes[m].shares});
  }
  model->stack = Stack(inputs, labels, costs, problem.splits, model->cross_fit.emplace(), job);
  for (Index m = 0; m < std::ssize(families); ++m) {
    model->families.push_back(
        {describe(families[m]), held_out_error(assembly.votes[m].shares, labels)});
  }
  const std::vector<Index> kept = model->stack.prune();
  const std::vector<double> shares = model->stack.shares();
  for (Index i = 0; i < std::ssize(kept); ++i) model->families[kept[i]].weight = shares[i];
  model->committee = std::move(assembly.committee);
  model->committee.keep_only(kept);
  return AutoProjectionClassifier(Classifier(model));
}

const std::vector<FamilyReport>& AutoProjectionClassifier::families() const {
  return static_cast<const detail::AutoModel&>(model()).families;
}

}  // namespace rpensemble
