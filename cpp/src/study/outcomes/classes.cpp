#include "study/outcomes/classes.hpp"

#include "study/intervals.hpp"
#include "support/votes.hpp"

namespace rpensemble::detail {
namespace {

using Eigen::ArrayXd;
using Eigen::MatrixXd;

/// The multinomial.
class LogLoss : public Loss {
 public:
  LogLoss(std::vector<int> y, Eigen::RowVectorXd log_shares)
      : y_(std::move(y)), log_shares_(std::move(log_shares)) {}

  double value(const MatrixXd& outputs) override {
    proba_ = outputs.rowwise() + log_shares_;
    totals_ = proba_.rowwise().maxCoeff();
    proba_.colwise() -= totals_;
    double loss = 0;
    for (Index i = 0; i < proba_.rows(); ++i) loss -= proba_(i, y_[i]);
    proba_ = proba_.array().max(-200.0).exp();
    totals_ = proba_.rowwise().sum();
    proba_.array().colwise() *= totals_.array().inverse().eval();
    // Each total is from 1 to the number of classes, so a few dozen can share a logarithm.
    for (Index first = 0; first < totals_.size(); first += 64)
      loss += std::log(totals_.segment(first, std::min<Index>(64, totals_.size() - first)).prod());
    return loss;
  }

  Slopes slopes() override {
    gradient_ = proba_;
    for (Index i = 0; i < proba_.rows(); ++i) --gradient_(i, y_[i]);
    return {gradient_, proba_, proba_};
  }

 private:
  std::vector<int> y_;
  Eigen::RowVectorXd log_shares_;
  MatrixXd proba_;
  MatrixXd gradient_;
  Eigen::VectorXd totals_;
};

class Probabilities : public Response {
 public:
  explicit Probabilities(std::vector<double> costs) : costs_(std::move(costs)) {}

  void apply(std::span<double> outputs) const override {
    const double highest = std::ranges::max(outputs);
    for (std::size_t k = 0; k < outputs.size(); ++k)
      outputs[k] = std::exp(outputs[k] - highest) * costs_[k];
    normalise_votes(outputs);
  }
  void invert(std::span<double> proba) const override {
    for (std::size_t k = 0; k < proba.size(); ++k)
      proba[k] = std::log(proba[k] / costs_[k] + 1e-300);
  }
  double shift(Index k) const override { return std::log(costs_[k]); }
  void store(Record& stack) const override { stack.set("costs", costs_); }

