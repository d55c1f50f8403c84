#include "inference/contrasts.hpp"

#include <algorithm>
#include <cmath>

namespace rpensemble::detail {
namespace {

using Eigen::ArrayXd;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// With fewer, the noise of a kind of term cannot be known.
constexpr double kFewestDegrees = 2.5;
/// Missing terms are filled with their fitted values so many times over.
constexpr int kRoundsOfFilling = 12;

}  // namespace

Contrasts::Contrasts(const Study& study)
    : study_(study),
      units_(study.units()),
      blocks_(study.n_groups() + 1),
      by_level_(study.levels().count()) {
  for (std::int32_t row = 0; row < study.n_rows(); ++row) {
    const Index group = study.group_of(row);
    blocks_[units_.n_in(group) > 1 ? group : study.n_groups()].push_back(row);
    by_level_[study.levels().of_row[row]].push_back(row);
  }
  std::erase(blocks_, Rows());
  choose_terms(true, true);
  const bool keeps_within = degrees_[0] >= std::min(kFewestDegrees, degrees_[1]);
  const bool keeps_between = degrees_[1] >= std::min(kFewestDegrees, degrees_[0]);
  if ((!keeps_within && first_between_ > 0) || (!keeps_between && first_between_ < n_terms()))
    choose_terms(keeps_within, keeps_between);
}

void Contrasts::choose_terms(bool within, bool between) {
  spans_.clear();
  strata_ = {0};
  for (std::int32_t group = 0; within && group < study_.n_groups(); ++group) {
    if (units_.n_in(group) == 1) continue;
    for (Index unit = units_.starts[group]; unit < units_.starts[group + 1]; ++unit) {
      spans_.emplace_back(unit, unit + 1);
    }
    strata_.push_back(std::ssize(spans_));
  }
  first_between_ = std::ssize(spans_);
  compares_mixed_groups_ = false;
  for (const auto group : between ? units_.exchangeable_groups() : Rows()) {
    spans_.emplace_back(units_.starts[group], units_.starts[group + 1]);
    compares_mixed_groups_ = compares_mixed_groups_ || units_.n_in(group) > 1;
  }
  if (std::ssize(spans_) > first_between_) strata_.push_back(std::ssize(spans_));

  inverse_sizes_ = weights_ = ArrayXd(spans_.size());
  for (Index term = 0; const auto& [first, end] : spans_) {
    inverse_sizes_[term] =
        ratio(as_array(units_.n_rows).segment(first, end - first).inverse().mean(), end - first);
    const Variances& shared = study_.variances();
    weights_[term] =
        1 / ((term < first_between_ ? shared.cell : shared.group) + inverse_sizes_[term]);
    ++term;
  }
  root_weights_ = weights_.sqrt();
  find_basis();
}

// By Gram and Schmidt. The families come first, so that few contrasts mix the two kinds of term.
void Contrasts::find_basis() {
  const Index n = std::ssize(spans_);
  const Levels& levels = study_.levels();
  const auto level_of = [&](Index unit) { return levels.of_row[units_.first_rows[unit]]; };
  // Between groups, those of a family count as alike: their case mixes may go with their batches.
  ArrayXd shares = ArrayXd::Zero(levels.count());
  for (const auto& [first, end] : std::span(spans_).subspan(first_between_)) {
    for (Index unit = first; end - first > 1 && unit < end; ++unit)
      shares[level_of(unit)] += ratio(1, end - first);
  }
  MatrixXd design = MatrixXd::Zero(n, levels.count());
  const auto family_of = [&](Index k) -> VectorXd {
    return (as_array(units_.families) == units_.families[k]).cast<double>();
  };
  for (Index term = 0; const auto& [first, end] : spans_) {
    if (end - first == 1) {
      design(term, level_of(first)) = 1;
    } else {
      const ArrayXd own = shares * family_of(level_of(first)).array();
      design.row(term) = own / own.sum();
    }
    design.row(term) *= root_weights_[term];
    ++term;
  }
  const auto is_compared = (design.colwise().sum().array() > 0).eval();
  for (auto column : design.colwise()) centre(column);

  basis_.resize(n, levels.count());
  loadings_.resize(levels.count(), levels.count());
  Index found = 0;
  const auto add = [&](VectorXd loadings, VectorXd contrast) {
    const VectorXd known = basis_.leftCols(found).transpose() * contrast;
    const double before = contrast.norm();
    contrast -= basis_.leftCols(found) * known;
    loadings -= loadings_.leftCols(found) * known;
    if (contrast.norm() <= 1e-6 * before || before < 1e-9 * std::sqrt(weights_.minCoeff())) return;
    basis_.col(found) = contrast.normalized();
    loadings_.col(found++) = loadings / contrast.norm();
  };
  for (Index k = 0; n > 0 && k < levels.count(); ++k) {
    if (family_of(k).sum() > 1) add(family_of(k), design * family_of(k));
  }
  for (Index k = 0; n > 0 && k < levels.count(); ++k)
    add(VectorXd::Unit(levels.count(), k), design.col(k));
  basis_.conservativeResize(n, found);
  loadings_.conservativeResize(levels.count(), found);
  for (Index k = 0; k < levels.count(); ++k) {
    if (!is_compared[k]) loadings_.row(k).setConstant(std::nan(""));
  }

  // One less each term's leverage, and its squares in the contrasts.
  MatrixXd parts(n, 1 + found);
  parts.rightCols(found) = basis_.cwiseAbs2();
  parts.col(0) = 1 - parts.rightCols(found).rowwise().sum().array();
  for (std::size_t s = 0; s + 1 < strata_.size(); ++s) {
    const auto weights = weights_.segment(strata_[s], strata_[s + 1] - strata_[s]);
    parts.col(0).segment(strata_[s], weights.size()).array() -= weights / weights.sum();
  }
  for (Index kind = 0; kind < kKinds; ++kind) {
    const auto own =
        Eigen::seq(kind == 0 ? 0 : first_between_, (kind == 0 ? first_between_ : n) - 1);
    expectations_[kind].resize(1 + found, 2);
    expectations_[kind].col(0) = parts(own, kAll).transpose() * weights_(own).matrix();
    expectations_[kind].col(1) =
        parts(own, kAll).transpose() * (weights_ * inverse_sizes_)(own).matrix();
    degrees_[kind] = parts(own, 0).sum();
  }
}

void Contrasts::centre(Eigen::Ref<VectorXd> terms) const {
  for (std::size_t s = 0; s + 1 < strata_.size(); ++s) {
    double sum = 0;
    double weight = 1e-300;
#pragma omp simd reduction(+ : sum, weight)
    for (Index term = strata_[s]; term < strata_[s + 1]; ++term) {
      sum += std::isnan(terms[term]) ? 0 : terms[term] * root_weights_[term];
      weight += std::isnan(terms[term]) ? 0 : weights_[term];
    }
    for (Index term = strata_[s]; term < strata_[s + 1]; ++term)
      terms[term] = std::isnan(terms[term]) ? 0 : terms[term] - sum / weight * root_weights_[term];
  }
}

void Contrasts::align(std::span<double> by_row) const {
  if (first_between_ == 0 || compares_mixed_groups_) return;
  for (const Rows& rows : blocks_) {
    double mean = 0;
    for (double count = 0; const Index row : rows)
      mean += std::isnan(by_row[row]) ? 0 : (by_row[row] - mean) / ++count;
    for (const Index row : rows) by_row[row] -= mean;
  }
}

VectorXd Contrasts::weighted_means(std::span<const double> by_row, Eigen::Array2d& squares) const {
  squares = 0;
  if (study_.groups().empty()) return as_array(by_row);
  ArrayXd means = ArrayXd::Zero(units_.size());
  ArrayXd counts = ArrayXd::Zero(units_.size());
  for (Index row = 0; row < std::ssize(by_row); ++row) {
    if (std::isnan(by_row[row])) continue;
    const Index unit = units_.of_row[row];
    const double step = by_row[row] - means[unit];
    means[unit] += ++counts[unit] > 1 ? step / counts[unit] : step;
    if (counts[unit] > 1) squares += Eigen::Array2d(step * (by_row[row] - means[unit]), 1);
  }
  VectorXd terms(spans_.size());
  for (Index term = 0; const auto& [first, end] : spans_) {
    double sum = 0;
    double count = 0;
    for (Index unit = first; unit < end; ++unit) {
      sum += means[unit];
      count += counts[unit] > 0 ? 1 : 0;
    }
    terms[term++] = sum / count;
  }
  return terms.array() * root_weights_;
}

VectorXd Contrasts::terms(std::span<const double> by_row) const {
  Eigen::Array2d squares;
  VectorXd result = weighted_means(by_row, squares);
  centre(result);
  return result;
}

VectorXd Contrasts::regress(VectorXd& terms) const {
  const VectorXd given = terms;
  VectorXd coordinates = VectorXd::Zero(count());
  for (int round = given.hasNaN() ? kRoundsOfFilling : 1; round > 0; --round) {
    centre(terms);
    coordinates += basis_.transpose() * terms;
    terms = given - basis_ * coordinates;
  }
  centre(terms);
  return coordinates;
}

// A unit's noise is what its rows share plus their own over their number. How much is shared
// differs between features, and decides how noisy a contrast of small groups with large ones is.
Contrasts::Fit Contrasts::fit(std::span<const double> by_row) const {
  Eigen::Array2d of_rows;
  VectorXd residuals = weighted_means(by_row, of_rows);
  const auto is_missing = residuals.array().isNaN().cast<double>().eval();
  const std::array degrees = {degrees_[0] - is_missing.head(first_between_).sum(),
                              degrees_[1] - is_missing.tail(n_terms() - first_between_).sum()};
  VectorXd centred = residuals;
  centre(centred);
  const ArrayXd squares = regress(residuals).array().square();
  Fit fit = {centred.squaredNorm(), 0, residuals.squaredNorm(), degrees[0] + degrees[1]};
  // What aligning leaves of a column that is constant within its groups is rounding.
  if (fit.degrees < 0.5 || count() == 0 || fit.total < 1e-9 * weights_.minCoeff()) return {};
  fit.residual = std::max(fit.residual, 1e-12 * fit.total);

  const std::array by_kind = {residuals.head(first_between_).squaredNorm(),
                              residuals.tail(n_terms() - first_between_).squaredNorm()};
  if (study_.variances().cell == 0)
    of_rows += Eigen::Array2d(by_kind[0], std::max(degrees[0], 0.0));
  ArrayXd variances = ArrayXd::Zero(count());
  ArrayXd uncertainties = ArrayXd::Zero(count());
  for (Index kind = 0; kind < kKinds; ++kind) {
    if (degrees_[kind] < 1e-6) continue;
    const Eigen::ArrayX2d& expected = expectations_[kind];
    // As if no term were missing.
    const double left = std::max(degrees[kind], 0.5);
    const double squared = by_kind[kind] * degrees_[kind] / left + 1e-12 * fit.total;
    const double own = std::min(of_rows[0] / std::max(of_rows[1], 1.0), squared / expected(0, 1));
    const double shared = (squared - own * expected(0, 1)) / expected(0, 0);
    const ArrayXd part = (shared * expected.col(0) + own * expected.col(1)).tail(count());
    variances += part;
    uncertainties += part.square() / left;
  }
  // Where few terms happen to agree, a contrast would seem to have no noise at all.
  const ArrayXd inflations = (variances / (fit.residual / fit.degrees)).max(1.0);
  fit.between = std::max(fit.total - fit.residual, 0.0) * (squares / inflations).sum() /
                (squares.sum() + 1e-300);
  fit.useful_degrees = std::min((variances.square() / uncertainties).minCoeff(), fit.degrees);
  return fit;
}

ArrayXd Contrasts::effects(std::span<const double> by_row) const {
  Eigen::Array2d squares;
  VectorXd terms = weighted_means(by_row, squares);
  ArrayXd result = loadings_ * regress(terms);
  ArrayXd sizes = ArrayXd::Zero(result.size());
  for (Index row = 0; row < std::ssize(by_row); ++row)
    sizes[study_.levels().of_row[row]] += std::isnan(by_row[row]) ? 0 : 1;
  const auto is_known = (sizes > 0 && !result.isNaN()).eval();
  const double mean = is_known.select(result * sizes, 0).sum() / is_known.select(sizes, 0).sum();
  return is_known.select(result - mean, std::nan(""));
}

}  // namespace rpensemble::detail
