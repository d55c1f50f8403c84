// Linear and quadratic discriminant analysis in lanes, with leave-one-out in closed form.
//
// A covariance is M / nu, where M is a scatter matrix. Leaving out a row at v from the mean of its
// class of n takes c v v^T from M, with c = n / (n - 1), and 1 from nu. With h = v^T M^-1 v, the
// determinant of M shrinks by the factor 1 - c h, and the row's h becomes c^2 h / (1 - c h).
// The priors, the shrinkage target and any borrowed covariance stay those of the full sample.
// A whole group is left out by such a step for each of its rows, and then factorising anew.
#pragma once

#include "kernels/class_scores.hpp"
#include "kernels/covariance.hpp"
#include "kernels/product.hpp"

namespace rpensemble::kernels {
namespace {

constexpr double kImpossible = -1e30;
constexpr Index kScoredRows = 32;

constexpr Index quadratic_size(Index d) { return triangle(d) + d + 1; }

Index scratch_bytes(Index d, Index n_classes, bool quadratic) {
  const Index factors = quadratic_size(d) * (quadratic ? n_classes + 1 : 1);
  // Leaving out groups takes a second copy of the moments, and a count for each class.
  return kBytes *
         (2 * factors + n_classes * (3 * d + 3 + kScoredRows) + d * (kSpareRows + 2) + kScoredRows);
}

template <class V>
class Gaussians {
 public:
  /// n_summary_rows is as in Table::fit_linear_summary, or 0 if Z holds the rows themselves.
  Gaussians(const Discriminant& options, const float* z, const SortedRows& sample, void* scratch,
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
        scores_(leverages_ + kScoredRows),
        saved_(scores_ + n_classes_ * kScoredRows),
        counts_(reinterpret_cast<Index*>(saved_ + (slopes_ - pooled_))),
        leaves_one_out_(sample.leave_one_out) {
    count_rows();
    for (Index i = 0; i < triangle(d_); ++i) pooled_[i] = V{};
    if (n_summary_rows > 0) {
      read_summary(n_summary_rows);
    } else {
      measure();
    }
    set_spreads();
  }

  /// The loss on the test rows. Nothing else may follow it.
  void evaluate(const Loss& loss) {
    write(loss.total, V{});
    if (leaves_one_out_ && sample_.groups != nullptr) return leave_out_groups(loss);
    fit();
    if (count_bits(ill_conditioned_) < kLanes) add_test_loss(loss);
  }

  void fit() {
    pooled_degrees_ = 0;
    for (Index k = 0; k < n_classes_; ++k) pooled_degrees_ += max<Index>(count(k) - 1, 0);
    pooled_degrees_ = max<Index>(pooled_degrees_, 1);
    if (quadratic_) {
      fit_quadratic();
    } else {
      fit_linear();
    }
  }

  unsigned ill_conditioned() const { return ill_conditioned_; }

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
  void count_rows() {
    for (Index k = 0; k < n_classes_; ++k) {
      counts_[k] = sample_.fit_starts[k + 1] - sample_.fit_starts[k];
    }
  }
  Index count(Index k) const { return counts_[k]; }
  /// A factor, its shifts and the constant of the log density.
  V* class_model(Index k) const { return classes_ + k * quadratic_size(d_); }
  /// The degrees of freedom that a class too small for its own covariance takes from the pool.
  Index borrowed(Index k) const {
    if (least_degrees_ > 0) return max<Index>(least_degrees_ - max<Index>(count(k) - 1, 0), 0);
    return count(k) - (leaves_one_out_ ? 1 : 0) <= d_ ? d_ + 1 : 0;
  }
  Index class_degrees(Index k) const { return max<Index>(count(k) - 1, 0) + borrowed(k); }

  void add_test_loss(const Loss& loss) {
    const Index* starts = sample_.test_starts;
    for (Index truth = 0; truth < n_classes_; ++truth) {
      if (sample_.leave_one_out && !quadratic_) centre_on(truth);
      for (Index row = starts[truth]; row < starts[truth + 1]; row += kScoredRows) {
        const Index n = min(kScoredRows, starts[truth + 1] - row);
        const float* rows = z_ + row * d_ * kLanes;
        if (quadratic_) {
          score_quadratic(rows, n, truth);
        } else {
          score_linear(rows, n, truth);
        }
        if (loss.squared_error) normalise_rows(scores_, n, n_classes_, true);
        add_loss(scores_, n, sample_, truth, row - starts[0], loss);
      }
    }
  }

  void leave_out_groups(const Loss& loss) {
    leaves_one_out_ = false;
    cancelled_ = 1e3;
    const Index size = slopes_ - pooled_;
    for (Index i = 0; i < size; ++i) saved_[i] = pooled_[i];
    const Index n = sample_.fit_starts[n_classes_];
    const std::int32_t* rows = sample_.by_group;
    for (Index first = 0, end = 0; first < n; first = end) {
      for (Index i = 0; i < size; ++i) pooled_[i] = saved_[i];
      count_rows();
      while (end < n && sample_.groups[rows[end]] == sample_.groups[rows[first]]) ++end;
      for (Index i = first; i < end; ++i) remove_row(rows[i]);
      fit();
      for (Index i = first; i < end; ++i) {
        score_row(z_ + rows[i] * d_ * kLanes);
        if (loss.squared_error) normalise_rows(scores_, 1, n_classes_, true);
        add_loss(scores_, 1, sample_, class_of(rows[i]), rows[i], loss);
      }
    }
  }

  Index class_of(Index row) const {
    Index k = 0;
    while (sample_.fit_starts[k + 1] <= row) ++k;
    return k;
  }

  void remove_row(Index row) {
    const Index k = class_of(row);
    const V c = inflation(k);
    if (--counts_[k] == 0) return;
    V* mean = means_ + k * d_;
    const V step = splat<V>(-1.0 / static_cast<double>(count(k)));
    for (Index i = 0, at = 0; i < d_; ++i) {
      work_[i] = read<V>(z_ + (row * d_ + i) * kLanes) - mean[i];
      mean[i] = fma(work_[i], step, mean[i]);
      for (Index j = 0; j <= i; ++j, ++at) {
        const V part = c * work_[i] * work_[j];
        pooled_[at] -= part;
        if (quadratic_) class_model(k)[at] -= part;
      }
    }
  }

  void score_row(const float* row) {
    for (Index k = 0; k < n_classes_; ++k) {
      for (Index j = 0; j < d_; ++j) work_[j] = read<V>(row + j * kLanes);
      if (count(k) == 0) {
        scores_[k] = splat<V>(kImpossible);
      } else if (quadratic_) {
        for (Index j = 0; j < d_; ++j) work_[j] -= means_[k * d_ + j];
        whiten(class_model(k), d_, work_);
        scores_[k] = fma(dot(work_, work_, d_), splat<V>(class_degrees(k)) / -2,
                         class_model(k)[triangle(d_) + d_]);
      } else {
        scores_[k] = dot(slopes_ + k * d_, work_, d_) + intercepts_[k];
      }
    }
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
          const V size = fma(spreads_[j], splat<V>(cancelled_), squares(j));
          return fma(size * nu, splat<V>(kIsDouble<V> ? 1e-13 : 1e-8), splat<V>(1e-30));
        },
        [&](Index j) { return spreads_[j] * nu * splat<V>(1e-3); });
    ill_conditioned_ |= result.ill_conditioned;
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
  RP_INLINE V remaining(V c, V h) const {
    return max(fma(-c, h, splat<V>(1)), splat<V>(kIsDouble<V> ? 1e-12 : 1e-6));
  }

