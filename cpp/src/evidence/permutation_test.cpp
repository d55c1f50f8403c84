// Without a number of permutations, the test stops once so many have matched the true outcomes that
// more could not make the p-value small (Besag and Clifford, 1991).
#include "evidence/evaluate.hpp"

namespace rpensemble::detail {
namespace {

constexpr Index kMostPermutations = 1'000'000;
/// The least p-value is then 0.005.
constexpr Index kMostAutomatic = 199;
constexpr Index kPermutedFolds = 5;
/// The matches that end the test. With 10 of 199, it ends only where p is over 0.05. Short fits are
/// cheap, so they go on until a p-value near 0.25 is known to within a seventh.
constexpr Index kMatchesOfWholeFits = 10;
constexpr Index kMatchesOfShortFits = 45;
/// Short fits share their preparation within a call, so they are asked for many at a time.
constexpr Index kShortFitsAtOnce = 150;

/// Of permutations [first, end). Number 0 is the true outcomes.
std::vector<double> strengths_of(const Study& study, const Procedure& procedure, Index first,
                                 Index end, Key seed, Job& job) {
  std::vector<Fold> folds;
  std::vector<Partition> partitions;
  for (Index number = first; number < end; ++number) {
    Study permuted =
        number == 0 ? study : study.permuted(derive(seed, Stream::permutations, number));
    if (procedure.signal_strengths) {
      folds.push_back(describe(permuted, {numbers_below(study.n_rows()), {}}, true));
    } else {
      partitions.emplace_back(std::move(permuted), kPermutedFolds, seed);
    }
  }
  std::vector<double> strengths;
  if (procedure.signal_strengths) {
    strengths = procedure.signal_strengths(folds);
    require_length("What signal_strengths returns", std::ssize(strengths), end - first, "folds");
    require(!as_array(strengths).isNaN().any(), "signal_strengths gave NaN. Give a number.");
    job.advance(kPermutedFolds * (end - first));
    job.checkpoint();
    return strengths;
  }
  for (const HeldOutPredictions& found : predict_held_out(procedure, partitions, true, job)) {
    const Study& permuted = partitions[strengths.size()].study;
    strengths.push_back(permuted.outcome().strength(permuted, found));
  }
  return strengths;
}

}  // namespace

void require_permutable(const Study& study, std::optional<Index> n_permutations) {
  require_range("n_permutations", n_permutations.value_or(0), 0, kMostPermutations);
  const double count = study.n_permutations();
  require(n_permutations == 0 || count >= 20, "These ", study.n_groups(),
          study.groups().empty() ? " rows" : " groups",
          " are too few to permute: their labels have ", "only ", count,
          " arrangements, so no p-value could reach 0.05. Add some, or pass ", "n_permutations=0.");
}

PermutationTest test_permutations(const Study& study, const Procedure& procedure,
                                  const EvaluationOptions& options, Job& job) {
  const bool is_short = procedure.signal_strengths != nullptr;
  const Index total = options.n_permutations.value_or(kMostAutomatic);
  const Index automatic = is_short ? kMatchesOfShortFits : kMatchesOfWholeFits;
  const Index enough = options.n_permutations ? total + 1 : automatic;
  const Index most = is_short ? kShortFitsAtOnce : ceil_div(procedure.n_at_once, kPermutedFolds);
  Pace pace(is_short ? 4 * ceil_div(procedure.n_at_once, 10) : most,
            is_short ? std::max(most, procedure.n_at_once) : most);
  job.plan(kPermutedFolds * (total + 1));
  PermutationTest test = {is_short ? "held-out log likelihood gained for each row"
                                   : study.outcome().strength_name()};
  Index n_matches = 0;
  for (Index next = 0; next <= total && n_matches < enough; pace.adjust()) {
    // A few more than would end the test, at the rate of matches so far.
    const Index wanted =
        5 + (enough - n_matches) * std::max<Index>(next, 1) / std::max<Index>(n_matches, 1);
    const Index end = std::min({next + wanted, next + pace.size(), total + 1});
    for (const double strength : strengths_of(study, procedure, next, end, options.seed, job)) {
      if (next++ == 0) {
        test.observed = strength;
      } else if (n_matches < enough) {
        test.permuted.push_back(strength);
        n_matches += strength < test.observed - 1e-9 ? 0 : 1;
      }
    }
  }
  const double itself = n_matches < enough ? 1 : 0;
  test.p_value = (static_cast<double>(n_matches) + itself) /
                 (static_cast<double>(test.permuted.size()) + itself);
  return test;
}

}  // namespace rpensemble::detail
