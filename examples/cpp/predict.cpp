// Prints the label and the probabilities of each row of a text file of numbers.
// usage: predict MODEL_FILE ROWS_FILE
#include <fstream>
#include <iostream>
#include <iterator>
#include <rpensemble/rpensemble.hpp>

int main(int count, char** arguments) try {
  if (count != 3) throw std::invalid_argument("usage: predict MODEL_FILE ROWS_FILE");
  const rpensemble::Classifier model = rpensemble::load(arguments[1]);

  std::ifstream file(arguments[2]);
  const std::vector<double> values(std::istream_iterator<double>(file), {});
  const auto n_values = static_cast<rpensemble::Index>(values.size());
  if (!file.eof() || n_values % model.n_features() != 0) {
    throw std::invalid_argument("The rows need " + std::to_string(model.n_features()) +
                                " numbers each, separated by spaces.");
  }
  const rpensemble::MatrixView X(values.data(), n_values / model.n_features(), model.n_features());

  const std::vector<double> proba = model.predict_proba(X);
  auto next = proba.begin();
  std::cout.precision(17);
  for (const int label : model.predict(X)) {
    std::cout << (model.class_names().empty() ? std::to_string(label) : model.class_names()[label]);
    for (int k = 0; k < model.n_classes(); ++k) std::cout << '\t' << *next++;
    std::cout << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
