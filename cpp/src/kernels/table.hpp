// The boundary between the library and its kernels, which are compiled once per instruction set.
// Only pointers and plain structs cross it: a template or inline function shared between two
// instruction sets could be linked from the wrong one.
//
// "In lanes" means that each entry is `lanes` consecutive floats, one for each projection, aligned
// to that size. Z[row][column] in lanes is so many projections of the same rows.
#pragma once

#include <cstdint>

namespace rpensemble::kernels {

using Index = std::int64_t;

/// Kernels work on whole tiles of rows: a matrix in lanes needs this many spare rows at its end.
constexpr Index kSpareRows = 8;
/// Dense matrices are padded to a multiple of this many columns, the widest vector of any build.
constexpr Index kPadding = 16;
constexpr Index kMaxLanes = kPadding;
constexpr Index kSortedColumns = 8;
constexpr Index kMostPieces = 8;

/// C (+)= A B. Rows of B and C hold `width` values, a multiple of the vector size.
template <class T>
struct Product {
  const T* a;
  Index a_row_stride;
  Index a_column_stride;
  const T* b;
  Index b_stride;
  T* c;
  Index c_stride;
  Index rows;
  Index depth;
  Index width;
  bool accumulate;
  const std::int32_t* a_rows;    ///< optional: the row of A for each row of C
  const std::int32_t* a_depths;  ///< optional: the columns after which each row of A is zero
};

/// Rows of Z sorted by class: class k is fitted on [fit_starts[k], fit_starts[k + 1]), and
/// likewise tested on test_starts, which may be the same rows.
struct SortedRows {
  Index n_classes;
  const Index* fit_starts;
  const Index* test_starts;
  const float* costs;
  const float* log_priors;  ///< including the costs
  bool leave_one_out;
  /// Optional: the group of each row. Leave-one-out then leaves out the whole group.
  const std::int32_t* groups;
  /// With groups: the fitted rows, ordered by group and then by class.
  const std::int32_t* by_group;
};

/// Accumulates the loss of the decisions on test rows.
struct Loss {
  bool squared_error;  ///< (1 - probability of the true class)^2 in place of the error count
  float* total;        ///< one entry in lanes
  float* decisions;    ///< optional: the class given to each test row, in lanes
};

struct Discriminant {
  Index d;
  bool quadratic;
  float shrinkage;
  /// If positive, QDA tops each class up to these degrees of freedom from the pooled covariance.
  /// Otherwise only a class whose covariance would be singular borrows.
  Index least_degrees;
};

/// Nearest neighbours of each query among the fitted rows of a sample, by brute force.
struct LaneSearch {
  const float* z;
  Index d;
  const float* queries;
  Index n_queries;
  Index first_row;  ///< with leave_one_out, the row of z that the first query is
  const Index* ks;  ///< ascending
  Index n_ks;
  bool by_majority;  ///< two classes, equal costs and odd ks: the winner may just get a vote of 1
  float* votes;      ///< [k][query][class] in lanes, multiplied by the costs
};

/// Bounds on the loss of lane_search's best k on the fitted rows, which have two classes of equal
/// cost and no groups.
struct KnnBounds {
  static constexpr Index kMostDimensions = 64;
  /// Such a call takes about a tenth of a second, and cannot be interrupted.
  static constexpr Index kMostRows = 10'000;

