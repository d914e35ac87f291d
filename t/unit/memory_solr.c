#include "t/unit/memory_solr.h"

#include "engine/solr/javabin.h"

#include <stdlib.h>

enum { MOST_KEYS = 30 };

typedef struct {
    FILE *out;
    const char *keys[MOST_KEYS];
    int key_count;
} writer;

static void put_byte(writer *w, uint64_t byte)
{
    (void)fputc((int)(byte & 0xFF), w->out);
}

static void put_text(writer *w, const char *text)
{
    size_t len = strlen(text);
    put_byte(w, SS_TAG_STRING | SS_MIN(len, (size_t)SS_TAG_LONG_SIZE));
    if (len >= SS_TAG_LONG_SIZE)
        put_byte(w, len - SS_TAG_LONG_SIZE);
    (void)fputs(text, w->out);
}

static void put_key(writer *w, const char *key)
{
    for (int i = 0; i < w->key_count; i++) {
        if (strcmp(w->keys[i], key) == 0) {
            put_byte(w, SS_TAG_SHARED_STRING + 1 + (uint64_t)i);
            return;
        }
    }
    if (w->key_count < MOST_KEYS) {
        w->keys[w->key_count++] = key;
        put_byte(w, SS_TAG_SHARED_STRING);
    }
    put_text(w, key);
}

static void put_int(writer *w, const char *key, uint64_t number)
{
    put_key(w, key);
    put_byte(w, SS_TAG_SMALL_INT | (number > 15 ? 0x10 : 0) | (number & 15));
    for (number >>= 4; number; number >>= 7)
        put_byte(w, (number & 0x7F) | (number > 0x7F ? 0x80 : 0));
}

static void put_fixed(writer *w, const char *key, int tag, uint64_t bits)
{
    put_key(w, key);
    put_byte(w, (uint64_t)tag);
    for (int shift = 56; shift >= 0; shift -= 8)
        put_byte(w, bits >> shift);
}

static void put_string(writer *w, const char *key, const char *text)
{
    put_key(w, key);
    put_text(w, text);
}

static void enter(writer *w, const char *key, int tag)
{
    put_key(w, key);
    put_byte(w, (uint64_t)tag);
}

static void leave(writer *w, int levels)
{
    while (levels--)
        put_byte(w, SS_TAG_END);
}

static writer begin(bytes *target)
{
    writer w = {.out = open_memstream(&target->data, &target->len)};
    put_byte(&w, 2);
    put_byte(&w, SS_TAG_MAP_ITERATOR);
    return w;
}

static void end(writer *w, int levels)
{
    leave(w, levels + 1);
    (void)fclose(w->out);
}

static void write_cluster(bytes *target)
{
    static const char *const shards[MEMORY_SHARDS] = {"s0", "s1", "s2", "s3"};
    writer w = begin(target);
    enter(&w, "cluster", SS_TAG_MAP_ITERATOR);
    enter(&w, "live_nodes", SS_TAG_ARRAY + 1);
    put_text(&w, "node");
    enter(&w, "collections", SS_TAG_MAP_ITERATOR);
    enter(&w, "sales", SS_TAG_MAP_ITERATOR);
    enter(&w, "shards", SS_TAG_MAP_ITERATOR);
    for (size_t i = 0; i < MEMORY_SHARDS; i++) {
        enter(&w, shards[i], SS_TAG_MAP_ITERATOR);
        put_string(&w, "state", "active");
        enter(&w, "replicas", SS_TAG_MAP_ITERATOR);
        enter(&w, "replica", SS_TAG_MAP_ITERATOR);
        put_string(&w, "state", "active");
        put_string(&w, "core", shards[i]);
        put_string(&w, "node_name", "node");
        put_string(&w, "base_url", "http://memory.invalid/solr");
        leave(&w, 3);
    }
    end(&w, 4);
}

static void write_schema(bytes *target)
{
    static const char *const fields[][2] = {
        {"id", "org.apache.solr.schema.StrField"},
        {"item_id", "org.apache.solr.schema.IntPointField"},
        {"customer", "org.apache.solr.schema.StrField"},
        {"country", "org.apache.solr.schema.StrField"},
        {"quantity", "org.apache.solr.schema.IntPointField"},
        {"amount", "org.apache.solr.schema.DoublePointField"},
        {"ts", "org.apache.solr.schema.DatePointField"},
    };
    writer w = begin(target);
    enter(&w, "schema", SS_TAG_MAP_ITERATOR);
    put_string(&w, "uniqueKeyField", "id");
    for (int of_types = 0; of_types < 2; of_types++) {
        enter(&w, of_types ? "types" : "fields", SS_TAG_MAP_ITERATOR);
        for (size_t i = 0; i < SS_COUNT(fields); i++) {
            enter(&w, fields[i][0], SS_TAG_MAP_ITERATOR);
            put_string(&w, of_types ? "className" : "type", fields[i][of_types]);
            put_string(&w, "flags", "I-SD");
            leave(&w, 1);
        }
        leave(&w, 1);
    }
    end(&w, 1);
}

static uint64_t scramble(uint64_t number)
{
    number = (number + 1) * 0x9E3779B97F4A7C15;
    return ((number ^ number >> 31) * 0xBF58476D1CE4E5B9) >> 20;
}

