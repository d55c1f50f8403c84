#include "stack/link.hpp"

#include <algorithm>
#include <cmath>

#include "support/median.hpp"

namespace rpensemble::detail {
namespace {

/// These keep a unanimous vote, or a probability of 0, from being certain.
constexpr double kPseudocountOfVotes = 0.1;
constexpr double kPseudocountOfProbabilities = 0.2;
constexpr double kDamping = 1.5;

/// The gap between the two largest values.
double margin(std::vector<double>& values) {
  std::ranges::partial_sort(values, values.begin() + 2, std::greater());
  return values[0] - values[1];
}

/// A class that is never held out is mostly a small one, whose few votes the pseudocount would
/// swamp, with no held-out row to show it. They count for more, as it is smaller than the others.
std::vector<double> vote_baselines(const Labels& labels, const std::vector<bool>& tested) {
  Index smallest_tested = labels.n_rows();
  for (Index k = 0; k < labels.n_classes(); ++k) {
    if (tested[k]) smallest_tested = std::min(smallest_tested, labels.counts[k]);
  }
  std::vector<double> baselines;
  for (const Index count : labels.counts) {
    const double ratio = static_cast<double>(count) / static_cast<double>(smallest_tested);
    baselines.push_back(std::clamp(ratio, 0.1, 1.0));
  }
  return baselines;
}

}  // namespace

Link Link::fit(ScoreKind kind, const HeldOut& scores, const Labels& labels) {
  const Index n_classes = labels.n_classes();
  const bool votes = kind == ScoreKind::vote_shares;
  Link link = {.logarithmic = kind == ScoreKind::log_odds || kind == ScoreKind::margins,
               .baseline = votes ? std::vector<double>(n_classes, 1) : labels.frequencies(),
               .pseudocount = votes ? kPseudocountOfVotes : kPseudocountOfProbabilities,
               .center = std::vector<double>(n_classes)};
  for (Index k = 0; kind == ScoreKind::log_odds && k < n_classes; ++k)
    link.center[k] = std::log(link.baseline[k]);

  std::vector<double> own(n_classes);
  const auto for_each_row = [&](const auto& visit) {
    for (Index row = 0; row < labels.n_rows(); ++row) {
      if (!scores.covers(row)) continue;
      scores.mean(row, own.data());
      link.apply(own.data(), own.data());
      visit(row);
    }
  };
  std::vector<bool> tested(n_classes);
  for_each_row([&](Index row) { tested[labels.y[row]] = true; });
  const bool several_tested = std::ranges::count(tested, true) > 1;
  if (votes && several_tested) link.baseline = vote_baselines(labels, tested);
  std::vector<double> means(n_classes);
  double count = 0;
  for_each_row([&](Index) {
    ++count;
    for (Index k = 0; k < n_classes; ++k) means[k] += (own[k] - means[k]) / count;
  });
  // Votes may crowd into any corner, so an average vote is taken to favour no class. That says
  // nothing unless the rows are of several.
  if (votes && several_tested) link.center = std::move(means);

  std::vector<double> margins;
  for_each_row([&](Index) { margins.push_back(margin(own)); });
  if (!margins.empty()) {
    // The floor keeps a learner with nothing to say from having its rounding errors magnified.
    link.scale = std::max(upper_median(margins), link.logarithmic || votes ? 0.01 : 0.05);
  }
  if (link.logarithmic) link.damping = kDamping;
  return link;
}

Link Link::read(const Record& family, Index n_classes) {
  return {family.between("logarithmic", false, true),
          family.list<double>("baseline", n_classes),
          family.value<double>("pseudocount"),
          family.list<double>("center", n_classes),
          family.value<double>("scale"),
          family.value<double>("damping")};
}

void Link::store(Record& family) const {
  family.set("logarithmic", logarithmic).set("baseline", baseline).set("pseudocount", pseudocount);
  family.set("center", center).set("scale", scale).set("damping", damping);
}

void Link::apply(const double* scores, double* evidence) const {
  constexpr double kFurthest = 20;
  const Index n_classes = std::ssize(center);
  for (Index k = 0; k < n_classes; ++k) {
    const double own = logarithmic ? scores[k] : std::log(scores[k] / baseline[k] + pseudocount);
    evidence[k] = (own - center[k]) / scale;
  }
  if (!(damping > 0)) return;
  const double highest = *std::max_element(evidence, evidence + n_classes);
  for (Index k = 0; k < n_classes; ++k) {
    const double behind = (highest - evidence[k]) / damping;
    evidence[k] = behind == 0 ? 0 : -damping * std::log1p(std::min(kFurthest, behind));
  }
}

}  // namespace rpensemble::detail
