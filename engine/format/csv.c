/*
 * wt=csv: a header line, then a line for each row.
 *
 * Rows may differ in their columns, but the header comes first. So the first megabyte of rows is held back,
 * and the header names every column met by then. A value in any other column is an error: it is never
 * dropped.
 */
#include "engine/core/number.h"
#include "engine/format/format.h"

#include <math.h>

enum { HELD_BYTES = 1024 * 1024 };

typedef struct {
    size_t end;   /* in the held text */
    size_t width; /* the columns known when it was written */
} held_row;

typedef struct {
    ss_query *query;
    char separator;
    bool has_header, is_raw;
    bool needs_quotes[256];

    ss_names columns;
    SS_LIST(const ss_value *) cells; /* for each column, its values in this batch, or NULL */
    bool is_settled;                 /* the header is written */
    ss_buffer held;
    SS_LIST(held_row) held_rows;
    ss_buffer scratch;
} table;

/* What a spreadsheet would compute, also behind blanks and in the full-width signs of East Asian text. */
static bool looks_like_formula(ss_str text)
{
    static const char *const starts[] = {"=", "+", "-", "@", "＝", "＋", "－", "＠"};
    unsigned char first = (unsigned char)text.data[0];
    ss_value number;
    if (ss_is_digit((char)first) || (first > '@' && first != 0xEF))
        return false;
    if (first == '\t' || first == '\r')
        return true;
    for (size_t i = 0; i < SS_COUNT(starts); i++)
        if (ss_str_starts(ss_str_trim(text), starts[i]))
            return !ss_parse_number(text, &number);
    return false;
}

static void put_quoted_text(ss_buffer *out, ss_str text)
{
    bool is_first = true;
    for (ss_str rest = text, piece; ss_str_split(&rest, '"', &piece); is_first = false) {
        ss_tick(out->query, 1);
        if (!is_first)
            ss_put(out, SS_STR("\"\""));
        ss_put(out, piece);
    }
}

/* The empty string is quoted, which tells it from null. */
static inline void put_text(const table *csv, ss_buffer *out, ss_str text)
{
    bool is_guarded = text.len && !csv->is_raw && looks_like_formula(text);
    bool is_quoted = text.len == 0 || text.data[0] == ' ' || is_guarded;
    for (size_t i = 0; i < text.len; i++)
        is_quoted |= csv->needs_quotes[(unsigned char)text.data[i]];
    ss_tick(csv->query, text.len / 32);
    if (!is_quoted) {
        ss_put(out, text);
        return;
    }
    ss_put_text(out, is_guarded ? "\"'" : "\"");
    put_quoted_text(out, text);
    ss_put_char(out, '"');
}

static inline void put_cell(table *csv, ss_buffer *out, const ss_value *value)
{
    if (value->type == SS_NULL)
        return;
    if (value->type == SS_STRING) {
        put_text(csv, out, ss_as_str(value));
    } else if (value->type < SS_STRING && !(value->type == SS_DOUBLE && isinf(value->number))) {
        ss_put_value(out, value);
    } else {
        csv->scratch.len = 0;
        (value->type == SS_DOUBLE ? ss_put_value : ss_put_json)(&csv->scratch, value);
        put_text(csv, out, ss_buffer_str(&csv->scratch));
    }
}

static void put_cells(table *csv, ss_buffer *out, uint32_t row)
{
    ss_tick(csv->query, 1 + csv->columns.count);
    for (size_t i = 0; i < csv->columns.count; i++) {
        if (i)
            ss_put_char(out, csv->separator);
        if (csv->cells.items[i])
            put_cell(csv, out, &csv->cells.items[i][row]);
    }
}

/* Readers skip an empty line, so a lone null is written as "". */
static void end_line(ss_buffer *out, size_t start)
{
    ss_put(out, out->len == start ? SS_STR("\"\"\n") : SS_STR("\n"));
}

static void settle(table *csv, ss_buffer *out)
{
    size_t from = 0, width = csv->columns.count;
    for (size_t i = 0; csv->has_header && i < width; i++) {
        put_text(csv, out, csv->columns.items[i]->text);
        ss_put_char(out, (char)(i + 1 < width ? csv->separator : '\n'));
    }
    SS_EACH (row, csv->held_rows) {
        size_t start = out->len;
        ss_tick(csv->query, 1 + (width - row->width) / 8);
        ss_put(out, ss_str_slice(ss_buffer_str(&csv->held), from, row->end));
        for (size_t i = SS_MAX(row->width, 1); i < width; i++)
            ss_put_char(out, csv->separator);
        end_line(out, start);
        from = row->end;
    }
    ss_buffer_free(&csv->held);
    csv->is_settled = true;
}

static bool add_column(table *csv, const ss_name *name, const ss_value *cells)
{
    if (csv->columns.count == SS_MAX_COLUMNS)
        return ss_fail(csv->query, "wt=csv: the answer has more than %d columns", SS_MAX_COLUMNS);
    ss_push(&csv->query->arena, &csv->columns, name);
    ss_push(&csv->query->arena, &csv->cells, cells);
    return true;
}

/* Batches mostly agree in the order of their columns, so the search begins at `likely`. */
static bool find_column(const table *csv, const ss_name *name, size_t *likely)
{
    size_t count = csv->columns.count;
    for (size_t step = 0; step < count; step++)
        if (csv->columns.items[(*likely + step) % count] == name) {
            *likely = (*likely + step) % count;
            ss_tick(csv->query, step / 4);
            return true;
        }
    ss_tick(csv->query, count / 4);
    return false;
}

