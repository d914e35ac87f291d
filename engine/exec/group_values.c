#include "engine/exec/group_values.h"

#include "engine/exec/neighbours.h"
#include "engine/exec/sorter.h"

enum { GROUP, VALUE, COLUMNS, ROWS_AT_ONCE = 256 };

struct ss_group_values {
    ss_query *query;
    const ss_name *names[COLUMNS];
    ss_sort_key keys[COLUMNS];
    ss_order order;
    ss_sorter *sorter;

    ss_value waiting[COLUMNS][ROWS_AT_ONCE];
    uint32_t waiting_rows;

    const ss_value *sorted[COLUMNS];
    uint32_t sorted_rows, given;
    ss_neighbours neighbours;
};

ss_group_values *ss_group_values_create(ss_query *query)
{
    ss_group_values *v = memset(ss_alloc(query, 1, sizeof *v), 0, sizeof *v);
    v->query = query;
    v->keys[GROUP].name = v->names[GROUP] = ss_intern_text(query, "group");
    v->keys[VALUE].name = v->names[VALUE] = ss_intern_text(query, "value");
    v->order = (ss_order){v->keys, COLUMNS, 0};
    v->sorter = ss_sorter_create(query, v->order, -1);
    ss_neighbours_init(&v->neighbours, query, &v->order);
    return v;
}

void ss_group_values_free(ss_group_values *v)
{
    if (!v)
        return;
    ss_neighbours_free(&v->neighbours);
    ss_sorter_free(v->sorter);
    ss_free(v->query, v);
}

static bool add_waiting(ss_group_values *v)
{
    ss_batch batch = {v->waiting_rows, COLUMNS, v->names,
                      (const ss_value *[]){v->waiting[GROUP], v->waiting[VALUE]}};
    v->waiting_rows = 0;
    return !batch.rows || ss_sorter_add(v->sorter, &batch);
}

bool ss_group_values_add(ss_group_values *v, uint32_t group, ss_value value)
{
    v->waiting[GROUP][v->waiting_rows] = ss_int(group);
    v->waiting[VALUE][v->waiting_rows] = value;
    return ++v->waiting_rows < ROWS_AT_ONCE || add_waiting(v);
}

bool ss_group_values_write(ss_group_values *v)
{
    return add_waiting(v) && ss_sorter_set_aside(v->sorter);
}

bool ss_group_values_next(ss_group_values *v, ss_group_value *next)
{
    if (v->given == v->sorted_rows) {
        const ss_batch *batch = ss_sorter_next(v->sorter);
        if (!batch)
            return false;
        ss_neighbours_compare(&v->neighbours, batch);
        ss_neighbours_leave(&v->neighbours, batch);
        for (size_t i = 0; i < COLUMNS; i++)
            v->sorted[i] = ss_batch_column(batch, v->names[i]);
        v->sorted_rows = batch->rows;
        v->given = 0;
        ss_tick(v->query, batch->rows);
    }
    uint32_t row = v->given++;
    *next = (ss_group_value){(uint32_t)v->sorted[GROUP][row].integer, v->sorted[VALUE][row],
                             !v->neighbours.steps[row]};
    return true;
}
