/* Reads rows with the fields `file` and `line` as tables. A new file starts with a new header. */
#include "engine/exec/operator.h"
#include "engine/format/csv_reader.h"

#include <inttypes.h>

typedef struct {
    ss_op base;
    ss_csv_reader *reader;
    const ss_name *file_name, *line_name, *id_name;
    const ss_batch *batch;
    uint32_t row;
    ss_arena arena; /* for `file` and the reader's label */
    ss_value file;
    ss_str path;
    bool in_file;
} csv_op;

static bool csv_open(ss_op *op)
{
    csv_op *csv = (csv_op *)op;
    bool tabs = op->plan->tab_separated;
    csv->reader = ss_csv_create(op->query, (ss_csv_dialect){.separator = tabs ? '\t' : 0, .quotes = !tabs});
    csv->file_name = ss_intern_text(op->query, "file");
    csv->line_name = ss_intern_text(op->query, "line");
    csv->id_name = ss_intern_text(op->query, "id");
    csv->arena.query = op->query;
    return true;
}

static void begin_file(csv_op *csv, const ss_value *file)
{
    ss_arena_reset(&csv->arena);
    csv->file = ss_value_copy(&csv->arena, file);
    csv->path = ss_value_text(&csv->arena, &csv->file);
    if (ss_str_starts(csv->path, "./"))
        csv->path = ss_str_slice(csv->path, 2, csv->path.len);
    const char *function = csv->base.plan->tab_separated ? "parseTSV" : "parseCSV";
    ss_csv_begin(csv->reader, file->type == SS_NULL
                                  ? ss_str_of(function)
                                  : ss_sprintf(&csv->arena, "%s: %.*s", function, SS_BRIEF(csv->path)));
    csv->in_file = true;
}

/* Gives the reader the next line, or the end of its file. False if there is neither. */
static bool feed(csv_op *csv)
{
    if (!csv->batch || csv->row == csv->batch->rows) {
        csv->batch = ss_op_next(csv->base.inputs[0]);
        csv->row = 0;
    }
    const ss_value *file = csv->batch ? &ss_batch_column(csv->batch, csv->file_name)[csv->row] : NULL;
    if (csv->in_file && !(file && ss_value_equal(file, &csv->file))) {
        ss_csv_end(csv->reader);
        csv->in_file = false;
        return true;
    }
    if (!file)
        return false;
    if (!csv->in_file)
        begin_file(csv, file);
    const ss_value *line = &ss_batch_column(csv->batch, csv->line_name)[csv->row++];
    if (line->type != SS_STRING && line->type != SS_NULL)
        return ss_fail_at(csv->base.query, csv->base.plan->position,
                          "the field \"line\" must be text, found %s",
                          ss_value_describe(csv->base.query, line));
    ss_str text = line->type == SS_STRING ? ss_as_str(line) : (ss_str){0};
    ss_csv_feed(csv->reader, text);
    if (!text.len || text.data[text.len - 1] != '\n')
        ss_csv_feed(csv->reader, SS_STR("\n"));
    return true;
}

static void add_row(csv_op *csv, const ss_csv_row *row)
{
    ss_builder *out = &csv->base.out;
    ss_builder_add_row(out);
    ss_builder_set(out, csv->id_name,
                   ss_string(ss_sprintf(&out->arena, "%.*s_%" PRId64, SS_FMT(csv->path), row->line)));
    for (size_t i = 0; i < row->width; i++)
        if (row->cells[i].len)
            ss_builder_set(out, row->names[i], ss_string(ss_str_copy(&out->arena, row->cells[i])));
}

static const ss_batch *csv_next(ss_op *op)
{
    csv_op *csv = (csv_op *)op;
    ss_builder_reset(&op->out);
    for (ss_csv_row row; !ss_builder_is_full(&op->out);) {
        if (ss_csv_next(csv->reader, &row))
            add_row(csv, &row);
        /* Files differ in their columns, so each has batches of its own. */
        else if (ss_failed(op->query) || (!csv->in_file && op->out.batch.rows) || !feed(csv))
            break;
    }
    return op->out.batch.rows ? &op->out.batch : NULL;
}

static void csv_close(ss_op *op)
{
    csv_op *csv = (csv_op *)op;
    ss_csv_free(csv->reader);
    ss_arena_free(&csv->arena);
}

const ss_op_class ss_parse_csv_op = {
    .size = sizeof(csv_op), .open = csv_open, .next = csv_next, .close = csv_close};
