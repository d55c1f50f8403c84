// Times one case of sweep.py without Python, and prints the seconds to fit and to predict.
// usage: time_case DATA_FILE name=value ...
// The file holds the training rows and then the rows to predict; row i is of class i % classes.
#include <fstream>
#include <iostream>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "rpensemble/rpensemble.hpp"
#include "timing.hpp"

namespace {

using namespace rpensemble;
using Settings = std::map<std::string, std::string>;

RandomProjectionOptions ensemble_options(const Settings& settings, Index n_classes) {
  const std::map<std::string, ErrorEstimate> errors = {
      {"auto", ErrorEstimate::automatic},
      {"resubstitution", ErrorEstimate::resubstitution},
      {"loo", ErrorEstimate::leave_one_out},
      {"split", ErrorEstimate::split}};
  const std::map<std::string, Threshold> thresholds = {{"cross_fit", Threshold::cross_fit},
                                                       {"empirical", Threshold::empirical},
                                                       {"fixed", Threshold::fixed}};
  return {.base = {settings.at("model")},
          .n_components = {std::stol(settings.at("d"))},
          .n_blocks = std::stol(settings.at("n_blocks")),
          .projection = settings.at("projection"),
          .error = errors.at(settings.at("error")),
          .threshold = thresholds.at(settings.at("threshold")),
          .vote_weights = std::vector(n_classes, 1.0)};
}

Classifier fit(const Settings& settings, const TrainingData& data, Index n_classes,
               const Execution& execution) {
  const std::string& model = settings.at("model");
  if (model == "auto") return AutoProjectionClassifier::fit(data, {}, execution);
  if (model == "panel") return AutoProjectionClassifier::fit(data, {.max_features = 10}, execution);
  if (model == "weighted") return WeightedNeighborsClassifier::fit(data, {}, execution);
  if (model == "local") return LocalNeighborsClassifier::fit(data, {}, execution);
  return RandomProjectionClassifier::fit(data, ensemble_options(settings, n_classes), execution);
}

void use(const Settings& settings, const Classifier& model, const MatrixView& X,
         const Execution& execution) {
  const std::string& method = settings.at("method");
  if (method == "predict") {
    std::ignore = model.predict(X, execution);
    return;
  }
  const auto inspect = [&](const ProjectionEnsemble& ensemble) {
    return method == "explain" ? ensemble.explain(X, execution).values
                               : ensemble.typicality(X, execution);
  };
  settings.at("model") == "auto" ? inspect(AutoProjectionClassifier(model))
                                 : inspect(RandomProjectionClassifier(model));
}

template <class T>
void time_case(const std::string& path, const Settings& settings) {
  const Index n = std::stol(settings.at("n"));
  const Index p = std::stol(settings.at("p"));
  const Index batch = std::stol(settings.at("batch"));
  const Index n_classes = std::stol(settings.at("n_classes"));
  const double budget = std::stod(settings.at("budget"));
  const Execution execution = {.n_threads = std::stoi(settings.at("threads"))};
  std::vector<T> values((n + batch) * p);
  std::ifstream file(path, std::ios::binary);
  file.exceptions(std::ios::failbit);
  file.read(reinterpret_cast<char*>(values.data()), std::ssize(values) * Index{sizeof(T)});
  TrainingData data({values.data(), n, p}, std::vector<int>(n));
  for (Index i = 0; i < n; ++i) data.y[i] = static_cast<int>(i % n_classes);

  if (settings.at("model") == "signature") {
    std::cout << best_seconds([&] { find_signature(data, {}, execution); }, budget) << '\n';
    return;
  }
  std::optional<Classifier> model;
  std::cout << best_seconds([&] { model = fit(settings, data, n_classes, execution); }, budget)
            << ' ';
  const auto predict = [&](Index rows) {
    use(settings, *model, {&values[n * p], rows, p}, execution);
  };
  predict(1);
  std::cout << best_seconds([&] { predict(batch); }, budget) << '\n';
}

}  // namespace

int main(int count, char** arguments) try {
  Settings settings;
  for (int i = 2; i < count; ++i) {
    const std::string argument = arguments[i];
    settings[argument.substr(0, argument.find('='))] = argument.substr(argument.find('=') + 1);
  }
  (settings.at("dtype") == "float32" ? time_case<float> : time_case<double>)(arguments[1],
                                                                             settings);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
