/* The families of functions, in the order in which the reference lists them. */
#include "engine/core/function.h"

/* Evaluators of streaming expressions. Each line names an ss_family that another file defines. */
// clang-format off
#define EVALUATOR_FAMILIES(X) \
    X(ss_arithmetic_family) \
    X(ss_elementary_family) \
    X(ss_comparison_family) \
    X(ss_logic_family) \
    X(ss_text_family) \
    X(ss_date_family) \
    X(ss_variable_family) \
    X(ss_cache_family) \
    X(ss_array_family) \
    X(ss_sequence_family) \
    X(ss_vector_family) \
    X(ss_matrix_family) \
    X(ss_summary_family) \
    X(ss_correlation_family) \
    X(ss_hypothesis_family) \
    X(ss_continuous_family) \
    X(ss_discrete_family) \
    X(ss_observed_family) \
    X(ss_sampling_family) \
    X(ss_regression_family) \
    X(ss_prediction_family) \
    X(ss_interpolation_family) \
    X(ss_surface_family) \
    X(ss_loess_family) \
    X(ss_polynomial_family) \
    X(ss_gaussian_family) \
    X(ss_harmonic_family) \
    X(ss_calculus_family) \
    X(ss_moving_family) \
    X(ss_spectrum_family) \
    X(ss_distance_family) \
    X(ss_neighbours_family) \
    X(ss_kmeans_family) \
    X(ss_dbscan_family) \
    X(ss_clusters_family) \
    X(ss_hull_family) \
    X(ss_disk_family) \
    X(ss_places_family) \
    X(ss_analyze_family) \
    X(ss_term_vectors_family) \
    X(ss_arima_family) \
    X(ss_stepwise_family) \
    X(ss_smoothing_family) \
    X(ss_forecast_family) \
    X(ss_autocorrelation_family) \
    /* end */

/* Scalar functions of SQL. */
#define SQL_FAMILIES(X) \
    X(ss_sql_logic_family) \
    X(ss_sql_comparison_family) \
    X(ss_sql_number_family) \
    X(ss_sql_text_family) \
    X(ss_sql_time_family) \
    X(ss_sql_cast_family) \
    /* end */
// clang-format on

#define DECLARE(family) extern const ss_family family;
#define ADDRESS(family) &(family),

EVALUATOR_FAMILIES(DECLARE)
SQL_FAMILIES(DECLARE)
DECLARE(ss_plot_family)

const ss_library ss_standard_library = {
    .evaluators = (const ss_family *const[]){EVALUATOR_FAMILIES(ADDRESS) NULL},
    .sql = (const ss_family *const[]){SQL_FAMILIES(ADDRESS) NULL},
    .layouts = (const ss_family *const[]){&ss_plot_family, NULL},
};
