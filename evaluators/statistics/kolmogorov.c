#include "evaluators/statistics/kolmogorov.h"

#include "evaluators/numeric/numbers.h"
#include "evaluators/numeric/tails.h"

#include <math.h>

enum {
    MOST_EXACT_DRAWS = 1000,
    TAIL_START = 4,     /* of count × distance², from where straying on both sides at once is negligible */
    LARGEST_BAND = 130, /* 2 √(TAIL_START × MOST_EXACT_DRAWS), and a little */
    LONGEST_STEP = 20,  /* 1 / 20! is lost in rounding */
    TAIL_TERMS = 4000,
    MOST_EXACT_CELLS = 100000000,
};

/* Birnbaum and Tingey's sum. Its terms lie on a smooth bell, so of very many a few thousand tell the area. */
static double one_sided(ss_query *query, size_t count, double distance)
{
    size_t stride = 1 + count / TAIL_TERMS;
    double n = (double)count;
    double sum = 0;
    for (size_t j = 0; distance + (double)j / n < 1; j += stride, ss_tick(query, 8)) {
        double p = distance + (double)j / n;
        sum += distance / p * ss_binomial_mass((double)j, n, p);
    }
    return sum * (double)stride;
}

/*
 * The probability of staying within the distance, by Durbin's matrix as Marsaglia, Tsang and Wang give it.
 * The matrix is banded, so applying it `count` times to a vector costs less than raising it to that power.
 */
static double durbin(ss_query *query, size_t count, double distance)
{
    size_t k = (size_t)((double)count * distance) + 1;
    size_t size = 2 * k - 1;
    double h = (double)k - (double)count * distance;
    double inner[LARGEST_BAND + 1] = {1}; /* 1 / step! */
    double edge[LARGEST_BAND + 1] = {0};  /* the same in the first column and the last row */
    for (size_t step = 1; step <= size; step++) {
        inner[step] = inner[step - 1] / (double)step;
        edge[step] = inner[step] * (1 - pow(h, (double)step));
    }
    double corner = inner[size] * (1 - 2 * pow(h, (double)size) + pow(fmax(2 * h - 1, 0), (double)size));
    double vector[LARGEST_BAND + 1] = {0};
    vector[k - 1] = 1;
    for (size_t round = 0; round < count; round++, ss_tick(query, size)) {
        double next[LARGEST_BAND];
        for (size_t row = 0; row < size; row++) {
            const double *weights = row + 1 == size ? edge : inner;
            double sum = vector[0] * (row + 1 == size ? corner : edge[row + 1]);
            for (size_t step = 0; step <= SS_MIN(row, (size_t)LONGEST_STEP); step++)
                sum += weights[step] * vector[row + 1 - step];
            next[row] = sum / M_E;
        }
        memcpy(vector, next, size * sizeof *next);
    }
    return vector[k - 1] / ss_poisson_mass((double)count, (double)count);
}

/* Kolmogorov's limit, with Vrbik's correction for a finite count. */
static double limiting(double count, double distance)
{
    double root = sqrt(count);
    double z = root * distance + 1 / (6 * root) + (root * distance - 1) / (4 * count);
    double sum = 0;
    for (int j = 40; j > 0; j--)
        sum = exp(-2 * j * j * z * z) - sum;
    return z < 0.15 ? 1 : 2 * sum;
}

double ss_kolmogorov_one_sample(ss_query *query, size_t count, double distance)
{
    double n = (double)count;
    if (isnan(distance))
        return NAN;
    bool exact = count <= MOST_EXACT_DRAWS;
    /* The limit is rough enough for the tail's formula to beat it sooner. */
    if (distance >= 0.5 || n * distance * distance >= (exact ? TAIL_START : TAIL_START / 3.0))
        return fmin(2 * one_sided(query, count, distance), 1);
    return fmin(exact ? 1 - durbin(query, count, distance) : limiting(n, distance), 1);
}

/* The share of the lattice paths to each point that have strayed, which keeps its digits however small. */
double ss_kolmogorov_two_samples(ss_query *query, int64_t m, int64_t n, int64_t gap)
{
    if (!gap)
        return 1;
    if (m * n > MOST_EXACT_CELLS)
        return ss_kolmogorov_one_sample(query, (size_t)llround((double)(m * n) / (double)(m + n)),
                                        (double)gap / (double)(m * n));
    double *strayed = ss_alloc(query, (size_t)n + 1, sizeof *strayed);
    SS_TICKING (query, j, (size_t)n + 1)
        strayed[j] = (int64_t)j * m >= gap;
    int64_t first = 0;
    for (int64_t i = 1; i <= m; i++, ss_tick(query, 1)) {
        for (; first <= n && i * n - first * m >= gap; first++)
            strayed[first] = 1;
        for (int64_t j = SS_MAX(first, 1); j <= n && j * m - i * n < gap; j++, ss_tick(query, 1)) {
            double per_step = 1 / (double)(i + j);
            strayed[j] = (double)i * per_step * strayed[j] + (double)j * per_step * strayed[j - 1];
        }
    }
    double p = fmin(strayed[n], 1);
    ss_free(query, strayed);
    return p;
}
