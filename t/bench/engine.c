/* Times whole sessions over four shards' answers in memory, beside memcpy() of the same bytes. */
#include "engine/core/task.h"
#include "t/unit/memory_solr.h"

#include <math.h>
#include <stdlib.h>

enum { ROWS = 2000000, ROUNDS = 7 };

typedef struct {
    const char *name;
    export_kind kind;
    const char *expression;
} workload;

static const workload workloads[] = {
    {"decode, merge and roll up three fields", NARROW_BY_COUNTRY,
     "rollup(" NARROW_EXPORT ",over=country,sum(amount),avg(quantity),count(*))"},
    {"decode, merge and write seven fields as JSON", WIDE_BY_ID, WIDE_EXPORT},
    {"the same, sorted by two other keys", WIDE_BY_ID,
     "sort(" WIDE_EXPORT ",by=\"amount desc,customer asc\")"},
};

static double seconds_since(int64_t start)
{
    return (double)(ss_clock_ns() - start) / 1e9;
}

static double seconds_to_copy(size_t size)
{
    char *from = malloc(size), *to = malloc(size);
    double best = INFINITY;
    memset(from, 1, size);
    for (int round = 0; round < ROUNDS; round++) {
        int64_t start = ss_clock_ns();
        memcpy(to, from, size);
        __asm__ volatile("" : : "r"(to) : "memory"); /* keeps the copy from being optimised away */
        best = fmin(best, seconds_since(start));
    }
    free(from);
    free(to);
    return best;
}

static bool measure(const workload *load)
{
    memory_solr solr;
    memory_solr_init(&solr, load->kind, ROWS);
    solr.policy.max_memory = 1 << 30;
    char *answer = memory_solr_ask(&solr, load->expression);
    const char *error = strstr(answer, "\"EXCEPTION\"");
    if (error)
        (void)fprintf(stderr, "%s: %s", load->name, error);
    free(answer);
    solr.keeps_answer = false;
    double best = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        int64_t start = ss_clock_ns();
        memory_solr_ask(&solr, load->expression);
        best = fmin(best, seconds_since(start));
    }
    size_t size = solr.answer_size;
    for (size_t shard = 0; shard < MEMORY_SHARDS; shard++)
        size += solr.exports[shard].len;
    double copying = seconds_to_copy(size);
    printf("| %s | %.1f | %.0f | %.0f | %.1f | %.1f |\n", load->name, ROWS / best / 1e6, (double)size / 1e6,
           best * 1e3, copying * 1e3, best / copying);
    memory_solr_free(&solr);
    return !error;
}

int main(void)
{
    puts("| work | million rows a second | MB in and out | ms | memcpy ms | engine / memcpy |");
    puts("| --- | ---: | ---: | ---: | ---: | ---: |");
    for (size_t i = 0; i < SS_COUNT(workloads); i++)
        if (!measure(&workloads[i]))
            return EXIT_FAILURE;
    return EXIT_SUCCESS;
}
