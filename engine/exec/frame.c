/*
 * A metric over a sliding frame takes constant time a row, and never subtracts, which would lose digits and
 * cannot be done for a minimum. The frame is cut in two: rows join a running state at its head, and for each
 * row of its tail there is a state from that row to the cut. When the tail is used up, the cut moves to the
 * head.
 */
#include "engine/exec/frame.h"

/* The accumulator's groups. */
enum { RUNNING, WHOLE_FRAME, LAST_OF_TAIL };

void ss_framer_init(ss_framer *framer, ss_query *query, const ss_window_function *function,
                    ss_spill_file **file)
{
    *framer = (ss_framer){.function = function, .arguments = ss_tape_create(query, file), .partition = -1};
    ss_tape_reader_init(&framer->reader, framer->arguments);
    if (function->kind == SS_WINDOW_METRIC)
        framer->accumulator =
            ss_accumulator_create(query, &function->metric, SS_DIALECT_SQL, function->position);
}

void ss_framer_free(ss_framer *framer)
{
    ss_accumulator_free(framer->accumulator);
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

static bool add_row(ss_framer *framer, int64_t row, uint32_t group)
{
    ss_value value = SS_NULL_VALUE;
    const ss_name *name = framer->function->metric.argument;
    const ss_value *column = &value;
    return (!name || read_argument(framer, row, (ss_rows){row, row + 1}, &value)) &&
           ss_accumulate(framer->accumulator, &(ss_batch){1, name != NULL, &name, &column}, 0, 1, &group,
                         group + 1);
}

static uint32_t tail_group(const ss_framer *framer, int64_t row)
{
    return (uint32_t)(LAST_OF_TAIL + framer->tails.end - 1 - row);
}

static bool cut_at_head(ss_framer *framer, ss_rows frame)
{
    ss_accumulator_reset(framer->accumulator);
    framer->tails = frame;
    framer->head = frame.end;
    for (int64_t row = frame.end; row-- > frame.first;) {
        uint32_t group = tail_group(framer, row);
        if (!add_row(framer, row, group))
            return false;
        if (group > LAST_OF_TAIL)
            ss_accumulator_combine(framer->accumulator, group, group, group - 1);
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
    if (frame.first > framer->tails.end && !cut_at_head(framer, frame))
        return false;
    for (; framer->head < frame.end; framer->head++)
        if (!add_row(framer, framer->head, RUNNING))
            return false;
    bool has_tail = frame.first < framer->tails.end;
    if (has_tail)
        ss_accumulator_combine(framer->accumulator, WHOLE_FRAME, tail_group(framer, frame.first), RUNNING);
    return ss_accumulator_result(framer->accumulator, has_tail ? WHOLE_FRAME : RUNNING, &framer->last_result);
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
