#include "stack/remote.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "data/thinning.hpp"
#include "format/archive.hpp"
#include "format/encoding.hpp"

namespace rpensemble::detail {

template <class Archive>
void serialize(Archive& archive, StepChoice& step) {
  archive(step.kind, step.setting);
}

template <class Archive>
void serialize(Archive& archive, Family& family) {
  archive(family.choice, family.transform, family.draw.key, family.draw.effort, family.cost.search,
          family.cost.quadratic);
  if (!family.learner) family.learner = make_learner(family.choice);
}

namespace {

std::string write_setup(const Problem& problem, const Plan& plan) {
  // In one record, a scaler that several transforms share is written once.
  std::vector<Record> scalers;
  std::vector<std::vector<StepChoice>> steps;
  for (const TransformChoice& transform : plan.transforms) {
    scalers.push_back(transform.scaler->record());
    steps.push_back(transform.steps);
  }
  return write_bytes([&](Writer& out) {
    out(problem, plan.families, steps,
        encode(Record("transform").set("scaler", std::move(scalers))), plan.shares_kept,
        plan.depth ? encode(plan.depth->record()) : std::string());
  });
}

/// What a worker keeps between the requests of one fit.
struct Setup {
  Setup(const DistinctRows& rows, std::string_view bytes) : problem(rows.study) {
    std::vector<std::vector<StepChoice>> steps;
    std::string encoded;
    std::string depth;
    read_bytes(bytes, [&](Reader& in) {
      in(problem, plan.families, steps, encoded, plan.shares_kept, depth);
    });
    const Record record = decode(encoded);
    for (const auto& scaler : record.children("scaler")) {
      plan.transforms.push_back(
          {Scaler::read(*scaler, rows.X.n_columns), steps[plan.transforms.size()]});
    }
    Job job(Execution{1});
    if (!depth.empty()) {
      divided = at_one_depth(rows.X, Depth(decode(depth), rows.X.n_columns), plan.shares_kept, job);
    }
    fitter = std::make_unique<FamilyFitter>(depth.empty() ? rows.X : divided.view(), problem, plan);
  }

  Problem problem;
  Plan plan;
  OwnedMatrix divided;
  std::unique_ptr<FamilyFitter> fitter;
};

struct Answer {
  Index family = 0;
  /// Only with the first family of each transform.
  std::vector<std::string> steps;
  std::string scorer;
  HeldOut held_out;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(family, steps, scorer, held_out.totals, held_out.weights);
  }
};

/// Sets of families that go to one worker, the slowest first. On wide data most of the work is in
/// the transform and the products of its rows, which only one worker should then make.
std::vector<Rows> share_out(const MatrixView& X, const Plan& plan, const Rows& families) {
  std::map<Index, Rows> by_key;
  const bool by_transform = X.n_columns >= X.n_rows || !plan.fits_in_memory(X);
  for (const auto m : families) by_key[by_transform ? plan.families[m].transform : m].push_back(m);
  std::vector<Rows> sets = collect(by_key, [](const auto& entry) { return entry.second; });
  std::ranges::stable_sort(sets, std::greater(), [&](const Rows& set) {
    return std::pair(set.size(), plan.families[set[0]].slowness());
  });
  return sets;
}

}  // namespace

void fit_remotely(const MatrixView& X, const Problem& problem, const Plan& plan,
                  const Rows& families, double effort, std::vector<FamilyFit>& fits, Job& job) {
  const Request request = {
      .kind = Request::Kind::families,
      .n_rows = X.n_rows,
      .n_columns = X.n_columns,
      .n_outputs = problem.n_outputs(),
      .setup = write_setup(problem, plan),
      .task = write_bytes([&](Writer& out) { out(share_out(X, plan, families), effort); })};
  std::vector<std::shared_ptr<const Transform>> transforms(plan.transforms.size());
  for (std::size_t m = 0; m < fits.size(); ++m) {
    if (fits[m].transform) transforms[plan.families[m].transform] = fits[m].transform;
  }
  Index n_answered = 0;
  for (const std::string& bytes : request.send(job)) {
    std::vector<Answer> answers;
    read_bytes(bytes, [&](Reader& in) { in(answers); });
    for (Answer& answer : answers) {
      const Index number = plan.families.at(answer.family).transform;
      if (!transforms[number]) {
        Transform made = {plan.transforms[number].scaler, {}};
        for (const std::string& step : answer.steps)
          made.steps.push_back(read_step(decode(step), made.n_features()));
        transforms[number] = std::make_shared<Transform>(std::move(made));
      }
      const ScorerShape shape = {transforms[number]->n_features(), problem.n_outputs(),
                                 std::ssize(problem.reference)};
      fits[answer.family] = {
          {read_scorer(decode(answer.scorer), shape), std::move(answer.held_out)},
          transforms[number]};
      ++n_answered;
    }
  }
  require_all_answered(n_answered, std::ssize(families), "families");
  job.advance(n_answered);
}

std::string answer_families(const WorkerState& state, const Request& request, Share share,
                            Job& job) {
  std::vector<Rows> sets;
  double effort = 1;
  read_bytes(request.task, [&](Reader& in) { in(sets, effort); });
  std::vector<Answer> answers;
  for (Index i = share.part; i < std::ssize(sets); i += share.n_parts) {
    const Setup& setup = state.prepared<Setup>(request);
    std::vector<FamilyFit> fits(setup.plan.families.size());
    setup.fitter->fit(sets[i], effort, fits, job);
    for (const Index m : sets[i]) {
      Answer& answer = answers.emplace_back(
          Answer{m, {}, encode(fits[m].scorer->record()), std::move(fits[m].held_out)});
      if (m != sets[i][0]) continue;
      for (const SharedStep& step : fits[m].transform->steps)
        answer.steps.push_back(encode(step->record()));
    }
  }
  return write_bytes([&](Writer& out) { out(answers); });
}

}  // namespace rpensemble::detail
