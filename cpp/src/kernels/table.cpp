// Compiled once for each instruction set, with RPENSEMBLE_ISA naming it.
#include "kernels/table.hpp"

#include "kernels/cellwise.hpp"
#include "kernels/discriminant.hpp"
#include "kernels/gather.hpp"
#include "kernels/knn_bounds.hpp"
#include "kernels/lane_search.hpp"
#include "kernels/normals.hpp"
#include "kernels/product.hpp"
#include "kernels/screening.hpp"
#include "kernels/table_search.hpp"
#include "kernels/tree_search.hpp"

namespace rpensemble::kernels {

extern const Table RPENSEMBLE_TABLE;
const Table RPENSEMBLE_TABLE = {
    .name = RPENSEMBLE_ISA,
    .lanes = kLanes,
    .multiply_floats = multiply<Floats, float>,
    .multiply_doubles = multiply<Doubles, double>,
    .row_products = row_products,
    .scale_columns = scale_columns,
    .standardise = standardise,
    .soft_clip = soft_clip,
    .asinh = asinh,
    .exponentials = exponentials,
    .broken_lines = broken_lines,
    .bin_by_ratio = bin_by_ratio,
    .transpose = transpose_rows,
    .sort_columns = sort_columns,
    .screen = screen,
    .draw_normals = draw_normals,
    .gather = gather,
    .mix = mix,
    .scatter_add = scatter_add,
    .orthonormalise = orthonormalise,
    .scratch_bytes = scratch_bytes,
    .score_discriminant = score_discriminant,
    .score_discriminant_precisely = score_discriminant_precisely,
    .fit_discriminant = fit_discriminant,
    .fit_linear_summary = fit_linear_summary,
    .quadratic_scores = quadratic_scores,
    .linear_scores = linear_scores,
    .lane_search_bytes = lane_search_bytes,
    .lane_search = lane_search,
    .lane_distance = lane_distance,
    .knn_bounds_bytes = KnnBounder::bytes,
    .knn_bounds = knn_bounds,
    .to_probabilities = to_probabilities,
    .add_loss = add_lane_loss,
    .add_outputs = add_outputs,
    .search_tree = search_tree,
    .search_table = search_table,
    .squared_distance = long_squared_distance,
    .centre_and_round = centre_and_round,
    .add_to_doubles = add_to_doubles,
    .sort_few = sort_few,
    .log_kernel_sum = log_kernel_sum,
};

}  // namespace rpensemble::kernels
