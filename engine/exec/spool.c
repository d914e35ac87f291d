/* See engine/plan/spool.h. */
#include "engine/plan/spool.h"

#include "engine/exec/operator.h"
#include "engine/exec/tape.h"

typedef struct {
    ss_op op;
    ss_tape *tape;
    ss_spill_file *file;
} spool;

static bool open_kept(ss_op *op)
{
    return (op->inputs[0] = ss_op_open(op->query, op->plan->inputs.items[0]));
}

static const ss_batch *next_of_spool(ss_op *op)
{
    spool *s = (spool *)op;
    if (!s->tape) {
        s->tape = ss_tape_create(op->query, &s->file);
        for (const ss_batch *batch; (batch = ss_op_next(op->inputs[0]));)
            if (!ss_tape_append(s->tape, batch))
                return NULL;
        op->plan->spool->tape = s->tape;
        if (!(op->inputs[1] = ss_op_open(op->query, op->plan->inputs.items[1])))
            return NULL;
    }
    return ss_op_next(op->inputs[1]);
}

static void close_spool(ss_op *op)
{
    spool *s = (spool *)op;
    ss_tape_free(s->tape);
    ss_spill_file_close(s->file);
}

const ss_op_class ss_spool_op = {.size = sizeof(spool),
                                 .opens_inputs_itself = true,
                                 .open = open_kept,
                                 .next = next_of_spool,
                                 .close = close_spool};

typedef struct {
    ss_op op;
    ss_tape_reader reader;
} replay;

static bool open_replay(ss_op *op)
{
    ss_tape_reader_init(&((replay *)op)->reader, op->plan->spool->tape);
    return true;
}

static const ss_batch *next_of_replay(ss_op *op)
{
    ss_tape_reader *reader = &((replay *)op)->reader;
    int64_t row = reader->first + reader->page.batch.rows;
    return row < ss_tape_rows(reader->tape) ? ss_tape_load(reader, row) : NULL;
}

static void close_replay(ss_op *op)
{
    ss_tape_reader_free(&((replay *)op)->reader);
}

const ss_op_class ss_replay_op = {
    .size = sizeof(replay), .open = open_replay, .next = next_of_replay, .close = close_replay};
