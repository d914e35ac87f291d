#include "engine/core/sort.h"

#include <stdlib.h>

enum { MAX_ITEMS_IN_A_TURN = 8192, WORK_PER_ITEM = 8 };

typedef struct {
    void *items;
    size_t count, size;
    int (*compare)(const void *, const void *);
} sorting;

static void run_sort(void *argument)
{
    const sorting *job = argument;
    qsort(job->items, job->count, job->size, job->compare);
}

void ss_sort_items(ss_query *query, void *items, size_t count, size_t size,
                   int (*compare)(const void *, const void *))
{
    sorting job = {items, count, size, compare};
    if (count > MAX_ITEMS_IN_A_TURN) {
        ss_offload(query, run_sort, &job);
    } else if (count > 1) {
        run_sort(&job);
        ss_tick(query, count * WORK_PER_ITEM);
    }
}
