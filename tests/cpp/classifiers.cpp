// The public interface.
#include <algorithm>
#include <array>
#include <filesystem>
#include <limits>
#include <numeric>
#include <random>

#include "testing.hpp"

namespace testing {
namespace {

TEST(every_classifier_learns_alike_on_any_threads_and_survives_a_file) {
  const auto path =
      std::filesystem::temp_directory_path() / detail::text("model-", std::random_device()());
  for (const Blobs& blobs : {Blobs(150, 4, 3), Blobs(14, 40, 2, 30)}) {
    TrainingData data = blobs.data();
    data.feature_names.assign(blobs.p, "name");
    const auto serial = fit_all(data, {.n_threads = 1});
    const auto threaded = fit_all(data, {.n_threads = 3});
    for (std::size_t i = 0; i < serial.size(); ++i) {
      CHECK(blobs.accuracy(serial[i]) > 0.7);
      CHECK(serial[i].serialize() == threaded[i].serialize());
      serial[i].save(path, "note");
      std::string note;
      const Classifier loaded = load(path, &note);
      CHECK(note == "note" && loaded.feature_names() == data.feature_names);
      CHECK(loaded.predict_proba(blobs.X()) == serial[i].predict_proba(blobs.X()));
    }
  }
  std::filesystem::remove(path);
}

TEST(every_base_and_projection) {
  for (const Blobs& blobs : {Blobs(83, 7, 2, 8), Blobs(33, 45, 3, 8)}) {
    for (const char* base : {"lda", "qda", "knn"}) {
      for (const char* projection : {"haar", "gaussian", "axis", "sparse", "exhaustive"}) {
        RandomProjectionOptions options = small_options();
        options.base = {base};
        options.projection = projection;
        options.n_components = {blobs.p < 10 ? 3 : 1};
        options.block_size = 23;
        options.scaling = Scaling::none;
        options.threshold = blobs.p < 10 ? Threshold::cross_fit : Threshold::empirical;
        const auto model = RandomProjectionClassifier::fit(blobs.data(), options);
        const std::vector<double> importances = model.feature_importances();
        CHECK(blobs.accuracy(model) > 0.9);
        CHECK(std::ranges::max_element(importances) == importances.begin());
        CHECK(std::ssize(model.projections({0})) == options.n_components[0] * blobs.p);
      }
    }
  }
}

TEST(threads_never_change_a_large_knn_ensemble) {
  // Rounded values tie, and then the least difference in rounding changes a vote.
  Blobs blobs(12'500, 3, 2, 1);
  for (double& value : blobs.values) value = std::round(value * 20) / 20;
  const RandomProjectionOptions options = {.base = {"knn"},
                                           .n_components = {2},
                                           .n_blocks = 3,
                                           .block_size = 1,
                                           .threshold = Threshold::empirical};
  const auto model = RandomProjectionClassifier::fit(blobs.data(), options, {.n_threads = 1});
  CHECK(model.serialize() ==
        RandomProjectionClassifier::fit(blobs.data(), options, {.n_threads = 3}).serialize());
  const std::vector<double> serial = model.predict_proba(blobs.X(), {.n_threads = 1});
  CHECK(model.predict_proba(blobs.X(), {.n_threads = 7}) == serial);
  for (const Index n : {1, 100}) {
    CHECK(model.predict_proba({blobs.values.data(), n, 3}) ==
          std::vector(serial.begin(), serial.begin() + 2 * n));
  }
  CHECK(blobs.accuracy(model) > 0.6);
}

TEST(floats_columns_and_sparse_rows_are_the_same_data) {
  Blobs blobs(40, 5);
  std::vector<float> by_column(200);
  std::vector<double> stored;
  std::vector<std::int32_t> columns;
  std::vector<Index> starts = {0};
  for (Index i = 0; i < 40; ++i) {
    for (std::int32_t j = 0; j < 5; ++j) {
      const double value = blobs.values[i * 5 + j] = std::round(blobs.values[i * 5 + j]);
      by_column[Index{j} * 40 + i] = static_cast<float>(value);
      if (value == 0) continue;
      stored.push_back(value);
      columns.push_back(j);
    }
    starts.push_back(std::ssize(stored));
  }
  const auto votes = [&](const MatrixView& X) {
    return RandomProjectionClassifier::fit({X, blobs.y}, small_options()).vote_fractions(X);
  };
  CHECK(votes({by_column.data(), 40, 5, 1, 40}) == votes(blobs.X()));
  CHECK(votes(MatrixView::sparse_rows(stored.data(), columns.data(), starts.data(), 40, 5)) ==
        votes(blobs.X()));
}

/// Splits its one coordinate halfway between the two class means.
struct Midpoint : CustomBase, FittedBase {
  [[nodiscard]] std::shared_ptr<FittedBase> fit(const MatrixView& Z,
                                                const std::vector<int>& y) const override {
    auto fitted = std::make_shared<Midpoint>();
    for (Index i = 0; i < Z.n_rows; ++i) {
      fitted->means[y[i]] += Z.at(i, 0) / static_cast<double>(std::ranges::count(y, y[i]));
    }
    return fitted;
  }
  [[nodiscard]] std::vector<int> predict(const MatrixView& Z) const override {
    std::vector<int> labels(Z.n_rows);
    for (Index i = 0; i < Z.n_rows; ++i) {
      labels[i] = std::abs(Z.at(i, 0) - means[1]) < std::abs(Z.at(i, 0) - means[0]) ? 1 : 0;
    }
    return labels;
  }

  std::array<double, 2> means = {};
};

TEST(a_custom_base_agrees_with_its_built_in_twin) {
  const Blobs blobs(60, 6, 2, 2);
  RandomProjectionOptions options = {.base = {"lda"},
                                     .n_components = {1},
                                     .n_blocks = 20,
                                     .block_size = 3,
                                     .error = ErrorEstimate::resubstitution};
  const auto built_in = RandomProjectionClassifier::fit(blobs.data(), options);
  options.base = {std::make_shared<Midpoint>()};
  const auto custom = RandomProjectionClassifier::fit(blobs.data(), options);
  CHECK(custom.predict_proba(blobs.X()) == built_in.predict_proba(blobs.X()));
  const RandomProjectionClassifier bare(deserialize(custom.serialize()));
  CHECK(throws<InvalidArgument>("missing", [&] { return bare.predict(blobs.X()); }));
  CHECK(bare.with_custom_members(custom.custom_members()).predict(blobs.X()) ==
        custom.predict(blobs.X()));
}

TEST(a_remote_search_gives_the_local_model) {
  const Blobs blobs(40, 60);
  Execution execution;
  execution.remote_search = [&](const std::string& request) {
    return std::vector{search_part(blobs.data(), request, 1, 2),
                       search_part(blobs.data(), request, 0, 2)};
  };
  CHECK(RandomProjectionClassifier::fit(blobs.data(), small_options(), execution).serialize() ==
        RandomProjectionClassifier::fit(blobs.data(), small_options()).serialize());
}

TEST(the_progress_callback_can_cancel) {
  const Blobs blobs(100, 10);
  std::vector<double> shares;
  const Execution execution = {.n_threads = 2, .on_progress = [&](double share) {
                                 shares.push_back(share);
                                 return shares.size() < 2;
                               }};
  CHECK(throws<Cancelled>("cancelled", [&] {
    RandomProjectionClassifier::fit(blobs.data(), {.n_blocks = 10'000, .block_size = 100'000},
                                    execution);
  }));
  CHECK(shares.size() == 2 && shares[0] <= shares[1] && shares[1] < 1);
}

TEST(bad_input_is_named) {
  const Blobs blobs(30, 3);
  const auto refused = [](const std::string& words, const TrainingData& data,
                          const RandomProjectionOptions& options = {}) {
    return throws<InvalidArgument>(words, [&] { RandomProjectionClassifier::fit(data, options); });
  };
  Blobs bad = blobs;
  bad.values[7] = std::numeric_limits<double>::quiet_NaN();
  CHECK(refused("NaN in column 1 (row 2). Impute", bad.data()));
  bad.values[7] = std::numeric_limits<double>::infinity();
  CHECK(refused("infinity in column 1", bad.data()));
  CHECK(refused("only one class", {blobs.X(), std::vector(30, 0)}));
  CHECK(refused("y has 2 entries", {blobs.X(), {0, 1}}));
  CHECK(refused("Class 1 has no rows", {{blobs.values.data(), 2, 3}, {0, 2}}));
  CHECK(refused("class number -1", {{blobs.values.data(), 2, 3}, {-1, 1}}));
  CHECK(refused("columns. Pass at most", {{blobs.values.data(), 30, Index{1} << 62}, blobs.y}));
  CHECK(refused("n_components is 4", blobs.data(), {.n_components = {4}}));
  CHECK(refused("n_blocks must be", blobs.data(), {.n_blocks = Index{1} << 62}));

  const Classifier model = WeightedNeighborsClassifier::fit(blobs.data());
  CHECK(throws<InvalidArgument>("has 2 features",
                                [&] { return model.predict({blobs.values.data(), 5, 2}); }));
  CHECK(throws<InvalidArgument>("of kind", [&] { return RandomProjectionClassifier(model); }));
  CHECK(model.predict({blobs.values.data(), 0, 3}).empty());
}

TEST(version_1_files_open) {
  Index n_files = 0;
  for (const auto& entry : std::filesystem::directory_iterator(DATA_FOLDER "/version_1")) {
    if (entry.path().extension() != ".rpe") continue;
    const Classifier model = load(entry.path());
    const std::vector<double> proba = model.predict_proba(Blobs(1, model.n_features()).X());
    CHECK(std::ssize(model.class_names()) == model.n_classes());
    CHECK(std::abs(std::accumulate(proba.begin(), proba.end(), 0.0) - 1) < 1e-12);
    ++n_files;
  }
  CHECK(n_files >= 35);
}

}  // namespace
}  // namespace testing
