/* Measures of the distance between points. */
#pragma once

#include "evaluators/numeric/matrix.h"

/* A panel holds this many points, coordinate by coordinate, so that their distances are found side by side.
 */
enum { SS_PANEL_POINTS = 16 };

typedef void ss_distances(const double *point, const double *others, size_t dimensions, double *distances);

typedef struct {
    ss_object object;
    const char *name;
    const char *solr_name; /* what the summary of a model shows */
    ss_distances *to_point;
    ss_distances *to_panel;
    size_t dimensions; /* 0 for any */
    bool is_metric;    /* no detour is shorter than the direct way */
} ss_measure;

static inline double ss_distance(ss_query *query, const ss_measure *measure, const double *a, const double *b,
                                 size_t dimensions)
{
    double distance;
    measure->to_point(a, b, dimensions, &distance);
    ss_tick(query, 1 + dimensions / 16);
    return distance;
}

static inline void ss_panel_distances(ss_query *query, const ss_measure *measure, const double *point,
                                      const double *panel, size_t dimensions, double *distances)
{
    measure->to_panel(point, panel, dimensions, distances);
    ss_tick(query, SS_PANEL_POINTS + dimensions / 2);
}

static inline size_t ss_panel_count(size_t points)
{
    return (points + SS_PANEL_POINTS - 1) / SS_PANEL_POINTS;
}

/* The argument `index` if there is one, else the measure that the named parameter `option` names, else
 * Euclid's. */
bool ss_arg_measure(ss_call *call, const ss_value *args, size_t index, const char *option, size_t dimensions,
                    const ss_measure **measure);
