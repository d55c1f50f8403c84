// Just enough of a test harness to need no package, also when cross-compiling.
#pragma once

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>
#include <vector>

#include "rpensemble/rpensemble.hpp"
#include "support/check.hpp"
#include "support/random.hpp"
#include "transform/transform.hpp"

namespace testing {

using namespace rpensemble;

struct Case {
  const char* name;
  void (*run)();
};

inline std::vector<Case>& cases() {
  static std::vector<Case> all;
  return all;
}

#define TEST(name)                                                                  \
  void name();                                                                      \
  const bool name##_registered = (testing::cases().push_back({#name, name}), true); \
  void name()

inline void check(bool holds, const char* file, int line, const char* condition) {
  if (!holds) throw std::logic_error(detail::text(file, ":", line, ": ", condition));
}

#define CHECK(...) testing::check((__VA_ARGS__), __FILE__, __LINE__, #__VA_ARGS__)

/// Whether the call throws an Error whose message has these words.
template <class Error, class Call>
bool throws(const std::string& words, const Call& call) {
  try {
    call();
  } catch (const Error& error) {
    return std::string(error.what()).find(words) != std::string::npos;
  }
  return false;
}

inline bool are_close(const std::vector<double>& a, const std::vector<double>& b,
                      double tolerance) {
  return std::ranges::equal(a, b, [=](double x, double y) { return std::abs(x - y) <= tolerance; });
}

inline detail::TransformChoice standard_scores(const MatrixView& X, detail::Job& job) {
  return {std::make_shared<detail::Scaler>(detail::summarise_columns(X, Scaling::standard, job),
                                           Scaling::standard, X.n_rows),
          {}};
}

/// Normal classes whose means lie `shift` apart along the first feature.
struct Blobs {
  Blobs(Index rows, Index columns, int n_classes = 2, double shift = 4, detail::Key seed = 0)
      : n(rows), p(columns), values(n * p), y(n) {
    detail::Random random(seed);
    for (double& value : values) value = random.normal();
    for (Index i = 0; i < n; ++i) {
      y[i] = static_cast<int>(i % n_classes);
      values[i * p] += shift * y[i];
    }
  }

  [[nodiscard]] MatrixView X() const { return {values.data(), n, p}; }
  [[nodiscard]] TrainingData data() const { return {X(), y}; }
  [[nodiscard]] double accuracy(const Classifier& model) const {
    const std::vector<int> predicted = model.predict(X());
    double right = 0;
    for (Index i = 0; i < n; ++i) right += predicted[i] == y[i] ? 1 : 0;
    return right / static_cast<double>(n);
  }

  Index n;
  Index p;
  std::vector<double> values;
  std::vector<int> y;
};

inline RandomProjectionOptions small_options() {
  RandomProjectionOptions options;
  options.n_blocks = 21;
  options.block_size = 5;
  return options;
}

/// One of each classifier.
inline std::vector<Classifier> fit_all(const TrainingData& data, const Execution& execution = {}) {
  return {RandomProjectionClassifier::fit(data, small_options(), execution),
          AutoProjectionClassifier::fit(data, {.effort = 0.05}, execution),
          WeightedNeighborsClassifier::fit(data, {}, execution),
          LocalNeighborsClassifier::fit(data, {}, execution)};
}

}  // namespace testing
