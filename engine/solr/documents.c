/* Decodes the documents of /export and /select straight into columns. */
#include "engine/solr/answer.h"
#include "engine/solr/read.h"

/* What a key of a document means. The values from FIRST_SLOT on are columns. */
enum { UNSEEN, IGNORED, EXCEPTION, END_OF_STREAM, FIRST_SLOT };

typedef struct {
    ss_str key;
    const ss_name *name;
    ss_value *column; /* in the batch being filled; NULL until a document of it has this key */
} slot;

struct ss_document_reader {
    ss_query *query;
    const ss_document_read *read;
    ss_arena arena, page_arena;
    ss_fetch *fetch;
    ss_answer answer;
    ss_javabin_list response, docs;
    SS_LIST(slot) slots; /* one for each of read->columns, then those that patterns matched */
    int64_t found;       /* as /export promises; of a stream, the tuples up to its EOF once that is read */
    int64_t seen;        /* in this answer */
    bool in_answer, done;
};

const char *ss_documents_handler(const ss_document_read *read)
{
    return read->method == SS_READ_EXPORT ? "export" : read->method == SS_READ_STREAM ? "stream" : "select";
}

static ss_params page_params(ss_document_reader *reader, ss_str cursor_mark)
{
    ss_params params =
        ss_with_key_filters(&reader->page_arena, reader->read->params, &reader->read->key_filters);
    if (reader->read->method == SS_READ_CURSOR)
        ss_params_add(&reader->page_arena, &params, "cursorMark", cursor_mark);
    return params;
}

ss_document_reader *ss_documents_open(ss_query *query, const ss_document_read *read)
{
    ss_document_reader *reader = ss_alloc(query, 1, sizeof *reader);
    *reader = (ss_document_reader){
        .query = query, .read = read, .arena = {.query = query}, .page_arena = {.query = query}};
    SS_EACH (column, read->columns)
        ss_push(&reader->arena, &reader->slots, (slot){column->key, column->name, NULL});
    ss_params params = page_params(reader, SS_STR("*"));
    reader->fetch = ss_fetch_open(query, read->shard, ss_documents_handler(read), &params);
    return reader;
}

void ss_documents_close(ss_document_reader *reader)
{
    if (!reader)
        return;
    ss_fetch_close(reader->fetch);
    ss_javabin_free(&reader->answer.in);
    ss_arena_free(&reader->arena);
    ss_arena_free(&reader->page_arena);
    ss_free(reader->query, reader);
}

/* Reads the entries of /export's response up to its documents, or after them to its end. */
static void read_response(ss_document_reader *reader)
{
    ss_javabin *in = &reader->answer.in;
    for (uint8_t tag; ss_javabin_next(in, &reader->response, &tag); ss_tick(reader->query, 4)) {
        ss_str key = ss_javabin_read_key(in, tag)->text;
        if (ss_str_is(key, "docs")) {
            reader->docs = ss_javabin_array(in, ss_javabin_byte(in));
            return;
        }
        ss_value value = ss_javabin_value(in, &reader->page_arena);
        if (ss_str_is(key, "numFound") && value.type == SS_INT)
            reader->found = value.integer;
    }
}

static bool begin_answer(ss_document_reader *reader)
{
    ss_javabin *in = &reader->answer.in;
    ss_arena_reset(&reader->page_arena);
    reader->in_answer = true;
    reader->found = -1;
    reader->seen = 0;
    const char *part = reader->read->method == SS_READ_STREAM ? "result-set" : "response";
    if (!ss_answer_seek(&reader->answer, &reader->page_arena, reader->fetch, part))
        return false;
    uint8_t tag = ss_javabin_byte(in);
    if (tag == SS_TAG_DOCUMENT_LIST) {
        ss_javabin_value(in, &reader->page_arena);
        reader->docs = ss_javabin_array(in, ss_javabin_byte(in));
    } else {
        reader->response = ss_javabin_map(in, tag);
        read_response(reader);
    }
    return !ss_failed(reader->query);
}

static bool end_answer(ss_document_reader *reader)
{
    const ss_document_read *read = reader->read;
    read_response(reader);
    reader->in_answer = false;
    if (!ss_answer_finish(&reader->answer))
        return false;
    /* An export that Solr gives up can end as neatly as a whole one. */
    if (read->method == SS_READ_EXPORT && reader->seen != reader->found)
        return ss_fetch_fail(reader->fetch,
                             ss_sprintf(&reader->arena, "sent %lld documents where its numFound is %lld",
                                        (long long)reader->seen, (long long)reader->found)
                                 .data,
                             SS_STR(""));
    if (read->method == SS_READ_STREAM && reader->seen != reader->found)
        return ss_fetch_fail(reader->fetch, "did not end its stream", SS_STR(""));
    /* A page that Solr gathers from several shards lacks the documents that were deleted meanwhile. */
    int64_t fewest_before_more = ss_params_get(&read->params, "distrib") ? read->rows : 1;
    reader->done = read->method != SS_READ_CURSOR || reader->seen < fewest_before_more;
    if (reader->done)
        return true;
    ss_value parts = ss_answer_parts(&reader->answer);
    ss_str mark = ss_get_text(&parts, "nextCursorMark");
    if (!mark.len)
        return ss_javabin_fail(&reader->answer.in);
    ss_params params = page_params(reader, mark);
    ss_fetch_again(reader->fetch, &params);
    return true;
}

