/* Window functions over sorted rows. It reads ahead to the end of a partition, and then hands its rows on. */
#include "engine/exec/frame.h"
#include "engine/exec/neighbours.h"
#include "engine/exec/operator.h"

/* How a row stands to the one before it. */
enum { TIES, FOLLOWS, BEGINS_PARTITION };

enum { MARKS_IN_A_PAGE = 8192 };

typedef struct {
    ss_op op;
    ss_spill_file *file;
    ss_tape *tape;
    ss_tape_reader reader;
    ss_framer *framers;
    ss_neighbours partitions, peers;
    ss_tape *marks; /* one for each row; a page of them is one string */
    ss_tape_reader mark_reader;
    ss_buffer new_marks;    /* that do not yet fill a page */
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
    w->marks = ss_tape_create(op->query, &w->file);
    ss_tape_reader_init(&w->mark_reader, w->marks);
    w->new_marks.query = op->query;
    w->framers = ss_new_array(&op->query->arena, ss_framer, plan->functions.count);
    for (size_t i = 0; i < plan->functions.count; i++)
        ss_framer_init(&w->framers[i], op->query, &plan->functions.items[i],
                       plan->order.count > plan->partition.count, &w->file);
    return true;
}

static bool add_mark(window *w, char mark)
{
    ss_put_char(&w->new_marks, mark);
    if (w->new_marks.len < MARKS_IN_A_PAGE)
        return true;
    const ss_name *name = ss_intern_text(w->op.query, "marks");
    ss_value page = ss_string(ss_buffer_str(&w->new_marks));
    w->new_marks.len = 0;
    return ss_tape_append(w->marks, &(ss_batch){1, 1, &name, (const ss_value *[]){&page}});
}

static bool keep(window *w, const ss_batch *batch)
{
    ss_neighbours_compare(&w->partitions, batch);
    ss_neighbours_compare(&w->peers, batch);
    ss_neighbours_leave(&w->partitions, batch);
    ss_neighbours_leave(&w->peers, batch);
    for (uint32_t row = 0; row < batch->rows; row++) {
        if (!add_mark(w, w->partitions.steps[row] ? BEGINS_PARTITION : w->peers.steps[row] ? FOLLOWS : TIES))
            return false;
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
    ss_tape_forget(w->marks, w->place.row / MARKS_IN_A_PAGE);
}

/* Empty past the end, and on failure. */
static ss_str marks_from(window *w, int64_t row)
{
    int64_t number = row / MARKS_IN_A_PAGE;
    ss_str marks = ss_buffer_str(&w->new_marks);
    if (number < ss_tape_rows(w->marks)) {
        const ss_batch *page = ss_tape_seek(&w->mark_reader, number);
        marks = page ? ss_as_str(page->columns[0]) : SS_STR("");
    }
    size_t at = (size_t)(row % MARKS_IN_A_PAGE);
    return at < marks.len ? (ss_str){marks.data + at, marks.len - at} : SS_STR("");
}

/* The rows from this one up to the next that has at least this mark. */
static ss_rows run_from(window *w, int64_t row, char mark)
{
    ss_rows run = {row, row + 1};
    for (ss_str marks; (marks = marks_from(w, run.end)).len; ss_tick(w->op.query, marks.len / 16))
        for (size_t i = 0; i < marks.len; i++, run.end++)
            if (marks.data[i] >= mark)
                return run;
    return run;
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
    return ss_failed(op->query) ? NULL : &op->out.batch;
}

static void close_window(ss_op *op)
{
    window *w = (window *)op;
    for (size_t i = 0; i < op->plan->window->functions.count; i++)
        ss_framer_free(&w->framers[i]);
    ss_neighbours_free(&w->partitions);
    ss_neighbours_free(&w->peers);
    ss_buffer_free(&w->new_marks);
    ss_tape_reader_free(&w->mark_reader);
    ss_tape_free(w->marks);
    ss_tape_reader_free(&w->reader);
    ss_tape_free(w->tape);
    ss_spill_file_close(w->file);
}

const ss_op_class ss_window_op = {
    .size = sizeof(window), .open = open_window, .next = next, .close = close_window};