  const float* z;
  Index d;
  const Index* ks;  ///< ascending, odd, and under the number of rows
  Index n_ks;
  float* lower;  ///< one entry in lanes
  float* upper;
};

/// What a member adds to its ensemble's total for each class.
enum class Output : std::uint8_t {
  vote,        ///< classes that tie share it
  first_vote,  ///< the first of tied classes gets it, as in the thesis
  probability,
  log_odds,
};

/// out = (in - center) * factor for some rows of adjacent columns. Beyond a fence, and for NaN, a
/// given value takes its place. One of each pair of pointers is null.
struct ColumnScaling {
  const float* floats;
  const double* doubles;
  Index in_stride;
  Index n_rows;
  Index n_columns;
  const double* center;
  const double* factor;
  const float* low_fence;
  const float* low_value;
  const float* high_fence;
  const float* high_value;
  double gap_value;
  float* out_floats;
  double* out_doubles;
  Index out_stride;
};

/// One-feature likelihood-ratio statistics against no class differences, on subsets of the rows.
struct FeatureScreen {
  const float* columns;  ///< [feature][stride], padded to kMaxLanes rows
  Index stride;
  Index n_features;
  Index n_rows;
  Index n_classes;
  Index n_subsets;
  /// Class k of subset s is rows[starts[s * n_classes + k]] up to the next start.
  const std::int32_t* rows;
  const Index* starts;
  /// [subset][out_stride], padded to kMaxLanes features: for the means, and for means and
  /// variances.
  float* of_means;
  float* of_both;
  Index out_stride;
  float* scratch;  ///< (n_rows + 2 n_classes) x kMaxLanes
};

constexpr Index kLeafSize = 32;
constexpr Index kFanOut = 8;
/// Squared distances within this factor count as tied, so that rounding in scaling breaks no tie.
constexpr double kTieFactor = 1 + 1e-10;

/// Distinct points under an implicit tree of boxes. Box j of level 0 bounds leaf j, and box j of
/// a higher level bounds boxes [j, j + 1) * kFanOut of the level below.
struct Tree {
  Index d;
  const double* leaves;  ///< [leaf][coordinate][kLeafSize], padded with infinity
  const double* boxes;   ///< [box / kFanOut][coordinate][low, high][kFanOut]
  const Index* level_starts;
  Index n_levels;
};

/// Distinct points for brute force.
struct PointTable {
  Index n;
  Index d;
  const double* points;  ///< row-major
};

/// Receives the k nearest points, those tied with the last, and maybe a few more, in no order.
struct Candidates {
  Index k;
  double tie_factor;        ///< on squared distances
  const double* penalties;  ///< optional: infinity for each point to pass over, else 0
  double* distances;        ///< squared; with room for every point and 2 * kLeafSize more
  Index* points;
  Index count;
};

struct Table {
  const char* name;
  Index lanes;

  void (*multiply_floats)(const Product<float>&);
  void (*multiply_doubles)(const Product<double>&);

  /// out[i * out_stride] is row i times the vector, for rows of any length.
  void (*row_products)(const float* rows, Index stride, Index n_rows, const float* vector,
                       Index length, float* out, Index out_stride);

  void (*scale_columns)(const ColumnScaling&);
  /// (x - center) * factor in place, within a million, and 0 for NaN.
  void (*standardise)(float* row, Index width, const float* centers, const float* factors);
  /// x / sqrt(1 + (x / limit)^2), asinh(x / knee), and exp(x) for x <= 0, each in place.
  void (*soft_clip)(float* values, Index n, float inverse_limit);
  void (*asinh)(float* values, Index n, float inverse_knee);
  void (*exponentials)(float* values, Index n);
  /// Replaces cell j of each row by the sum over pieces i of heights[i] times how far it lies
  /// from the middle of knots[i][j] and knots[i + 1][j], in their distance, and at most a half.
  void (*broken_lines)(float* rows, Index n_rows, Index width, const float* knots,
                       const float* heights, Index n_pieces);
  /// Gives each value a bin, in their order. Zeros have their own, and the range of the other sizes
  /// is cut into n_bins of about equal ratio for either sign. Returns the number of bins in all.
  Index (*bin_by_ratio)(const float* values, Index n, Index n_bins, std::int32_t* bins);
  /// out[j][i] = in[i][j]. Rows of `out` are padded with zeros to kMaxLanes.
  void (*transpose)(const float* in, Index in_stride, Index n_rows, Index n_columns, float* out,
                    Index out_stride);
  /// Sorts each of the kSortedColumns columns of a row-major matrix without NaN.
  void (*sort_columns)(double* values, Index n_rows);
  void (*screen)(const FeatureScreen&);

