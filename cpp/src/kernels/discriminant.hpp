// Linear and quadratic discriminant analysis in lanes, with leave-one-out in closed form.
//
// A covariance is M / nu, where M is a scatter matrix. Leaving out a row at v from the mean of its
// class of n takes c v v^T from M, with c = n / (n - 1), and 1 from nu. With h = v^T M^-1 v, the
// determinant of M shrinks by the factor 1 - c h, and the row's h becomes c^2 h / (1 - c h).
// The priors, the shrinkage target and any borrowed covariance stay those of the full sample.
#pragma once

#include "kernels/covariance.hpp"
#include "kernels/product.hpp"
#include "kernels/voting.hpp"

namespace rpensemble::kernels {
namespace {

constexpr double kImpossible = -1e30;
constexpr Index kJudgedRows = 32;

constexpr Index quadratic_size(Index d) { return triangle(d) + d + 1; }

Index scratch_bytes(Index d, Index n_classes, bool quadratic) {
  const Index factors = quadratic_size(d) * (quadratic ? n_classes + 1 : 1);
  return kBytes *
         (factors + n_classes * (2 * d + 2 + kJudgedRows) + d * (kSpareRows + 2) + kJudgedRows);
}

template <class V>
class Gaussians {
 public:
  /// n_summary_rows is as in Table::fit_linear_summary, or 0 if Z holds the rows themselves.
  Gaussians(const Discriminant& options, const float* z, const Sample& sample, void* scratch,
            Index n_summary_rows = 0)
      : z_(z),
        sample_(sample),
        d_(options.d),
        n_classes_(sample.n_classes),
        quadratic_(options.quadratic),
        kept_(1 - options.shrinkage),
        least_degrees_(options.least_degrees),
        pooled_(static_cast<V*>(scratch)),
        classes_(pooled_ + quadratic_size(d_)),
        means_(classes_ + (quadratic_ ? n_classes_ * quadratic_size(d_) : 0)),
        slopes_(means_ + n_classes_ * d_),
        intercepts_(slopes_ + n_classes_ * d_),
        gaps_(intercepts_ + n_classes_),
        spreads_(gaps_ + n_classes_),
        work_(spreads_ + d_),
        solved_(work_ + d_),
        leverages_(solved_ + d_ * kSpareRows),
        scores_(leverages_ + kJudgedRows) {
    for (Index i = 0; i < triangle(d_); ++i) pooled_[i] = V{};
    if (n_summary_rows > 0) {
      read_summary(n_summary_rows);
    } else {
      measure();
    }
    set_spreads();
    if (quadratic_) {
      fit_quadratic();
    } else {
      fit_linear();
    }
  }

  [[nodiscard]] unsigned fragile() const { return fragile_; }

  void judge(const Verdict& verdict) {
    write(verdict.loss, V{});
    const Index* starts = sample_.test_starts;
    for (Index truth = 0; truth < n_classes_; ++truth) {
      if (sample_.leave_one_out && !quadratic_) centre_on(truth);
      for (Index row = starts[truth]; row < starts[truth + 1]; row += kJudgedRows) {
        const Index n = min(kJudgedRows, starts[truth + 1] - row);
        const float* rows = z_ + row * d_ * kLanes;
        if (quadratic_) {
          score_quadratic(rows, n, truth);
        } else {
          score_linear(rows, n, truth);
        }
        if (verdict.smooth) normalise_rows(scores_, n, n_classes_, true);
        judge_rows(scores_, n, sample_, truth, row - starts[0], verdict);
      }
    }
  }

  void export_parameters(float* out) const {
    const auto put = [&](V value) {
      write(out, value);
      out += kLanes;
    };
    if (!quadratic_) {
      for (Index j = 0; j < d_; ++j) {
        for (Index k = 1; k < n_classes_; ++k) put(slopes_[k * d_ + j]);
      }
      for (Index k = 1; k < n_classes_; ++k) put(intercepts_[k] - intercepts_[0]);
      return;
    }
    for (Index k = 0; k < n_classes_; ++k) {
      // Scaling the diagonal and the shifts turns the factor of M into that of M / nu.
      const V* model = class_model(k);
      const V root = sqrt(splat<V>(class_degrees(k)));
      for (Index i = 0; i < d_; ++i) {
        for (Index j = 0; j <= i; ++j) put(model[triangle(i) + j] * (j == i ? root : splat<V>(1)));
      }
      for (Index i = 0; i < d_; ++i) put(model[triangle(d_) + i] * root);
      put(model[triangle(d_) + d_]);
    }
  }