static bool check_is_empty(const table *csv, const ss_batch *batch, uint32_t column, uint32_t first_row)
{
    ss_tick(csv->query, batch->rows / 16);
    for (uint32_t row = first_row; row < batch->rows; row++)
        if (batch->columns[column][row].type != SS_NULL)
            return ss_fail(csv->query,
                           "wt=csv: the column \"%.*s\" first appears after the header was sent; "
                           "name it in csv.columns",
                           SS_BRIEF(batch->names[column]->text));
    return true;
}

static bool bind_columns(table *csv, const ss_batch *batch, uint32_t first_row)
{
    size_t place = 0;
    SS_EACH (cells, csv->cells)
        *cells = NULL;
    for (uint32_t column = 0; column < batch->width; column++) {
        const ss_name *name = batch->names[column];
        if (name->hidden)
            continue;
        if (find_column(csv, name, &place))
            csv->cells.items[place] = batch->columns[column];
        else if (csv->is_settled ? !check_is_empty(csv, batch, column, first_row)
                                 : !add_column(csv, name, batch->columns[column]))
            return false;
    }
    return true;
}

static bool put_rows(ss_writer *writer, const ss_batch *batch, uint32_t *row, size_t enough)
{
    table *csv = writer->state;
    ss_buffer *out = &writer->out;
    if (!bind_columns(csv, batch, *row))
        return false;
    for (; !csv->is_settled && *row < batch->rows; ++*row) {
        put_cells(csv, &csv->held, *row);
        ss_push(&csv->query->arena, &csv->held_rows, (held_row){csv->held.len, csv->columns.count});
        if (csv->held.len + csv->held_rows.count * sizeof(held_row) >= HELD_BYTES)
            settle(csv, out);
    }
    for (; *row < batch->rows && out->len < enough; ++*row) {
        size_t start = out->len;
        put_cells(csv, out, *row);
        end_line(out, start);
    }
    return true;
}

static bool read_separator(table *csv)
{
    const ss_str *separator = ss_params_get(&csv->query->params, "csv.separator");
    if (!separator)
        return true;
    if (separator->len != 1 || !ss_str_has(SS_STR(",;|\t"), separator->data[0]))
        return ss_fail(csv->query,
                       "csv.separator must be a comma, a semicolon, a bar or a tab, found \"%.*s\"",
                       SS_BRIEF(*separator));
    csv->separator = separator->data[0];
    csv->needs_quotes[(unsigned char)csv->separator] = true;
    return true;
}

static bool add_first_column(table *csv, const ss_name *name)
{
    size_t place = 0;
    return find_column(csv, name, &place) || add_column(csv, name, NULL);
}

/* A comma within parentheses belongs to a name, such as per(price,50). */
static bool read_columns(table *csv, ss_str list)
{
    int depth = 0;
    for (size_t at = 0, from = 0; at <= list.len; at++) {
        ss_tick(csv->query, 1);
        if (at < list.len && (list.data[at] != ',' || depth > 0)) {
            depth += (list.data[at] == '(') - (list.data[at] == ')');
            continue;
        }
        ss_str name = ss_str_trim(ss_str_slice(list, from, at));
        if (name.len && !add_first_column(csv, ss_intern(csv->query, name)))
            return false;
        from = at + 1;
    }
    return true;
}

static bool read_options(table *csv)
{
    static const char known[] = "csv.separator csv.header csv.raw csv.columns";
    ss_query *query = csv->query;
    SS_EACH (param, query->params) {
        if (ss_str_starts(param->name, "csv.") && !ss_str_among(param->name, known))
            return ss_fail(query, "unknown parameter \"%.*s\"; wt=csv has: %s", SS_BRIEF(param->name), known);
        if (ss_str_is(param->name, "csv.columns") && !read_columns(csv, param->value))
            return false;
    }
    return read_separator(csv) && ss_params_flag(query, &query->params, "csv.header", &csv->has_header) &&
           ss_params_flag(query, &query->params, "csv.raw", &csv->is_raw);
}

static bool begin(ss_writer *writer)
{
    ss_query *query = writer->out.query;
    table *csv = writer->state = ss_new(&query->arena, table);
    *csv = (table){
        .query = query,
        .separator = ',',
        .has_header = true,
        /* A spreadsheet may split at any of these, whichever is the separator. */
        .needs_quotes =
            {['"'] = true, ['\n'] = true, ['\r'] = true, [','] = true, [';'] = true, ['\t'] = true},
        .held = {.query = query},
        .scratch = {.query = query},
    };
    if (writer->explanation)
        return ss_fail(query, "wt=csv has no place for explain=true");
    if (ss_failed(query) || !read_options(csv))
        return false;
    SS_EACH (name, writer->columns)
        if (!add_first_column(csv, *name))
            return false;
    return true;
}

static void end(ss_writer *writer, const ss_value *last)
{
    table *csv = writer->state;
    const ss_value *error = ss_get(last, "EXCEPTION");
    if (error->type == SS_NULL) {
        if (!csv->is_settled)
            settle(csv, &writer->out);
    } else if (!csv->is_settled) {
        ss_put_text(&writer->out, "EXCEPTION\n");
        put_text(csv, &writer->out, ss_as_str(error));
        ss_put_char(&writer->out, '\n');
    } else {
        /* The quote stays open, so that a reader who misses the broken connection still cannot finish. */
        ss_put_text(&writer->out, "\"EXCEPTION: ");
        put_quoted_text(&writer->out, ss_as_str(error));
    }
}

const ss_format ss_csv_format = {
    .name = "csv",
    .content_type = "text/csv;charset=utf-8",
    .fails_by_status = true,
    .begin = begin,
    .rows = put_rows,
    .end = end,
};
