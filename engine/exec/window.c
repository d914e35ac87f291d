/* Window functions over sorted rows. It reads ahead to the end of a partition, and then hands its rows on. */
#include "engine/exec/frame.h"
#include "engine/exec/neighbours.h"
#include "engine/exec/operator.h"

/* How a row stands to the one before it. */
enum { TIES, FOLLOWS, BEGINS_PARTITION };

typedef struct {
    ss_op op;
    ss_spill_file *file;
    ss_tape *tape;
    ss_tape_reader reader;
    ss_framer *framers;
    ss_neighbours partitions, peers;
    ss_buffer marks; /* one for each row from `first_marked` on */
    int64_t first_marked;
    int64_t last_partition; /* the first row of the last one that has begun */
    ss_place place;         /* of the next row, once advance() has seen to it */
} window;

static bool open_window(ss_op *op)
{
    window *w = (window *)op;
    const ss_window *plan = op->plan->window;
    w->tape = ss_tape_create(op->query, &w->file);
    ss_tape_reader_init(&w->reader, w->tape);
    ss_neighbours_init(&w->partitions, op->query, &plan->partition);
    ss_neighbours_init(&w->peers, op->query, &plan->order);
    w->marks.query = op->query;
    w->framers = ss_new_array(&op->query->arena, ss_framer, plan->functions.count);
    for (size_t i = 0; i < plan->functions.count; i++)
        ss_framer_init(&w->framers[i], op->query, &plan->functions.items[i], &w->file);
    return true;
}

static bool keep(window *w, const ss_batch *batch)
{
    ss_neighbours_compare(&w->partitions, batch);
    ss_neighbours_compare(&w->peers, batch);
    ss_neighbours_leave(&w->partitions, batch);
    ss_neighbours_leave(&w->peers, batch);
    for (uint32_t row = 0; row < batch->rows; row++) {
        ss_put_char(&w->marks, w->partitions.steps[row] ? BEGINS_PARTITION
                               : w->peers.steps[row]    ? FOLLOWS
                                                        : TIES);
        if (w->partitions.steps[row])
            w->last_partition = ss_tape_rows(w->tape) + row;
    }
    for (size_t i = 0; i < w->op.plan->window->functions.count; i++) {
        const ss_name *name = w->framers[i].function->metric.argument;
        const ss_value *column = ss_batch_column(batch, name);
        if (name && !ss_tape_append(w->framers[i].arguments, &(ss_batch){batch->rows, 1, &name, &column}))
            return false;
    }
    return ss_tape_append(w->tape, batch);
}

/* Until the partition of this row is whole. */
static bool read_past(window *w, int64_t row)
{
    for (const ss_batch *batch; w->last_partition <= row && (batch = ss_op_next(w->op.inputs[0]));)
        if (!keep(w, batch))
            return false;
    return !ss_failed(w->op.query);
}

static void forget_before(window *w, int64_t row)
{
    ss_tape_forget(w->tape, w->place.row);
    for (size_t i = 0; i < w->op.plan->window->functions.count; i++)
        ss_tape_forget(w->framers[i].arguments, row);
    size_t past = (size_t)(w->place.row - w->first_marked);
    if (past > w->marks.len / 2) {
        w->marks.len -= past;
        memmove(w->marks.data, w->marks.data + past, w->marks.len);
        w->first_marked = w->place.row;
    }
}

/* The rows from this one up to the next that has at least this mark. */
static ss_rows run_from(const window *w, int64_t row, char mark)
{
    size_t end = (size_t)(row - w->first_marked) + 1;
    for (; end < w->marks.len && w->marks.data[end] < mark; end++)
        if (end % SS_BATCH_ROWS == 0)
            ss_tick(w->op.query, SS_BATCH_ROWS / 16);
    return (ss_rows){row, w->first_marked + (int64_t)end};
}

static void advance(window *w)
{
    ss_place *place = &w->place;
    if (place->row == place->partition.end) {
        place->partition = run_from(w, place->row, BEGINS_PARTITION);
        place->peer_groups = 0;
    }
    if (place->row == place->peers.end) {
        place->peers = run_from(w, place->row, FOLLOWS);
        place->peer_groups++;
    }
}

static bool compute_row(window *w, uint32_t row, ss_value *const *results)
{
    ss_op *op = &w->op;
    const ss_place *place = &w->place;
    for (size_t i = 0; i < op->plan->window->functions.count; i++) {
        const ss_window_function *function = w->framers[i].function;
        int64_t neighbour = place->row + function->count;
        ss_value value;
        if (function->otherwise && (neighbour < place->partition.first || neighbour >= place->partition.end))
            value = ss_batch_column(&op->out.batch, function->otherwise)[row];
        else if (!ss_framer_value(&w->framers[i], place, &value))
            return false;
        results[i][row] = ss_value_copy(&op->out.arena, &value);
        ss_tick(op->query, 2);
    }
    return true;
}

static const ss_batch *next(ss_op *op)
{
    window *w = (window *)op;
    const ss_window *plan = op->plan->window;
    forget_before(w, w->place.partition.first);
    if (!read_past(w, w->place.row) || w->place.row == ss_tape_rows(w->tape))
        return NULL;
    const ss_batch *page = ss_tape_load(&w->reader, w->place.row);
    if (!page || !read_past(w, w->place.row + page->rows - 1))
        return NULL;
    ss_builder_view(&op->out, page);
    ss_value **results = ss_new_array(&op->out.arena, ss_value *, plan->functions.count);
    for (size_t i = 0; i < plan->functions.count; i++)
        results[i] = ss_builder_column(&op->out, plan->functions.items[i].metric.name);
    for (uint32_t row = 0; row < page->rows; row++, w->place.row++) {
        advance(w);
        if (!compute_row(w, row, results))
            return NULL;
    }
    return &op->out.batch;
}

static void close_window(ss_op *op)
{
    window *w = (window *)op;
    for (size_t i = 0; i < op->plan->window->functions.count; i++)
        ss_framer_free(&w->framers[i]);
    ss_neighbours_free(&w->partitions);
    ss_neighbours_free(&w->peers);
    ss_buffer_free(&w->marks);
    ss_tape_reader_free(&w->reader);
    ss_tape_free(w->tape);
    ss_spill_file_close(w->file);
}

const ss_op_class ss_window_op = {
    .size = sizeof(window), .open = open_window, .next = next, .close = close_window};