 private:
  [[nodiscard]] Index count(Index k) const {
    return sample_.fit_starts[k + 1] - sample_.fit_starts[k];
  }
  /// A factor, its shifts and the constant of the log density.
  [[nodiscard]] V* class_model(Index k) const { return classes_ + k * quadratic_size(d_); }
  /// The degrees of freedom that a class too small for its own covariance takes from the pool.
  [[nodiscard]] Index borrowed(Index k) const {
    if (least_degrees_ > 0) return max<Index>(least_degrees_ - max<Index>(count(k) - 1, 0), 0);
    const Index* starts =
        sample_.model_starts != nullptr ? sample_.model_starts : sample_.fit_starts;
    return starts[k + 1] - starts[k] - (sample_.leave_one_out ? 1 : 0) <= d_ ? d_ + 1 : 0;
  }
  [[nodiscard]] Index class_degrees(Index k) const {
    return max<Index>(count(k) - 1, 0) + borrowed(k);
  }

  void measure() {
    const Index size = triangle(d_);

    for (Index k = 0; k < n_classes_; ++k) {
      const float* rows = z_ + sample_.fit_starts[k] * d_ * kLanes;
      V* scatter = quadratic_ ? class_model(k) : pooled_;
      for (Index i = 0; quadratic_ && i < size; ++i) scatter[i] = V{};
      column_means(rows, count(k), d_, means_ + k * d_);
      add_scatter(rows, count(k), d_, means_ + k * d_, scatter);
      for (Index i = 0; quadratic_ && i < size; ++i) pooled_[i] += scatter[i];
    }
  }

  void read_summary(Index n_rows) {
    for (Index i = 0; i < n_classes_ * d_; ++i) means_[i] = read<V>(z_ + i * kLanes);
    for (Index j = 0; j < d_; ++j) work_[j] = V{};
    add_scatter(z_ + n_classes_ * d_ * kLanes, n_rows, d_, work_, pooled_);
  }

  void set_spreads() {
    for (Index k = 0; k < n_classes_; ++k) pooled_degrees_ += max<Index>(count(k) - 1, 0);
    pooled_degrees_ = max<Index>(pooled_degrees_, 1);
    // Each coordinate's mean square sets the floor of a singular pivot, alike for all classes.
    const V n = splat<V>(max<Index>(sample_.fit_starts[n_classes_], 1));
    for (Index j = 0; j < d_; ++j) {
      V sum = pooled_[triangle(j) + j];
      for (Index k = 0; k < n_classes_; ++k) {
        sum = fma(means_[k * d_ + j] * splat<V>(count(k)), means_[k * d_ + j], sum);
      }
      spreads_[j] = sum > splat<V>(1e-25) ? sum / n : splat<V>(1);
    }
  }

  /// Shrinks and factorises M; returns its log determinant. `squares` gives the size of the
  /// values that M was summed from, whose rounding to floats is all that a constant leaves.
  template <class Squares>
  V factorise_scatter(V* scatter, Index degrees, const Squares& squares) {
    if (kept_ < 1) {
      V trace = {};
      for (Index j = 0; j < d_; ++j) trace += scatter[triangle(j) + j];
      for (Index i = 0; i < triangle(d_); ++i) scatter[i] *= splat<V>(kept_);
      for (Index j = 0; j < d_; ++j) scatter[triangle(j) + j] += trace * splat<V>((1 - kept_) / d_);
    }
    const V nu = splat<V>(degrees);
    const Factorisation<V> result = factorise(
        scatter, d_,
        [&](Index j) {
          return fma(squares(j) * nu, splat<V>(kIsDouble<V> ? 1e-13 : 1e-8), splat<V>(1e-30));
        },
        [&](Index j) { return spreads_[j] * nu * splat<V>(1e-3); });
    fragile_ |= result.fragile;
    return result.log_determinant;
  }

  void fit_quadratic() {
    for (Index k = 0; k < n_classes_; ++k) {
      V* model = class_model(k);
      const V* mean = means_ + k * d_;
      if (borrowed(k) > 0) {
        const V share = splat<V>(borrowed(k)) / splat<V>(pooled_degrees_);
        for (Index i = 0; i < triangle(d_); ++i) model[i] = fma(pooled_[i], share, model[i]);
      }
      const V log_determinant =
          factorise_scatter(model, class_degrees(k), [&](Index j) { return mean[j] * mean[j]; }) -
          splat<V>(d_) * log(splat<V>(class_degrees(k)));
      set_shifts(model, mean);
      model[triangle(d_) + d_] = splat<V>(sample_.log_priors[k]) - log_determinant / 2;
    }
  }

