// What a model file holds: records of these kinds, with these named fields. A field is a list of
// whole numbers, real numbers, strings or records. A field marked * may hold one value for all.
//
// Nothing here follows from how the library lays out its own structures. A new kind or an optional
// field keeps the format's version; a change to the meaning of one needs a new version.
#pragma once

// clang-format off

/// Steps of a transform. Each has a `fit_<kind>` and a `read_<kind>` in transform/steps/<kind>.cpp.
#define RPENSEMBLE_STEP_RECORDS(record) \
  record(centre_rows, "rescales") \
  record(derivative, "taps") \
  record(fill_gaps, "values") \
  record(logarithm, "knee") \
  record(mark_gaps, "") \
  record(normal_scores, "knots heights") \
  record(rank_rows, "n_bins floor") \
  record(soft_clip, "limit") \
  record(square_root, "") \
  record(standardise, "center factor*") \
  record(unit_length, "")

/// Learners. Each has a `make_<kind>` and a `read_<kind>`, most in learners/kinds/<kind>.cpp.
#define RPENSEMBLE_LEARNER_RECORDS(record) \
  record(class_subspaces, "rows counts means constants whiteners") \
  record(kernel_ridge, "exponential bandwidth coefficients intercepts") \
  record(projection_ensemble, "base n_components n_neighbors shrinkage least_degrees loss " \
         "projection n_active output class_counts costs space n_probes keys features weights* " \
         "settings* maps parameters sensitivities") \
  record(ridge, "features coefficients intercepts") \
  record(row_size, "limit slopes intercepts")

#define RPENSEMBLE_OTHER_RECORDS(record) \
  record(model, "annotation n_features n_classes class_names feature_names classifier") \
  record(random_projection, "stack trials chosen seed center scale search_checksum") \
  record(auto_projection, "stack family_names family_errors family_weights panel depth") \
  record(weighted_neighbors, "neighborhood n_neighbors weights") \
  record(local_neighbors, "neighborhood k_scale density_max kernel_density") \
  record(stack, "families offsets costs vote_weights reference cv_proba cv_error cv_error_se") \
  record(family, "transform scorer weight logarithmic baseline pseudocount center scale damping") \
  record(transform, "scaler steps") \
  record(scaler, "n_columns columns center* scale* unit low_fence* low_value* high_fence* " \
         "high_value* keeps_gaps spread* copies originals ramps") \
  record(depth, "columns pools typical exempt") \
  record(feature_space, "rank basis n_remainders remainder") \
  record(reference, "values columns starts offsets* single halves y groups proba " \
         "class_counts ordered weighs_gaps") \
  record(trial, "base_index base n_components block_errors cv_error winners") \
  record(winners, "candidates settings losses") \
  record(neighborhood, "scaler dimension y costs points breaks_ties candidates errors " \
         "n_held_out") \
  record(kernel_density, "inverse_bandwidths centers masses log_peak")

// clang-format on
