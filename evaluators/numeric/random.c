#include "evaluators/numeric/random.h"

static unsigned long draw_bits(void *query)
{
    return ss_draw(query) >> 32;
}

static double draw_fraction(void *query)
{
    return ss_draw_uniform(query);
}

gsl_rng ss_draw_generator(ss_query *query)
{
    static const gsl_rng_type type = {
        .name = "query", .max = UINT32_MAX, .get = draw_bits, .get_double = draw_fraction};
    return (gsl_rng){&type, query};
}
