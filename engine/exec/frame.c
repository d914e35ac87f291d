/*
 * A metric over a sliding frame takes constant time a row, and never subtracts, which would lose digits and
 * cannot be done for a minimum. The frame is cut in two: rows join a running state at its head, and for each
 * row of its tail there is a state from that row to the cut. When the tail is used up, the cut moves to the
 * head. To save memory, a long tail has such a state for each block of rows, and for the rows of one block.
 */
#include "engine/exec/frame.h"

enum { BLOCK_ROWS = 1024 };

/* The groups of `blocks`. */
enum { RUNNING, WHOLE_FRAME, NO_BLOCKS };

void ss_framer_init(ss_framer *framer, ss_query *query, const ss_window_function *function, bool is_ordered,
                    ss_spill_file **file)
{
    *framer = (ss_framer){.function = function, .arguments = ss_tape_create(query, file), .partition = -1};
    ss_tape_reader_init(&framer->reader, framer->arguments);
    if (function->kind != SS_WINDOW_METRIC)
        return;
    framer->blocks = ss_accumulator_create(query, &function->metric, SS_DIALECT_SQL, function->position);
    framer->rows = ss_accumulator_create(query, &function->metric, SS_DIALECT_SQL, function->position);
    if (ss_frame_is_whole(&function->frame, is_ordered))
        ss_accumulator_allow_spill(framer->blocks);
}

void ss_framer_free(ss_framer *framer)
{
    ss_accumulator_free(framer->blocks);
    ss_accumulator_free(framer->rows);
    ss_tape_reader_free(&framer->reader);
    ss_tape_free(framer->arguments);
}

static int64_t clamp(int64_t row, ss_rows within)
{
    return SS_MIN(SS_MAX(row, within.first), within.end);
}

static ss_rows frame_at(const ss_frame *frame, const ss_place *place)
{
    int64_t first = frame->with_peers && !frame->start ? place->peers.first : place->row + frame->start;
    int64_t end = frame->with_peers && !frame->end ? place->peers.end : place->row + frame->end + 1;
    return (ss_rows){clamp(first, place->partition), clamp(end, place->partition)};
}

static bool read_argument(ss_framer *framer, int64_t row, ss_rows within, ss_value *result)
{
    *result = SS_NULL_VALUE;
    if (row < within.first || row >= within.end)
        return true;
    const ss_batch *page = ss_tape_seek(&framer->reader, row);
    if (page)
        *result = page->columns[0][row - framer->reader.first];
    return page;
}

static bool add_row(ss_framer *framer, int64_t row, ss_group group)
{
    ss_value value = SS_NULL_VALUE;
    const ss_name *name = framer->function->metric.argument;
    const ss_value *column = &value;
    return (!name || read_argument(framer, row, (ss_rows){row, row + 1}, &value)) &&
           ss_accumulate(group.accumulator, &(ss_batch){1, name != NULL, &name, &column}, 0, 1, &group.number,
                         group.number + 1);
}

/* Of the rows of that many blocks before the cut. */
static ss_group blocks_group(const ss_framer *framer, int64_t blocks)
{
    return (ss_group){framer->blocks, (uint32_t)(NO_BLOCKS + blocks)};
}

static bool cut_at_head(ss_framer *framer, ss_rows frame)
{
    ss_accumulator_reset(framer->blocks);
    framer->cut = framer->head = frame.end;
    framer->block = -1;
    for (int64_t blocks = 1; frame.end - blocks * BLOCK_ROWS > frame.first; blocks++) {
        ss_group group = blocks_group(framer, blocks);
        for (int64_t i = 1; i <= BLOCK_ROWS; i++)
            if (!add_row(framer, frame.end - (blocks - 1) * BLOCK_ROWS - i, group))
                return false;
        ss_accumulator_combine(group, group, blocks_group(framer, blocks - 1));
    }
    return true;
}

/* The state of the rows from `first` to the cut. No later call asks for an earlier row. */
static bool find_tail(ss_framer *framer, int64_t first, ss_group *tail)
{
    int64_t block = (framer->cut - 1 - first) / BLOCK_ROWS, last = framer->cut - 1 - block * BLOCK_ROWS;
    *tail = (ss_group){framer->rows, (uint32_t)(last - first)};
    if (block == framer->block)
        return true;
    framer->block = block;
    ss_accumulator_reset(framer->rows);
    ss_group after = blocks_group(framer, block);
    for (ss_group group = {framer->rows, 0}; group.number <= tail->number; after = group, group.number++) {
        if (!add_row(framer, last - group.number, group))
            return false;
        ss_accumulator_combine(group, group, after);
    }
    return true;
}

static bool metric_value(ss_framer *framer, const ss_place *place, ss_rows frame)
{
    if (framer->partition != place->partition.first) {
        framer->partition = place->partition.first;
        cut_at_head(framer, (ss_rows){frame.first, frame.first});
    } else if (frame.first == framer->last_frame.first && frame.end == framer->last_frame.end) {
        return true;
    }
    framer->last_frame = frame;
    if (frame.first > framer->cut && !cut_at_head(framer, frame))
        return false;
    ss_group running = {framer->blocks, RUNNING}, tail;
    for (; framer->head < frame.end; framer->head++)
        if (!add_row(framer, framer->head, running))
            return false;
    if (frame.first == framer->cut)
        return ss_accumulator_result(framer->blocks, RUNNING, &framer->last_result);
    if (!find_tail(framer, frame.first, &tail))
        return false;
    ss_accumulator_combine((ss_group){framer->blocks, WHOLE_FRAME}, tail, running);
    return ss_accumulator_result(framer->blocks, WHOLE_FRAME, &framer->last_result);
}

/* The first parts are one row longer than the rest. */
static int64_t tile_of(int64_t index, int64_t rows, int64_t parts)
{
    int64_t size = rows / parts, in_longer_parts = rows % parts * (size + 1);
    return 1 +
           (index < in_longer_parts ? index / (size + 1) : rows % parts + (index - in_longer_parts) / size);
}

static ss_value ranking_value(const ss_window_function *function, const ss_place *place)
{
    int64_t first = place->partition.first, rows = place->partition.end - first;
    switch (function->kind) {
    case SS_WINDOW_ROW_NUMBER:
        return ss_int(place->row - first + 1);
    case SS_WINDOW_RANK:
        return ss_int(place->peers.first - first + 1);
    case SS_WINDOW_DENSE_RANK:
        return ss_int(place->peer_groups);
    case SS_WINDOW_PERCENT_RANK:
        return ss_double((double)(place->peers.first - first) / (double)SS_MAX(rows - 1, 1));
    case SS_WINDOW_CUME_DIST:
        return ss_double((double)(place->peers.end - first) / (double)rows);
    default:
        return ss_int(tile_of(place->row - first, rows, function->count));
    }
}

bool ss_framer_value(ss_framer *framer, const ss_place *place, ss_value *result)
{
    const ss_window_function *function = framer->function;
    ss_rows frame = frame_at(&function->frame, place);
    switch (function->kind) {
    case SS_WINDOW_METRIC: {
        bool computed = metric_value(framer, place, frame);
        *result = framer->last_result;
        return computed;
    }
    case SS_WINDOW_NEIGHBOUR:
        return read_argument(framer, place->row + function->count, place->partition, result);
    case SS_WINDOW_NTH_VALUE:
        return read_argument(framer, frame.first + function->count - 1, frame, result);
    case SS_WINDOW_LAST_VALUE:
        return read_argument(framer, frame.end - 1, frame, result);
    default:
        *result = ranking_value(function, place);
        return true;
    }
}
