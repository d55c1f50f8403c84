// `evaluate`, for callers in C++.
#include "testing.hpp"

namespace testing {
namespace {

/// Gives class 1 to the rows whose first feature is over 2.
std::vector<double> fixed_rule(const TrainingData& /*data*/, const MatrixView& X) {
  std::vector<double> proba;
  for (Index i = 0; i < X.n_rows; ++i) {
    const double second = X.at(i, 0) > 2 ? 0.9 : 0.1;
    proba.insert(proba.end(), {1 - second, second});
  }
  return proba;
}

TEST(a_function_is_evaluated_on_the_rows_that_it_was_asked_for) {
  const Blobs blobs(40, 3, 2, 3);
  const Evaluation found = evaluate(blobs.data(), fixed_rule, {.n_permutations = 19});
  double error = 0;
  for (Index i = 0; i < 40; ++i) {
    error += (blobs.X().at(i, 0) > 2) != (blobs.y[i] == 1) ? 1.0 / 40 : 0;
    CHECK(found.proba(i, 1) == (blobs.X().at(i, 0) > 2 ? 0.9 : 0.1));
  }
  CHECK(found.metrics[0].name == "error" && error > 0 &&
        std::abs(found.metrics[0].estimate - error) < 1e-12);
  CHECK(found.permutations.value().p_value == 0.05);
}

TEST(an_ensemble_is_evaluated_alike_on_any_threads_and_can_be_cancelled) {
  const Blobs blobs(30, 5, 3);
  const auto run = [&](Index n_permutations, const Execution& execution) {
    return evaluate(blobs.data(), small_options(), {n_permutations}, execution);
  };
  const Evaluation serial = run(4, {.n_threads = 1});
  const Evaluation threaded = run(4, {.n_threads = 3});
  CHECK(serial.proba == threaded.proba && serial.metrics[4].name == "recall_0");
  CHECK(serial.permutations.value().permuted == threaded.permutations.value().permuted);
  CHECK(throws<Cancelled>("cancelled",
                          [&] { run(1'000'000, {.on_progress = [](double) { return false; }}); }));
}

TEST(a_function_that_answers_wrongly_is_named) {
  const Blobs blobs(20, 3);
  const auto refused = [&](const std::string& words, Index n_for_row, double value) {
    const auto answer = [&](const TrainingData&, const MatrixView& X) {
      return std::vector(n_for_row * X.n_rows, value);
    };
    return throws<InvalidArgument>(words, [&] { evaluate(blobs.data(), answer); });
  };
  CHECK(refused("has 2 entries", 1, 0.5));
  CHECK(refused("not finite", 2, std::nan("")));
}

}  // namespace
}  // namespace testing
