// A study's folds, permutations and worth.
#include <map>
#include <set>

#include "study/outcomes/classes.hpp"
#include "testing.hpp"

namespace testing {
namespace {

using namespace detail;

Study study_with(const std::vector<int>& y, const Rows& groups = {}) {
  return Study(std::make_shared<Classes>(Levels(y, std::ranges::max(y) + 1)), groups);
}

TEST(permutations_keep_the_design_and_are_equally_likely) {
  const Study study = study_with({0, 0, 1, 1, 1, 0, 1, 1, 0, 0, 1, 0, 0, 1, 1},
                                 {0, 0, 1, 1, 1, 2, 3, 3, 4, 4, 4, 5, 5, 5, 5});
  std::map<std::vector<int>, int> counts;
  for (Key key = 0; key < 10'800; ++key) ++counts[study.permuted(key).levels().of_row];
  CHECK(study.n_permutations() == 6 * 3 * 6 && counts.size() == 108);
  for (const auto& [y, count] : counts) {
    CHECK(y[0] == y[1] && y[2] == y[3] && y[3] == y[4] && y[6] == y[7]);
    CHECK(y[0] + y[2] + y[5] + y[6] == 2 && y[8] + y[9] + y[10] == 1 &&
          y[11] + y[12] + y[13] + y[14] == 2);
    CHECK(60 < count && count < 140);
  }
}

TEST(folds_test_each_row_once_and_part_no_group_or_copy) {
  for (Key key = 0; key < 40; ++key) {
    Random random(key);
    Blobs blobs(20 + random.below(40), 6, 2 + static_cast<int>(random.below(3)), 1, key);
    TrainingData data = blobs.data();
    for (Index row = 0; row < blobs.n; ++row)
      data.groups.push_back(static_cast<int>(random.below(12)));
    std::copy_n(blobs.values.begin(), 6, blobs.values.end() - 6);
    data.y.back() = data.y[0];
    Job job({});
    const DistinctRows rows(data.X, study_of_classes(data, false, job), job);
    CHECK(rows.X.n_rows == blobs.n - 1 && rows.study.place_of(blobs.n - 1) == 0 &&
          rows.study.repeats()[0] == 2);
    data.groups.back() = data.groups[0];
    std::multiset<Index> tested;
    for (const Split& split : rows.whole.folds({}, key)) {
      tested.insert(split.test.begin(), split.test.end());
      CHECK(std::ssize(split.train) + std::ssize(split.test) == blobs.n);
      for (const Index row : split.test) {
        CHECK(std::ranges::none_of(
            split.train, [&](Index other) { return data.groups[other] == data.groups[row]; }));
      }
    }
    CHECK(std::ranges::equal(tested, numbers_below(blobs.n)));
  }
}

TEST(cross_fitting_trains_on_every_class_in_the_same_shares) {
  std::vector<int> y(47);
  std::fill_n(y.begin(), 8, 1);
  y.back() = 2;
  const Study study = study_with(y);
  const std::vector<Split> splits = study.cross_fitting_splits({}, 2, 0);
  CHECK(splits.size() == 10);
  for (const Split& split : splits) {
    const std::vector<Index> sizes = study.levels().of_rows(split.train).sizes;
    CHECK(sizes[1] == 6 && sizes[2] == 1 && study.levels().of_rows(split.test).sizes[2] == 0);
  }
}

TEST(rows_are_worth_what_the_variance_of_their_mean_shows) {
  // In 200 groups of 5, the design effect is 1 + 4 times the correlation within a group.
  Rows groups = numbers_below(1000);
  for (auto& group : groups) group /= 5;
  const Study study = study_with(std::vector<int>(1000), groups);
  const Rows rows = numbers_below(1000);
  CHECK(study.least_worth(rows) == 200);
  for (const double correlation : {0.0, 0.5, 1.0}) {
    double design_effect = 0;
    for (Key key = 0; key < 50; ++key) {
      Random random(key);
      std::vector<double> values;
      for (const Index group : groups) {
        const bool is_shared = random.uniform() < std::sqrt(correlation);
        values.push_back(
            (is_shared ? Random(derive(key, group)).uniform() : random.uniform()) < 0.3 ? 1 : 0);
      }
      design_effect += 1000 / study.worth(rows, values) / 50;
    }
    CHECK(std::abs(design_effect - (1 + 4 * correlation)) < 0.25);
  }
}

}  // namespace
}  // namespace testing
