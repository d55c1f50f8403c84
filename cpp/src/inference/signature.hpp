#pragma once

#include <vector>

#include "data/columns.hpp"
#include "inference/abundance.hpp"
#include "rpensemble/signature.hpp"

namespace rpensemble::detail {

Signature find_signature(const DistinctRows& rows, const SignatureOptions& options, Job& job);

struct Normalised {
  std::vector<double> depths;
  OwnedMatrix X;
  Confounder confounder;
};

/// Nothing if the options or the values say that the rows have no depth.
std::optional<Normalised> normalise(const MatrixView& X, const Study& study,
                                    const SignatureOptions& options, Job& job);

/// As Contrasts::effects, in robust standard deviations of what the design leaves unexplained.
Eigen::ArrayXd standardised_effects(std::vector<double> values, const Contrasts& contrasts);

/// For each of `count` adjacent columns, the other one whose mean product with it differs most
/// between the levels.
Rows find_partners(const float* columns, Index count, const Study& study, Job& job);

}  // namespace rpensemble::detail
