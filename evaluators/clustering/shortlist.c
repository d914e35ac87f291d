#include "evaluators/clustering/shortlist.h"

static void replace_worst(ss_candidate *heap, size_t count, ss_candidate candidate)
{
    size_t hole = 0;
    for (size_t child = 1; child < count; hole = child, child = 2 * child + 1) {
        child += child + 1 < count && ss_candidate_precedes(heap[child], heap[child + 1]);
        if (!ss_candidate_precedes(candidate, heap[child]))
            break;
        heap[hole] = heap[child];
    }
    heap[hole] = candidate;
}

void ss_shortlist_add(ss_shortlist *list, ss_candidate candidate)
{
    if (list->count == list->limit) {
        replace_worst(list->items, list->count, candidate);
        return;
    }
    size_t hole = list->count++;
    for (; hole && ss_candidate_precedes(list->items[(hole - 1) / 2], candidate); hole = (hole - 1) / 2)
        list->items[hole] = list->items[(hole - 1) / 2];
    list->items[hole] = candidate;
}

void ss_shortlist_sort(ss_query *query, ss_shortlist *list)
{
    for (size_t count = list->count; count-- > 1;) {
        ss_candidate worst = list->items[0];
        replace_worst(list->items, count, list->items[count]);
        list->items[count] = worst;
        ss_tick(query, 4);
    }
}