  void set_shifts(V* model, const V* mean) const {
    for (Index j = 0; j < d_; ++j) model[triangle(d_) + j] = -mean[j] * model[triangle(j) + j];
  }

  /// The log odds of class k against class 0 is slopes[k] . z + intercepts[k] - intercepts[0].
  void fit_linear() {
    factorise_scatter(pooled_, pooled_degrees_, [&](Index j) { return spreads_[j]; });
    for (Index k = 0; k < n_classes_; ++k) {
      V* slope = slopes_ + k * d_;
      for (Index j = 0; j < d_; ++j) {
        slope[j] = (means_[k * d_ + j] - means_[j]) * splat<V>(pooled_degrees_);
        work_[j] = means_[k * d_ + j] + means_[j];
      }
      if (k > 0) {
        whiten(pooled_, d_, slope);
        unwhiten(pooled_, d_, slope);
      }
      intercepts_[k] = splat<V>(sample_.log_priors[k]) - dot(slope, work_, d_) / 2;
    }
  }

  /// Prepares leave-one-out LDA for the rows of one class: gaps[k] is the squared distance, under
  /// M, from its mean to that of class k.
  void centre_on(Index truth) {
    const V* mean = means_ + truth * d_;
    set_shifts(pooled_, mean);
    for (Index k = 0; k < n_classes_; ++k) {
      for (Index j = 0; j < d_; ++j) work_[j] = mean[j] - means_[k * d_ + j];
      gaps_[k] = (dot(slopes_ + truth * d_, work_, d_) - dot(slopes_ + k * d_, work_, d_)) /
                 splat<V>(pooled_degrees_);
    }
  }

  /// 1 - c h, kept off zero: a row that alone spans a direction is very far from the rest.
  [[nodiscard]] RP_INLINE V remaining(V c, V h) const {
    return max(fma(-c, h, splat<V>(1)), splat<V>(kIsDouble<V> ? 1e-12 : 1e-6));
  }

  [[nodiscard]] V inflation(Index truth) const {
    return splat<V>(count(truth)) / splat<V>(max<Index>(count(truth) - 1, 1));
  }

  void score_quadratic(const float* rows, Index n, Index truth) {
    const Index stride = n_classes_;
    for (Index k = 0; k < n_classes_; ++k) {
      const V* model = class_model(k);
      V* scores = scores_ + k;
      const bool fetches = k == 0 && count(truth) >= kRowsWorthPrefetching;
      mahalanobis(model, model + triangle(d_), d_, rows, n, scores, stride, solved_,
                  fetches ? rows + n * d_ * kLanes : nullptr);
      const V nu = splat<V>(class_degrees(k));
      V constant = model[triangle(d_) + d_];
      if (k != truth || !sample_.leave_one_out) {
        const V slope = -nu / 2;
        for (Index i = 0; i < n; ++i) scores[i * stride] = fma(scores[i * stride], slope, constant);
        continue;
      }
      const V c = inflation(k);
      const V downdate = c * splat<V>(kept_);
      const V stretch = (nu - 1) * c * c;
      constant -= splat<V>(d_) * log(nu / (nu - 1)) / 2;
      if (count(k) < 2) constant = splat<V>(kImpossible);
      for (Index i = 0; i < n; ++i) {
        const V h = scores[i * stride];
        const V left = remaining(downdate, h);
        scores[i * stride] = fma(fma(stretch, h / left, log(left)), splat<V>(-0.5), constant);
      }
    }
  }

  void score_linear(const float* rows, Index n, Index truth) {
    const Index stride = n_classes_;
    V* const scores = scores_;
    const V* const intercepts = intercepts_;
    const V* const slopes = slopes_ + d_;
    const Index d = d_;
    for (Index i = 0; i < n; ++i) scores[i * stride] = intercepts[0];
    mix_rows<V>(
        rows, n, d, n_classes_ - 1, [=](Index j, Index k) { return slopes[k * d + j]; },
        [=](Index i, Index k, V value) { scores[i * stride + k + 1] = value + intercepts[k + 1]; });
    if (sample_.leave_one_out) downdate_linear(rows, n, truth);
  }

