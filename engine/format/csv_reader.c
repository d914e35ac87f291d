#include "engine/format/csv_reader.h"

#include "engine/core/batch.h"

#include <csv.h>
#include <inttypes.h>

#define SEPARATORS ",;\t|"
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* NO_QUOTE is in no UTF-8 text. */
enum { NO_QUOTE = 0xFF, PARSER_BLOCK = 64 * 1024, TITLE_LINES = 5 };

/* What starts afresh with each file. */
typedef struct {
    ss_str label;
    size_t consumed, scanned; /* of `text` */
    bool ended;
    char separator; /* 0 until it is known */
    int64_t lines, row_line, header_line, rows;
    size_t row_bytes; /* not 0 inside a row */
    size_t width;
} file_state;

struct ss_csv_reader {
    ss_query *query;
    ss_csv_dialect dialect;
    struct csv_parser parser;
    size_t charged; /* for the parser's own buffer */
    ss_buffer text;
    file_state file;
    const ss_name *names[SS_MAX_COLUMNS];

    /* The callbacks may not allocate, so they fill what has been reserved. */
    ss_buffer cell_text;
    ss_str cells[SS_MAX_COLUMNS];
    size_t cell_count;
    size_t used_count; /* up to the last cell that is not empty */
    bool row_is_whole;
};

