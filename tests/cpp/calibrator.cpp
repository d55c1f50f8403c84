// The calibrator against SciPy's fit of the same objective.
#include "stack/calibrator.hpp"

#include <fstream>

#include "testing.hpp"

namespace testing {
namespace {

using namespace detail;

template <class T>
std::vector<T> read_numbers(std::istream& in, Index count) {
  std::vector<T> numbers(count);
  for (T& number : numbers) in >> number;
  return numbers;
}

TEST(the_calibrator_agrees_with_scipy) {
  std::ifstream in(DATA_FOLDER "/golden/calibrator/expected.txt");
  Job job({});
  Index n_cases = 0;
  for (Index n_families = 0, n = 0, n_classes = 0; in >> n_families >> n >> n_classes; ++n_cases) {
    const Blobs unused(n, 1);
    const Labels labels({unused.X(), read_numbers<int>(in, n)}, false, job);
    const Problem problem(labels, labels.costs({}));
    // Any scorer of margins will do.
    const Features features(unused.X(), standard_scores(unused.X(), job), job);
    const SharedScorer scorer = fit_learner("row_size", {features, problem}, {}, job).scorer;
    std::vector<LearnerFit> fits(n_families, {scorer, HeldOut(problem)});
    std::vector<const LearnerFit*> pointers;
    for (LearnerFit& fit : fits) {
      for (Index row = 0; row < n; ++row) {
        fit.held_out.add(0, 0, row, read_numbers<double>(in, n_classes).data(), 1);
      }
      pointers.push_back(&fit);
    }
    const Calibrator calibrator(problem, pointers, Combination::weighted, job);
    const Coefficients found = calibrator.fit(calibrator.covered(), nullptr, job).together;
    CHECK(are_close(found.weights, read_numbers<double>(in, n_families), 2e-3));
    CHECK(are_close(found.offsets, read_numbers<double>(in, n_classes), 2e-3));
  }
  CHECK(n_cases == 4);
}

}  // namespace
}  // namespace testing