  /// Turns full-sample scores into leave-one-out ones. For e = z - mean[k], the difference of two
  /// scores gives |e|^2 - h, and so e . v; the downdate adds c (e . v)^2 / (1 - c h) to |e|^2.
  void downdate_linear(const float* rows, Index n, Index truth) {
    mahalanobis(pooled_, pooled_ + triangle(d_), d_, rows, n, leverages_, 1, solved_);
    const V c = inflation(truth);
    const V downdate = c * splat<V>(kept_);
    const V to_distance = 2 / splat<V>(pooled_degrees_);
    const V to_score = splat<V>(max<Index>(pooled_degrees_ - 1, 1)) / -2;
    const V own_prior = splat<V>(sample_.log_priors[truth]);
    const V own_constant = count(truth) < 2 ? splat<V>(kImpossible) : own_prior;
    for (Index i = 0; i < n; ++i) {
      V* scores = scores_ + i * n_classes_;
      const V h = leverages_[i];
      const V inverse = 1 / remaining(downdate, h);
      const V own = scores[truth] - own_prior;
      for (Index k = 0; k < n_classes_; ++k) {
        if (k == truth || count(k) == 0) continue;
        const V prior = splat<V>(sample_.log_priors[k]);
        const V excess = (own - (scores[k] - prior)) * to_distance;
        const V product = fma(excess - gaps_[k], splat<V>(0.5), h);
        scores[k] = fma(fma(downdate * inverse, product * product, h + excess), to_score, prior);
      }
      scores[truth] = fma(c * c * h * inverse, to_score, own_constant);
    }
  }

  const float* z_;
  const Sample& sample_;
  Index d_;
  Index n_classes_;
  bool quadratic_;
  double kept_;
  Index least_degrees_;
  Index pooled_degrees_ = 0;
  unsigned fragile_ = 0;
  V* pooled_;
  V* classes_;
  V* means_;
  V* slopes_;
  V* intercepts_;
  V* gaps_;
  V* spreads_;
  V* work_;
  V* solved_;
  V* leverages_;
  V* scores_;
};

unsigned score_discriminant(const Discriminant& options, const float* z, const Sample& sample,
                            const Verdict& verdict, void* scratch) {
  Gaussians<Floats> model(options, z, sample, scratch);
  if (count_bits(model.fragile()) < kLanes) model.judge(verdict);
  return model.fragile();
}

void score_discriminant_precisely(const Discriminant& options, const float* z, const Sample& sample,
                                  const Verdict& verdict, void* scratch) {
  for (Index half = 0; half < kLanes; half += kDoubleLanes) {
    float* decisions = verdict.decisions != nullptr ? verdict.decisions + half : nullptr;
    Gaussians<Doubles>(options, z + half, sample, scratch)
        .judge({verdict.smooth, verdict.loss + half, decisions});
  }
}

void fit_discriminant(const Discriminant& options, const float* z, const Sample& sample,
                      float* parameters, void* scratch) {
  for (Index half = 0; half < kLanes; half += kDoubleLanes) {
    Gaussians<Doubles>(options, z + half, sample, scratch).export_parameters(parameters + half);
  }
}

unsigned fit_linear_summary(const Discriminant& options, const float* z, Index n_rows,
                            const Sample& sample, float* parameters, void* scratch) {
  const Gaussians<Floats> model(options, z, sample, scratch, n_rows);
  model.export_parameters(parameters);
  return model.fragile();
}

void quadratic_scores(const float* parameters, Index d, Index n_classes, const float* z, Index n,
                      float* scores, void* scratch) {
  for (Index first = 0; first < n; first += kJudgedRows) {
    const Index rows = min(kJudgedRows, n - first);
    for (Index k = 0; k < n_classes; ++k) {
      const Floats* model = reinterpret_cast<const Floats*>(parameters) + k * quadratic_size(d);
      Floats* out = reinterpret_cast<Floats*>(scores) + first * n_classes + k;
      mahalanobis(model, model + triangle(d), d, z + first * d * kLanes, rows, out, n_classes,
                  static_cast<Floats*>(scratch));
      const Floats constant = model[triangle(d) + d];
      for (Index i = 0; i < rows * n_classes; i += n_classes) {
        out[i] = max(fma(out[i], splat<Floats>(-0.5), constant), splat<Floats>(kImpossible));
      }
    }
  }
}

void linear_scores(const float* intercepts, Index n_classes, const float* products, Index n,
                   float* scores) {
  for (Index i = 0; i < n; ++i) {
    write(scores, Floats{});
    scores += kLanes;
    for (Index k = 1; k < n_classes; ++k, scores += kLanes, products += kLanes) {
      write(scores, read<Floats>(products) + read<Floats>(intercepts + (k - 1) * kLanes));
    }
  }
}

}  // namespace
}  // namespace rpensemble::kernels