static void put_document(writer *w, export_kind kind, size_t row, size_t rows)
{
    static const char *const countries[] = {"AU", "BR", "CA", "DE", "FR", "IN", "JP", "NG", "UK", "US"};
    uint64_t random = scramble(row), bits;
    double amount = (double)(random % 20000) / 100;
    char text[32];
    memcpy(&bits, &amount, sizeof bits);
    put_byte(w, SS_TAG_MAP_ITERATOR);
    if (kind == WIDE_BY_ID) {
        (void)snprintf(text, sizeof text, "s%08zu", row);
        put_string(w, "id", text);
        put_int(w, "item_id", random % 50021);
        (void)snprintf(text, sizeof text, "c%07u", (unsigned)(random % 250007));
        put_string(w, "customer", text);
        put_fixed(w, "ts", SS_TAG_DATE, 1704067200000 + random % 31622400 * 1000);
    }
    put_string(w, "country",
               countries[(kind == WIDE_BY_ID ? random % rows : row) * SS_COUNT(countries) / rows]);
    put_fixed(w, "amount", SS_TAG_DOUBLE, bits);
    put_int(w, "quantity", 1 + random % 19);
    leave(w, 1);
}

static void write_export(bytes *target, export_kind kind, size_t shard, size_t rows)
{
    writer w = begin(target);
    size_t found = 0;
    enter(&w, "responseHeader", SS_TAG_MAP_ITERATOR);
    put_int(&w, "status", 0);
    leave(&w, 1);
    enter(&w, "response", SS_TAG_MAP_ITERATOR);
    for (size_t row = 0; row < rows; row++)
        found += scramble(~row) % MEMORY_SHARDS == shard;
    put_int(&w, "numFound", found);
    enter(&w, "docs", SS_TAG_ITERATOR);
    for (size_t row = 0; row < rows; row++)
        if (scramble(~row) % MEMORY_SHARDS == shard)
            put_document(&w, kind, row, rows);
    end(&w, 2);
}

static void *open_fetch(ss_host *host, const ss_http_request *request)
{
    memory_solr *solr = (memory_solr *)host;
    const bytes *answer = !request->host.len ? &solr->cluster
                          : ss_str_glob(SS_STR("*/luke"), request->path)
                              ? &solr->schema
                              : &solr->exports[(unsigned char)request->path.data[1] % MEMORY_SHARDS];
    for (memory_fetch *fetch = solr->fetches; fetch < solr->fetches + MEMORY_FETCHES; fetch++) {
        if (!fetch->is_open) {
            *fetch = (memory_fetch){.unread = {answer->data, answer->len}, .is_open = true};
            return fetch;
        }
    }
    return NULL;
}

static ss_read read_fetch(ss_host *host, void *handle)
{
    const memory_solr *solr = (memory_solr *)host;
    memory_fetch *fetch = handle;
    fetch->is_due = !fetch->is_due;
    if (solr->hesitates && fetch->is_due)
        return (ss_read){.state = SS_READ_AGAIN};
    ss_str piece = {fetch->unread.data, SS_MIN(fetch->unread.len, solr->piece_size)};
    fetch->unread = ss_str_slice(fetch->unread, piece.len, fetch->unread.len);
    return (ss_read){piece.len ? SS_READ_DATA : SS_READ_END, 200, piece};
}

static void close_fetch(ss_host *host, void *handle)
{
    (void)host;
    ((memory_fetch *)handle)->is_open = false;
}

static void respond(ss_host *host, const ss_http_response *response)
{
    (void)host;
    (void)response;
}

static size_t write_answer(ss_host *host, ss_str data)
{
    memory_solr *solr = (memory_solr *)host;
    solr->answer_size += data.len;
    return solr->answer ? fwrite(data.data, 1, data.len, solr->answer) : data.len;
}

static void ignore_message(ss_host *host, ss_str message)
{
    (void)host;
    (void)message;
}

void memory_solr_init(memory_solr *solr, export_kind kind, size_t rows)
{
    *solr = (memory_solr){
        .host = {.open = open_fetch,
                 .read = read_fetch,
                 .close = close_fetch,
                 .respond = respond,
                 .write = write_answer,
                 .log = ignore_message},
        .policy = {.all_collections = true, .max_memory = 256 << 20},
        .catalog = ss_catalog_create(),
        .piece_size = 64 << 10,
        .keeps_answer = true,
    };
    write_cluster(&solr->cluster);
    write_schema(&solr->schema);
    for (size_t shard = 0; shard < MEMORY_SHARDS; shard++)
        write_export(&solr->exports[shard], kind, shard, rows);
}

void memory_solr_free(memory_solr *solr)
{
    ss_catalog_destroy(solr->catalog);
    free(solr->cluster.data);
    free(solr->schema.data);
    for (size_t shard = 0; shard < MEMORY_SHARDS; shard++)
        free(solr->exports[shard].data);
}

char *memory_solr_ask(memory_solr *solr, const char *expression)
{
    bytes answer = {0};
    char form[1024];
    (void)snprintf(form, sizeof form, "optimize=false&expr=%s", expression);
    memset(solr->fetches, 0, sizeof solr->fetches);
    solr->answer = solr->keeps_answer ? open_memstream(&answer.data, &answer.len) : NULL;
    solr->answer_size = 0;
    ss_request request = {
        .handler = SS_STR("stream"), .is_post = true, .body = ss_str_of(form), .body_is_form = true};
    ss_session *session =
        ss_session_create(solr->catalog, &ss_standard_library, &solr->policy, &request, &solr->host);
    for (ss_run_state state = SS_RUN_YIELDED; state == SS_RUN_WAITING || state == SS_RUN_YIELDED;)
        state = ss_session_run(session);
    ss_session_destroy(session);
    if (solr->answer)
        (void)fclose(solr->answer);
    return answer.data;
}
