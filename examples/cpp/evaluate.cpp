// Evaluates the automatic classifier on a text file, in which each row is a class number and then
// the features. usage: evaluate TABLE_FILE N_FEATURES SEED
#include <cstdio>
#include <fstream>
#include <iostream>
#include <iterator>
#include <rpensemble/rpensemble.hpp>

int main(int count, char** arguments) try {
  if (count != 4) throw std::invalid_argument("usage: evaluate TABLE_FILE N_FEATURES SEED");
  std::ifstream file(arguments[1]);
  const std::vector<double> table(std::istream_iterator<double>(file), {});
  const rpensemble::Index width = 1 + std::stoll(arguments[2]);
  const auto n_values = static_cast<rpensemble::Index>(table.size());
  if (!file.eof() || width < 2 || n_values == 0 || n_values % width != 0) {
    throw std::invalid_argument("Each row needs a class number and its features.");
  }
  rpensemble::TrainingData data({&table[1], n_values / width, width - 1, width, 1}, {});
  for (rpensemble::Index at = 0; at < n_values; at += width)
    data.y.push_back(static_cast<int>(table[at]));

  rpensemble::AutoProjectionOptions model;
  rpensemble::EvaluationOptions options;
  model.seed = options.seed = std::stoull(arguments[3]);
  const rpensemble::Evaluation result = rpensemble::evaluate(data, model, options);

  std::cout << result.method << '\n';
  for (const rpensemble::Metric& metric : result.metrics) {
    std::printf("%-15s %.9f (%.9f to %.9f)\n", metric.name.c_str(), metric.estimate, metric.lower,
                metric.upper);
  }
  const rpensemble::PermutationTest& test = result.permutations.value();
  std::printf("p = %.9f, from %zu permutations\n", test.p_value, test.permuted.size());
  for (const std::string& note : result.notes) std::cout << note << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