#define fail_in_row(reader, format, ...)                                                                     \
    ss_fail((reader)->query, "%.*s, line %" PRId64 ": " format, SS_BRIEF((reader)->file.label),              \
            (reader)->file.row_line, ##__VA_ARGS__)

static void free_parser(void *parser)
{
    csv_free(parser);
}

ss_csv_reader *ss_csv_create(ss_query *query, ss_csv_dialect dialect)
{
    ss_csv_reader *reader = ss_new(&query->arena, ss_csv_reader);
    reader->query = reader->text.query = reader->cell_text.query = query;
    reader->dialect = dialect;
    csv_init(&reader->parser, 0);
    csv_set_blk_size(&reader->parser, PARSER_BLOCK);
    csv_set_quote(&reader->parser, dialect.quotes ? CSV_QUOTE : NO_QUOTE);
    ss_on_end(query, free_parser, &reader->parser);
    return reader;
}

void ss_csv_free(ss_csv_reader *reader)
{
    csv_free(&reader->parser);
    ss_refund(reader->query, reader->charged);
    reader->charged = 0;
    ss_buffer_free(&reader->text);
    ss_buffer_free(&reader->cell_text);
}

void ss_csv_begin(ss_csv_reader *reader, ss_str label)
{
    reader->file = (file_state){.label = label, .separator = reader->dialect.separator};
    reader->text.len = 0;
}

void ss_csv_feed(ss_csv_reader *reader, ss_str text)
{
    file_state *file = &reader->file;
    if (file->consumed) {
        reader->text.len -= file->consumed;
        memmove(reader->text.data, reader->text.data + file->consumed, reader->text.len);
        file->scanned -= file->consumed;
        file->consumed = 0;
    }
    ss_put(&reader->text, text);
}

void ss_csv_end(ss_csv_reader *reader)
{
    reader->file.ended = true;
}

/* The next whole line, without its end. One that is already too long is given as it is, to be refused. */
static bool take_line(ss_csv_reader *reader, ss_str *line)
{
    file_state *file = &reader->file;
    ss_str text = ss_buffer_str(&reader->text);
    if (!text.data || file->consumed == text.len)
        return false;
    size_t end = file->scanned;
    while (end < text.len && text.data[end] != '\n' && text.data[end] != '\r')
        end++;
    ss_tick(reader->query, 1 + (end - file->scanned) / 8);
    file->scanned = end;
    bool is_whole = end < text.len && (text.data[end] == '\n' || end + 1 < text.len);
    if (!is_whole && !file->ended && end - file->consumed <= SS_MAX_CSV_ROW)
        return false;
    *line = ss_str_slice(text, file->consumed, end);
    size_t line_end = ss_str_starts(ss_str_slice(text, end, text.len), "\r\n") ? 2 : end < text.len;
    file->consumed = file->scanned = end + line_end;
    if (!file->lines++ && ss_str_starts(*line, BYTE_ORDER_MARK))
        *line = ss_str_slice(*line, strlen(BYTE_ORDER_MARK), line->len);
    return true;
}

/* The separator that the line has most of outside quotes, or 0. A comma wins a tie. */
static char commonest_separator(ss_str line)
{
    size_t counts[256] = {0};
    bool quoted = false;
    for (size_t i = 0; i < line.len; i++) {
        quoted ^= line.data[i] == '"';
        counts[(unsigned char)line.data[i]] += !quoted;
    }
    unsigned char best = 0;
    for (const unsigned char *separator = (const unsigned char *)SEPARATORS; *separator; separator++)
        if (counts[*separator] > counts[best])
            best = *separator;
    return (char)best;
}

static int is_blank(unsigned char c)
{
    return c == ' ';
}

static int is_never_blank(unsigned char c)
{
    (void)c;
    return 0;
}

/* Sets the parser up for a line that may be the header. False if the line only names the separator. */
static bool prepare_for_header(ss_csv_reader *reader, ss_str line)
{
    file_state *file = &reader->file;
    if (!reader->dialect.separator && line.len == strlen("sep=;") && ss_str_starts(line, "sep=")) {
        file->separator = line.data[line.len - 1];
        return false;
    }
    char separator = file->separator ? file->separator : commonest_separator(line);
    char padded[] = {separator ? separator : ',', ' '};
    csv_set_delim(&reader->parser, (unsigned char)padded[0]);
    bool is_padded = line.data && memmem(line.data, line.len, padded, sizeof padded);
    csv_set_space_func(&reader->parser, is_padded ? is_blank : is_never_blank);
    return true;
}

static void on_cell(void *text, size_t length, void *context)
{
    ss_csv_reader *reader = context;
    ss_buffer *kept = &reader->cell_text;
    if (reader->cell_count < SS_MAX_COLUMNS && length) {
        memcpy(kept->data + kept->len, text, length);
        kept->len += length;
    }
    if (reader->cell_count < SS_MAX_COLUMNS)
        reader->cells[reader->cell_count].len = length;
    reader->cell_count++;
    if (length)
        reader->used_count = reader->cell_count;
}

static void on_row(int end, void *context)
{
    (void)end;
    ((ss_csv_reader *)context)->row_is_whole = true;
}

static bool parse_line(ss_csv_reader *reader, ss_str line)
{
    file_state *file = &reader->file;
    file->row_bytes += line.len + 1;
    if (file->row_bytes > SS_MAX_CSV_ROW)
        return fail_in_row(reader, "the row is longer than %d MB; is a quote not closed?",
                           SS_MAX_CSV_ROW >> 20);
    if (ss_str_has(line, '\0'))
        return fail_in_row(reader, "the text has a NUL byte; if it is UTF-16, save the file as UTF-8");
    if (ss_str_valid_utf8(line) != line.len)
        return fail_in_row(reader, "the text is not UTF-8; save the file in that encoding");
    if (file->row_bytes > reader->charged) {
        ss_charge(reader->query, file->row_bytes - reader->charged);
        reader->charged = file->row_bytes;
    }
    ss_buffer_reserve(&reader->cell_text, file->row_bytes - reader->cell_text.len);
    for (size_t at = 0; at < line.len && !csv_error(&reader->parser); at += PARSER_BLOCK) {
        size_t length = SS_MIN(line.len - at, PARSER_BLOCK);
        csv_parse(&reader->parser, line.data + at, length, on_cell, on_row, reader);
        ss_tick(reader->query, length / 4);
    }
    csv_parse(&reader->parser, "\n", 1, on_cell, on_row, reader);
    return !csv_error(&reader->parser) || fail_in_row(reader, "%s", csv_strerror(csv_error(&reader->parser)));
}

/* Reads up to the end of the next row that has any text. */
static bool parse_row(ss_csv_reader *reader, ss_str *last_line)
{
    file_state *file = &reader->file;
    for (ss_str line; take_line(reader, &line);) {
        if (!file->row_bytes) {
            if (!ss_str_trim(line).len || (!file->header_line && !prepare_for_header(reader, line)))
                continue;
            file->row_line = file->lines;
            reader->cell_count = reader->used_count = reader->cell_text.len = 0;
            reader->row_is_whole = false;
        }
        if (!parse_line(reader, line))
            return false;
        if (!reader->row_is_whole)
            continue;
        file->row_bytes = 0;
        *last_line = line;
        if (reader->used_count)
            return true;
    }
    return file->ended && file->row_bytes && fail_in_row(reader, "a quote is never closed");
}

static bool read_header(ss_csv_reader *reader)
{
    file_state *file = &reader->file;
    if (reader->used_count > SS_MAX_COLUMNS)
        return fail_in_row(reader, "a table may have at most %d columns", SS_MAX_COLUMNS);
    file->header_line = file->row_line;
    for (; file->width < reader->used_count; file->width++) {
        ss_str text = ss_str_trim(reader->cells[file->width]);
        const ss_name *name = text.len ? ss_intern(reader->query, text) : NULL;
        if (name && ss_names_contain(&(ss_names){reader->names, file->width, 0}, name))
            return fail_in_row(reader, "the header has two columns named \"%.*s\"", SS_BRIEF(text));
        reader->names[file->width] = name;
        ss_tick(reader->query, 1 + file->width / 16);
    }
    return true;
}

static bool check_row(ss_csv_reader *reader, ss_str line)
{
    file_state *file = &reader->file;
    bool is_first = !file->rows++;
    const char *hint = file->rows <= TITLE_LINES ? "; if that line is a title, remove it" : "";
    if (reader->cell_count < file->width || reader->used_count > file->width)
        return fail_in_row(reader, "found %zu cells, but the header on line %" PRId64 " has %zu%s",
                           reader->cell_count, file->header_line, file->width, hint);
    if (is_first && reader->cell_count == 1 && !file->separator && commonest_separator(line))
        return fail_in_row(reader, "found separators, but the header on line %" PRId64 " has none%s",
                           file->header_line, hint);
    for (size_t i = 0; i < file->width; i++)
        if (!reader->names[i] && reader->cells[i].len)
            return fail_in_row(reader, "column %zu has a value, but no name in the header on line %" PRId64,
                               i + 1, file->header_line);
    return true;
}

bool ss_csv_next(ss_csv_reader *reader, ss_csv_row *row)
{
    for (ss_str line; parse_row(reader, &line);) {
        const char *text = reader->cell_text.data;
        for (size_t i = 0; i < SS_MIN(reader->cell_count, SS_MAX_COLUMNS); i++) {
            reader->cells[i].data = text;
            text += reader->cells[i].len;
        }
        if (reader->file.header_line) {
            *row = (ss_csv_row){reader->names, reader->cells, reader->file.width, reader->file.row_line};
            return check_row(reader, line);
        }
        if (!read_header(reader))
            break;
    }
    return false;
}