  /// `count` standard normal entries in lanes, rounded up to a pair. `state` is 4 entries.
  void (*draw_normals)(std::uint32_t* state, Index count, float* out);
  /// Z[positions[i]][j] in lane l = columns[j * lanes + l][i]; no positions means in order.
  /// Columns are padded to kMaxLanes.
  void (*gather)(const float* const* columns, Index d, Index n, const std::int32_t* positions,
                 float* z);
  /// out = in (n x d_in) times map (d_in x d_out), all in lanes.
  void (*mix)(const float* in, Index n, Index d_in, const float* map, Index d_out, float* out);
  /// out[rows[i]] += values[i] * row, where rows have `width` floats.
  void (*scatter_add)(const float* row, Index width, const std::int32_t* rows, const float* values,
                      Index n, float* out);
  /// Makes the columns of the first n_counted rows orthonormal, and maps all n rows alike.
  void (*orthonormalise)(float* matrix, Index n_counted, Index n, Index d, void* scratch);

  /// Bytes of scratch for orthonormalise and the discriminant kernels.
  Index (*scratch_bytes)(Index d, Index n_classes, bool quadratic);
  /// Returns a bit for each lane that is too ill-conditioned for single precision.
  unsigned (*score_discriminant)(const Discriminant&, const float* z, const SortedRows&,
                                 const Loss&, void* scratch);
  void (*score_discriminant_precisely)(const Discriminant&, const float* z, const SortedRows&,
                                       const Loss&, void* scratch);
  /// LDA: (d + 1) x (classes - 1) in lanes, the slopes and then the intercepts of the log odds
  /// against class 0. QDA: for each class a packed factor, a shift and a constant.
  void (*fit_discriminant)(const Discriminant&, const float* z, const SortedRows&,
                           float* parameters, void* scratch);
  /// The same for LDA in single precision, where Z holds the class means and then n_rows rows whose
  /// outer products sum to the pooled scatter. Returns the ill_conditioned lanes, as above.
  unsigned (*fit_linear_summary)(const Discriminant&, const float* z, Index n_rows,
                                 const SortedRows&, float* parameters, void* scratch);
  /// Log posteriors up to a constant, [row][class] in lanes.
  void (*quadratic_scores)(const float* parameters, Index d, Index n_classes, const float* z,
                           Index n, float* scores, void* scratch);
  void (*linear_scores)(const float* intercepts, Index n_classes, const float* products, Index n,
                        float* scores);

  Index (*lane_search_bytes)(Index n_queries, Index largest_k);
  void (*lane_search)(const LaneSearch&, const SortedRows&, void* scratch);
  /// The squared distance that lane_search ranks by, between points whose entries are in lanes.
  float (*lane_distance)(const float* a, const float* b, Index d, Index n_classes);
  Index (*knn_bounds_bytes)(Index n_rows, Index d, Index largest_k);
  void (*knn_bounds)(const KnnBounds&, const SortedRows&, void* scratch);

  /// Turns [row][class] log scores into probabilities; or scales non-negative ones to sum to 1.
  void (*to_probabilities)(float* scores, Index n, Index n_classes, bool logarithmic);
  /// Adds the loss on n test rows of class `truth` from scores (probabilities, if squared_error).
  void (*add_loss)(const float* scores, Index n, const SortedRows&, Index truth,
                   Index first_test_row, const Loss&);
  /// totals[row][class] += weights * output, all in lanes.
  void (*add_outputs)(const float* scores, Index n, Index n_classes, Output, const float* weights,
                      float* totals);

  void (*search_tree)(const Tree&, const double* query, Candidates&);
  /// `lower_bounds` holds, for each point, a value that is at most its squared distance less
  /// `offset`; it is padded with infinity to kMaxLanes.
  void (*search_table)(const PointTable&, const double* query, const float* lower_bounds,
                       double offset, Candidates&);
  double (*squared_distance)(const double* a, const double* b, Index d);
  /// Writes values - centers in single precision, and returns the sum of their squares.
  float (*centre_and_round)(const double* values, const double* centers, Index n, float* out);
  void (*add_to_doubles)(const float* values, Index n, double* totals);
  /// Sorts up to 64 candidates by distance into `distances` and `points`.
  void (*sort_few)(const Candidates&, double* distances, Index* points);
  /// The log of the sum of weights * exp(-squared distance / 2). Up to `own_weight` at distance 0
  /// is left out.
  double (*log_kernel_sum)(const Tree&, const double* weights, const double* query,
                           double own_weight);
};

}  // namespace rpensemble::kernels