static slot *find_slot(const ss_document_reader *reader, ss_str key)
{
    ss_tick(reader->query, 1 + reader->slots.count / 8);
    SS_EACH (known, reader->slots)
        if (ss_str_equal(known->key, key))
            return known;
    return NULL;
}

static bool is_named(const ss_document_read *read, const ss_name *name)
{
    SS_EACH (column, read->columns)
        if (column->name == name)
            return true;
    return false;
}

static uint32_t meaning_of(ss_document_reader *reader, ss_str key)
{
    const slot *known = find_slot(reader, key);
    if (known)
        return FIRST_SLOT + (uint32_t)(known - reader->slots.items);
    bool is_stream = reader->read->method == SS_READ_STREAM;
    if ((is_stream || reader->read->method == SS_READ_EXPORT) && ss_str_is(key, "EXCEPTION"))
        return EXCEPTION;
    if (is_stream && ss_str_is(key, "EOF"))
        return END_OF_STREAM;
    SS_EACH (pattern, reader->read->patterns) {
        const ss_name *name = ss_str_glob(*pattern, key) ? ss_intern(reader->query, key) : NULL;
        if (name && !is_named(reader->read, name)) {
            ss_push(&reader->arena, &reader->slots, (slot){name->text, name, NULL});
            return FIRST_SLOT + (uint32_t)reader->slots.count - 1;
        }
    }
    return IGNORED;
}

static ss_value *empty_column(const ss_document_reader *reader, ss_builder *out, const ss_name *name)
{
    ss_value *column = ss_builder_column(out, name);
    ss_tick(reader->query, out->max_rows / 16);
    return memset(column, 0, out->max_rows * sizeof *column);
}

/* A field that is delivered under several names is decoded once. */
static void begin_batch(ss_document_reader *reader, ss_builder *out)
{
    SS_EACH (each, reader->slots)
        each->column = NULL;
    for (size_t i = 0; i < reader->read->columns.count; i++) {
        slot *own = &reader->slots.items[i];
        const slot *first = find_slot(reader, own->key);
        if (first == own)
            own->column = empty_column(reader, out, own->name);
        else
            ss_builder_borrow(out, own->name, first->column);
    }
}

static void read_field(ss_document_reader *reader, ss_builder *out, ss_javabin_key *key)
{
    ss_javabin *in = &reader->answer.in;
    if (key->meaning == UNSEEN)
        key->meaning = meaning_of(reader, key->text);
    uint32_t meaning = key->meaning;
    ss_value value = ss_javabin_value(in, &out->arena);
    if (meaning >= FIRST_SLOT) {
        slot *target = &reader->slots.items[meaning - FIRST_SLOT];
        if (!target->column)
            target->column = empty_column(reader, out, target->name);
        target->column[out->batch.rows] = value;
    } else if (meaning == EXCEPTION) {
        ss_fetch_fail(reader->fetch, "failed to answer", ss_value_text(&out->arena, &value));
    } else if (meaning == END_OF_STREAM) {
        reader->found = reader->seen + 1;
    }
}

/* True if the answer has more. */
static bool read_documents(ss_document_reader *reader, ss_builder *out)
{
    ss_javabin *in = &reader->answer.in;
    for (uint8_t tag; !ss_builder_is_full(out); out->batch.rows++, reader->seen++) {
        if (!ss_javabin_next(in, &reader->docs, &tag))
            return false;
        ss_javabin_list fields = tag == SS_TAG_MAP_ITERATOR ? (ss_javabin_list){-1} : ss_javabin_map(in, tag);
        while (ss_javabin_next(in, &fields, &tag))
            read_field(reader, out, ss_javabin_read_key(in, tag));
    }
    return true;
}

/* Small answers are the common ones, and should not pay for columns of a thousand rows. */
static uint32_t batch_rows(const ss_document_reader *reader)
{
    int64_t usual = reader->read->batch_rows ? reader->read->batch_rows : SS_BATCH_ROWS;
    int64_t coming = reader->read->method == SS_READ_EXPORT ? reader->found : reader->docs.left;
    return (uint32_t)(coming >= 0 && coming < usual ? coming + 1 : usual);
}

static void check_doubts(const ss_document_reader *reader, const ss_batch *batch)
{
    SS_EACH (name, reader->read->doubtful) {
        const ss_value *column = ss_batch_column(batch, *name);
        for (uint32_t row = 0; row < batch->rows; row++)
            if (column[row].type == SS_NULL || (column[row].type == SS_DOUBLE && column[row].number == 0))
                ss_refuse(reader->query, SS_INEXACT, SS_NOWHERE, "a shard's order is in doubt");
    }
}

bool ss_documents_read(ss_document_reader *reader, ss_builder *out)
{
    ss_builder_reset(out);
    while (!reader->done && !out->batch.rows) {
        if (!reader->in_answer && !begin_answer(reader))
            return false;
        if (!out->capacity)
            out->max_rows = batch_rows(reader);
        begin_batch(reader, out);
        bool more = read_documents(reader, out);
        if (reader->read->method == SS_READ_STREAM && reader->seen == reader->found && out->batch.rows)
            out->batch.rows--;
        ss_tick(reader->query, (size_t)out->batch.rows * (1 + out->batch.width) / 2);
        check_doubts(reader, &out->batch);
        if (ss_failed(reader->query) || (!more && !end_answer(reader)))
            return false;
    }
    return true;
}
