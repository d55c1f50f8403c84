// x / sqrt(1 + (x / limit)^2), which stays within the limit. The setting is the limit.
#include "kernels/dispatch.hpp"
#include "transform/step.hpp"

namespace rpensemble::detail {
namespace {

struct SoftClip : Step {
  explicit SoftClip(double value) : limit(value) {}

  void apply(const FeatureRows& rows) const override {
    kernels::active().soft_clip(rows.values, std::ssize(rows.cells()),
                                static_cast<float>(1 / limit));
  }
  bool is_cellwise() const override { return true; }
  Record record() const override { return Record("soft_clip").set("limit", limit); }

  double limit;
};

}  // namespace

SharedStep fit_soft_clip(const FeatureRows& /*rows*/, double limit, Job& /*job*/) {
  return std::make_shared<SoftClip>(limit);
}

SharedStep read_soft_clip(const Record& record, Index /*width*/) {
  const auto limit = record.value<double>("limit");
  require_stored(limit >= 1, "clipping");
  return std::make_shared<SoftClip>(limit);
}

}  // namespace rpensemble::detail
