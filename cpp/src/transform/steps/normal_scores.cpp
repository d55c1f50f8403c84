// Makes each feature roughly normal, by a broken line that takes five of its quantiles to those of
// the normal distribution. Where two quantiles are equal the line is a step, with that value
// halfway up, so that "exactly zero" stands apart from "nearly zero".
#include <array>

#include "data/columns.hpp"
#include "kernels/dispatch.hpp"
#include "transform/step.hpp"

namespace rpensemble::detail {
namespace {

constexpr std::array kShares = {0.0, 0.16, 0.5, 0.84, 1.0};
/// The rise of each piece. The ends of the line are at the 1% points.
constexpr std::array kHeights = {1.33F, 1.0F, 1.0F, 1.33F};
constexpr Index kPieces = std::ssize(kHeights);

class NormalScores : public Step {
 public:
  NormalScores(std::vector<float> knots, std::vector<float> heights)
      : knots_(std::move(knots)), heights_(std::move(heights)) {}

  void apply(const FeatureRows& rows) const override {
    kernels::active().broken_lines(rows.values, rows.n_rows, rows.width, knots_.data(),
                                   heights_.data(), std::ssize(heights_));
  }
  Record record() const override {
    return Record("normal_scores").set("knots", knots_).set("heights", heights_);
  }

 private:
  /// [knot][feature]
  std::vector<float> knots_;
  std::vector<float> heights_;
};

}  // namespace

SharedStep fit_normal_scores(const FeatureRows& rows, double /*setting*/, Job& job) {
  std::vector<float> knots((kPieces + 1) * rows.width);
  const auto measure = [&](Index j, const Column& sorted) {
    for (Index i = 0; i <= kPieces; ++i) {
      knots[i * rows.width + j] = static_cast<float>(quantile(sorted, kShares[i]));
    }
  };
  for_each_sorted_column(rows.view(), numbers_below(rows.width), job, measure);
  return std::make_shared<NormalScores>(std::move(knots),
                                        std::vector(kHeights.begin(), kHeights.end()));
}

SharedStep read_normal_scores(const Record& record, Index width) {
  auto heights = record.list<float>("heights");
  require_stored(std::ssize(heights) <= kernels::kMostPieces, "heights");
  auto knots = record.list<float>("knots", (std::ssize(heights) + 1) * width);
  return std::make_shared<NormalScores>(std::move(knots), std::move(heights));
}

}  // namespace rpensemble::detail
