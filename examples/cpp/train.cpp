// Fits an ensemble with no Python, saves it as ring.rpe, and checks the copy that it loads.
#include <iostream>
#include <random>
#include <rpensemble/rpensemble.hpp>

int main() try {
  // Class 1 lies outside a circle in the first two of 30 features.
  constexpr rpensemble::Index kRows = 300;
  constexpr rpensemble::Index kFeatures = 30;
  std::mt19937 generator(std::random_device{}());
  std::normal_distribution<double> normal;
  std::vector<double> values(kRows * kFeatures);
  for (double& value : values) value = normal(generator);
  const rpensemble::MatrixView X(values.data(), kRows, kFeatures);
  rpensemble::TrainingData data(X, {});
  data.class_names = {"inside", "outside"};
  for (rpensemble::Index i = 0; i < kRows; ++i) {
    data.y.push_back(X.at(i, 0) * X.at(i, 0) + X.at(i, 1) * X.at(i, 1) > 1.4 ? 1 : 0);
  }

  rpensemble::RandomProjectionOptions options;
  options.projection = "axis";
  options.n_components = {2};
  options.n_rounds = 3;
  const auto model = rpensemble::RandomProjectionClassifier::fit(data, options);
  if (const auto& cross_fit = model.cross_fit()) {
    std::cout << "estimated error " << cross_fit->error << '\n';
  }

  model.save("ring.rpe");
  return rpensemble::load("ring.rpe").predict(X) == model.predict(X) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