 private:
  std::vector<double> costs_;
};

/// Of the pairs of a row of class k and another: how many are in order, and how many there are.
/// Ties count half.
Eigen::Array2d count_pairs(const Levels& classes, const std::vector<double>& proba, int k,
                           const Rows& rows) {
  const auto score = [&](Index row) { return proba[row * classes.count() + k]; };
  std::vector<double> others;
  for (const Index row : rows) {
    if (classes.of_row[row] != k) others.push_back(score(row));
  }
  std::ranges::sort(others);
  Eigen::Array2d counts = {0, 0};
  for (const Index row : rows) {
    if (classes.of_row[row] != k) continue;
    const auto [first, end] = std::ranges::equal_range(others, score(row));
    counts += Eigen::Array2d(ratio((first - others.begin()) + (end - others.begin()), 2),
                             static_cast<double>(others.size()));
  }
  return counts;
}

/// Of each class against the rest, from the pairs within each pool, with van Elteren's weights. Two
/// rows of one subject make no pair, since they are easier to rank than two strangers'.
ArrayXd class_aucs(const Study& study, const HeldOutPredictions& found) {
  const Levels& classes = study.levels();
  std::vector<Rows> pools(std::ranges::max(found.pools) + 1);
  std::vector<Rows> subjects(study.groups().empty() || study.has_sites() ? 0 : study.n_groups());
  for (std::int32_t row = 0; row < study.n_rows(); ++row) {
    pools[found.pools[row]].push_back(row);
    if (!subjects.empty()) subjects[study.group_of(row)].push_back(row);
  }
  const auto auc = [&](int k) {
    const auto weighted = [&](const Rows& rows) -> Eigen::Array2d {
      return count_pairs(classes, found.proba, k, rows) / pools[found.pools[rows[0]]].size();
    };
    Eigen::Array2d counts = {0, 0};
    for (const Rows& rows : pools) counts += weighted(rows);
    for (const Rows& rows : subjects) counts -= weighted(rows);
    if (counts[1] < 1e-9)
      counts = count_pairs(classes, found.proba, k, numbers_below(study.n_rows()));
    return std::clamp(counts[0] / counts[1], 0.0, 1.0);
  };
  return as_array(collect(numbers_below(classes.count()), auc));
}

/// The size of a sample whose share would vary as this AUC does (Newcombe, 2006).
double worth_of_auc(double auc, double m, double n) {
  return m * n / (1 + ((m + n) / 2 - 1) * ((1 - auc) / (2 - auc) + auc / (1 + auc)));
}

}  // namespace

SharedOutcome Classes::of_rows(std::span<const std::int32_t> rows) const {
  return std::make_shared<Classes>(levels().of_rows(rows), names_);
}

std::vector<double> Classes::frequencies() const {
  return collect(levels().sizes, [&](Index size) { return ratio(size, levels().of_row.size()); });
}

// The class indicators less 1 / K, and weights with which every class counts the same.
Targets Classes::targets(std::span<const std::int32_t> rows) const {
  const Levels chosen = levels().of_rows(rows);
  const Index n = std::ssize(rows);
  const auto n_classes = static_cast<double>(n_outputs());
  Targets result = {MatrixXd::Constant(n, n_outputs() - 1, -1 / n_classes), Eigen::VectorXd(n)};
  for (Index i = 0; i < n; ++i) {
    const int k = chosen.of_row[i];
    if (k > 0) ++result.values(i, k - 1);
    result.weights[i] = ratio(1, chosen.sizes[k]) * ratio(n, n_classes);
  }
  return result;
}

// It scales the median gap between a row's two leading classes to 1.
Link Classes::link(ScoreKind kind, const Rows& rows, const RowMatrix& scores) const {
  // The pseudocounts keep a unanimous vote, or a probability of 0, from being certain.
  const bool votes = kind == ScoreKind::vote_shares;
  Link link = {.logarithmic = kind == ScoreKind::log_odds || kind == ScoreKind::margins,
               .baseline = votes ? std::vector<double>(n_outputs(), 1) : frequencies(),
               .pseudocount = votes ? 0.1 : 0.2,
               .center = std::vector<double>(n_outputs())};
  for (Index k = 0; kind == ScoreKind::log_odds && k < n_outputs(); ++k)
    link.center[k] = std::log(link.baseline[k]);
  RowMatrix evidence(scores.rows(), scores.cols());
  const auto apply_link = [&] {
    for (Index i = 0; i < scores.rows(); ++i) link.apply(&scores(i, 0), &evidence(i, 0));
  };
  const auto sizes = as_array(levels().sizes);
  const Eigen::ArrayX<bool> tested = as_array(levels().of_rows(rows).sizes) > 0;
  if (votes && tested.count() > 1) {
    // A class that is never held out is mostly a small one, whose few votes the pseudocount would
    // swamp, with no held-out row to show it. They count for more, as it is smaller.
    const auto smallest = static_cast<double>(tested.select(sizes, kMostRows).minCoeff());
    as_array(link.baseline) = (sizes.cast<double>() / smallest).max(0.1).min(1.0);
    // Votes may crowd into any corner, so an average vote is taken to favour no class.
    apply_link();
    Eigen::RowVectorXd::Map(link.center.data(), n_outputs()) = evidence.colwise().mean();
  }
  apply_link();
  std::vector<double> margins;
  for (auto row : evidence.rowwise()) {
    std::partial_sort(row.begin(), row.begin() + 2, row.end(), std::greater());
    margins.push_back(row[0] - row[1]);
  }
  // The floor keeps a learner with nothing to say from having its rounding errors magnified.
  if (!margins.empty())
    link.scale = std::max(upper_median(margins), link.logarithmic || votes ? 0.01 : 0.05);
  if (link.logarithmic) link.damping = 1.5;
  return link;
}

// Starting from the rows' own frequencies, leaving some out does not lean against their classes. A
// class that was never held out is ruled out, since these rows say nothing of it.
std::unique_ptr<Loss> Classes::loss(const Rows& rows, const Rows& held_out) const {
  Levels chosen = levels().of_rows(rows);
  const std::vector<Index> tested = levels().of_rows(held_out).sizes;
  Eigen::RowVectorXd log_shares(n_outputs());
  for (Index k = 0; k < n_outputs(); ++k)
    log_shares[k] =
        tested[k] > 0 ? std::log(std::max(static_cast<double>(chosen.sizes[k]), 0.5)) : -1e6;
  return std::make_unique<LogLoss>(std::move(chosen.of_row), std::move(log_shares));
}

// Log frequencies, shrunk towards equal ones by as much as chance could explain.
std::vector<double> Classes::baseline() const {
  const auto n_classes = static_cast<double>(n_outputs());
  const ArrayXd ratios = as_array(frequencies()) * n_classes;
  const double chi_squared =
      (ratios - 1).square().mean() * static_cast<double>(levels().of_row.size());
  const ArrayXd logs = (chi_squared > n_classes ? 1 - n_classes / chi_squared : 0) * ratios.log();
  return {logs.begin(), logs.end()};
}

std::vector<double> Classes::constant_fit(std::span<const Index> sizes) const {
  return collect(sizes, [](Index size) { return std::log(size); });
}

double Classes::error(Index row, std::span<const double> prediction) const {
  return first_largest(prediction) != levels().of_row[row] ? 1 : 0;
}

double Classes::strength(const Study& study, const HeldOutPredictions& predictions) const {
  return class_aucs(study, predictions).mean();
}

std::vector<Metric> Classes::measure(const Study& study,
                                     std::span<const HeldOutPredictions> repeats) const {
  const std::vector<int>& y = levels().of_row;
  const Index n = study.n_rows();
  const Index count = n_outputs();
  ArrayXd wrong = ArrayXd::Zero(n);
  ArrayXd losses = ArrayXd::Zero(n);
  ArrayXd aucs = ArrayXd::Zero(count);
  for (const HeldOutPredictions& found : repeats) {
    aucs += class_aucs(study, found);
    for (Index row = 0; row < n; ++row) {
      wrong[row] += found.labels[row] != y[row] ? 1 : 0;
      losses[row] -= std::log(std::max(found.proba[row * count + y[row]], 0x1p-52));
    }
  }
  for (ArrayXd* sums : {&wrong, &losses, &aucs}) *sums /= static_cast<double>(repeats.size());

  ArrayXd errors(count);
  ArrayXd worths(count);
  ArrayXd auc_worths(count);
  for (int k = 0; k < count; ++k) {
    Rows members;
    Rows others;
    for (std::int32_t row = 0; row < n; ++row) (y[row] == k ? members : others).push_back(row);
    const ArrayXd mistakes = wrong(members);
    errors[k] = mistakes.mean();
    worths[k] = study.worth(members, {mistakes.data(), members.size()});
    auc_worths[k] = worth_of_auc(aucs[k], study.least_worth(members), study.least_worth(others));
  }
  const Intervals intervals(study);
  const auto squared_count = static_cast<double>(count * count);
  const auto recall = [&](Index k) { return intervals.of_share(1 - errors[k], worths[k]); };
  std::vector<Metric> result = {
      {intervals.of_share(wrong.mean(), study.worth(numbers_below(n), {wrong.data(), y.size()})),
       "error"},
      {intervals.of_share(errors.mean(), squared_count / worths.inverse().sum()), "balanced_error"},
      // Each pair of rows counts towards two classes.
      {intervals.of_share(aucs.mean(), squared_count / 2 / auc_worths.inverse().sum(),
                          kAucInflation),
       "auc"},
      {intervals.of_loss(losses), "log_loss"}};
  if (count == 2)
    result.insert(result.end(), {{recall(1), "sensitivity"}, {recall(0), "specificity"}});
  for (Index k = 0; count > 2 && k < count; ++k) result.push_back({recall(k), "recall_" + name(k)});
  return result;
}

std::vector<Metric> Classes::metrics(const Study& study,
                                     std::span<const HeldOutPredictions> repeats) const {
  const std::vector<double> shares = frequencies();
  HeldOutPredictions blind = {
      {{}, std::vector(study.n_rows(), static_cast<int>(first_largest(shares)))},
      Rows(study.n_rows())};
  for (Index row = 0; row < study.n_rows(); ++row) append(blind.proba, shares);
  const std::vector<Metric> by_chance = measure(study, {&blind, 1});
  std::vector<Metric> result = measure(study, repeats);
  for (std::size_t i = 0; i < result.size(); ++i) result[i].chance = by_chance[i].estimate;
  return result;
}

Study study_of_classes(const TrainingData& data, bool allow_nan, Job& job) {
  const Index n = data.X.n_rows;
  require_length("y", std::ssize(data.y), n, "rows in X");
  if (!data.feature_names.empty())
    require_length("feature_names", std::ssize(data.feature_names), data.X.n_columns, "columns");
  check_matrix(data.X, "X", allow_nan, data.feature_names, job);
  require(n > 0, "X has no rows. Pass rows of at least two classes.");
  const auto [lowest, highest] = std::ranges::minmax(data.y);
  require(lowest >= 0 && highest < kMostClasses, "y holds class number ",
          lowest < 0 ? lowest : highest, ". Number the classes from 0, and use at most ",
          kMostClasses, ".");
  require(lowest < highest, "y holds only one class in its ", n, " sample(s). Pass rows of at ",
          "least two classes.");
  Levels levels(data.y, highest + 1);
  for (Index k = 0; k < levels.count(); ++k)
    require(levels.sizes[k] > 0, "Class ", k,
            " has no rows. Number the classes from 0 without gaps.");
  if (!data.class_names.empty())
    require_length("class_names", std::ssize(data.class_names), levels.count(), "classes");
  if (!data.groups.empty()) require_length("groups", std::ssize(data.groups), n, "rows in X");
  Study study(std::make_shared<Classes>(std::move(levels), data.class_names), data.groups);
  require(study.n_groups() > 1, "All ", n,
          " rows are in one group, so none can vouch for another. ",
          "Pass at least two groups, or none.");
  return study;
}

std::vector<double> class_costs(const Study& study, const ClassWeight& weight) {
  const Levels& classes = study.levels();
  std::vector<double> costs = weight.costs;
  if (costs.empty()) costs.assign(classes.count(), 1);
  require_length("class_weight", std::ssize(costs), classes.count(), "classes");
  std::vector<double> n_given(classes.count());
  for (Index row = 0; row < study.n_given(); ++row) ++n_given[classes.of_row[study.place_of(row)]];
  for (Index k = 0; k < classes.count(); ++k) {
    require(std::isfinite(costs[k]) && costs[k] >= 0, "class_weight is ", costs[k],
            " for class number ", k, ". Give each class a finite weight of 0 or more.");
  }
  const double largest = std::ranges::max(costs);
  require(largest > 0, "class_weight is 0 for every class. Give one a positive weight.");
  for (Index k = 0; k < classes.count(); ++k)
    costs[k] = costs[k] / largest *
               ((weight.balanced ? 1 : n_given[k]) / static_cast<double>(classes.sizes[k]));
  // The floor keeps the costs within the range of floats.
  for (const double unit = std::ranges::max(costs); double& cost : costs)
    cost = std::max(cost / unit, 1e-20);
  return costs;
}

SharedResponse class_probabilities(std::vector<double> costs) {
  return std::make_shared<Probabilities>(std::move(costs));
}

SharedResponse read_response(const Record& stack, Index n_outputs) {
  return class_probabilities(stack.list<double>("costs", n_outputs));
}

SharedOutcome read_outcome(const Record& reference, Index n_outputs) {
  auto y = reference.list<int>("y");
  require_stored(all_below(y, n_outputs), "reference rows");
  return std::make_shared<Classes>(Levels(std::move(y), n_outputs));
}

}  // namespace rpensemble::detail