  V inflation(Index truth) const {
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
      const V true_score = scores[truth] - own_prior;
      for (Index k = 0; k < n_classes_; ++k) {
        if (k == truth || count(k) == 0) continue;
        const V prior = splat<V>(sample_.log_priors[k]);
        const V excess = (true_score - (scores[k] - prior)) * to_distance;
        const V product = fma(excess - gaps_[k], splat<V>(0.5), h);
        scores[k] = fma(fma(downdate * inverse, product * product, h + excess), to_score, prior);
      }
      scores[truth] = fma(c * c * h * inverse, to_score, own_constant);
    }
  }

  const float* z_;
  const SortedRows& sample_;
  Index d_;
  Index n_classes_;
  bool quadratic_;
  double kept_;
  Index least_degrees_;
  Index pooled_degrees_ = 0;
  unsigned ill_conditioned_ = 0;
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
  V* saved_;
  Index* counts_;
  bool leaves_one_out_;
  /// How many times a coordinate's mean square the sums were, before some was taken from them.
  double cancelled_ = 0;
};

unsigned score_discriminant(const Discriminant& options, const float* z, const SortedRows& sample,
                            const Loss& loss, void* scratch) {
  Gaussians<Floats> model(options, z, sample, scratch);
  model.evaluate(loss);
  return model.ill_conditioned();
}

void score_discriminant_precisely(const Discriminant& options, const float* z,
                                  const SortedRows& sample, const Loss& loss, void* scratch) {
  for (Index half = 0; half < kLanes; half += kDoubleLanes) {
    float* decisions = loss.decisions != nullptr ? loss.decisions + half : nullptr;
    Gaussians<Doubles>(options, z + half, sample, scratch)
        .evaluate({loss.squared_error, loss.total + half, decisions});
  }
}

void fit_discriminant(const Discriminant& options, const float* z, const SortedRows& sample,
                      float* parameters, void* scratch) {
  for (Index half = 0; half < kLanes; half += kDoubleLanes) {
    Gaussians<Doubles> model(options, z + half, sample, scratch);
    model.fit();
    model.export_parameters(parameters + half);
  }
}

unsigned fit_linear_summary(const Discriminant& options, const float* z, Index n_rows,
                            const SortedRows& sample, float* parameters, void* scratch) {
  Gaussians<Floats> model(options, z, sample, scratch, n_rows);
  model.fit();
  model.export_parameters(parameters);
  return model.ill_conditioned();
}

void quadratic_scores(const float* parameters, Index d, Index n_classes, const float* z, Index n,
                      float* scores, void* scratch) {
  for (Index first = 0; first < n; first += kScoredRows) {
    const Index rows = min(kScoredRows, n - first);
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
