// The calibrator against SciPy's fit of the same objective.
#include "stack/calibrator.hpp"

#include <fstream>

#include "study/outcomes/classes.hpp"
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
    const Problem problem(study_of_classes({unused.X(), read_numbers<int>(in, n)}, false, job));
    // Any scorer of margins will do.
    const Features features(unused.X(), standard_scores(unused.X(), job), job);
    const SharedScorer scorer =
        make_learner({"row_size"})->cross_fit({features, problem}, {}, job).scorer;
    std::vector<FamilyFit> fits(n_families, {{scorer, HeldOut(problem)}});
    for (FamilyFit& fit : fits) {
      fit.held_out.add(
          numbers_below(n),
          RowMatrix::Map(read_numbers<double>(in, n * n_classes).data(), n, n_classes));
    }
    const Calibrator calibrator(problem, fits, Combination::weighted, job);
    const Coefficients found = calibrator.fit(calibrator.covered(), nullptr, job).together;
    CHECK(are_close(found.weights, read_numbers<double>(in, n_families), 2e-3));
    CHECK(are_close(calibrator.offsets(found), read_numbers<double>(in, n_classes), 2e-3));
  }
  CHECK(n_cases == 4);
}

}  // namespace
}  // namespace testing
