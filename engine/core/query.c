#include "engine/core/query.h"

#include "engine/core/number.h"

#include <stdio.h>
#include <sys/random.h>
#include <time.h>

enum { FULL_TANK = 2048, POSITION_TEXT = 48 };

struct ss_cleanup {
    ss_cleanup *next;
    void (*release)(void *object);
    void *object;
};

ss_position ss_position_after(ss_position start, ss_str text)
{
    for (size_t i = 0; i < text.len; i++) {
        if (text.data[i] == '\n')
            start = (ss_position){start.line + 1, 1};
        else if (((unsigned char)text.data[i] & 0xC0) != 0x80)
            start.column++;
    }
    return start;
}

bool ss_query_init(ss_query *query, const ss_policy *policy, ss_host *host)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    *query = (ss_query){
        .fuel = FULL_TANK,
        .arena = {.query = query},
        .heap = {.limit = policy->max_memory},
        .optimize = true,
        .now_ms = now.tv_sec * 1000 + now.tv_nsec / 1000000,
        .started_ns = ss_clock_ns(),
        .policy = policy,
        .host = host,
    };
    if (getentropy(&query->random_state, sizeof query->random_state) != 0 ||
        getentropy(&query->draw_state, sizeof query->draw_state) != 0)
        return false;
    query->task = ss_task_create();
    return query->task;
}

void ss_query_destroy(ss_query *query)
{
    for (const ss_cleanup *cleanup = query->cleanups; cleanup; cleanup = cleanup->next)
        cleanup->release(cleanup->object);
    ss_heap_destroy(&query->heap);
    ss_task_destroy(query->task);
}

void ss_on_end(ss_query *query, void (*release)(void *object), void *object)
{
    /* The object exists already, so its record may neither be refused nor wait for a turn. */
    size_t limit = query->heap.limit;
    query->heap.limit = SIZE_MAX;
    ss_cleanup *cleanup = ss_alloc(query, 1, sizeof *cleanup);
    query->heap.limit = limit;
    *cleanup = (ss_cleanup){query->cleanups, release, object};
    query->cleanups = cleanup;
}

/* SplitMix64. */
static uint64_t next_bits(uint64_t *state)
{
    uint64_t bits = *state += 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
}

uint64_t ss_random(ss_query *query)
{
    return next_bits(&query->random_state);
}

uint64_t ss_draw(ss_query *query)
{
    return next_bits(&query->draw_state);
}

bool ss_query_read_seed(ss_query *query)
{
    const ss_str *text = ss_params_get(&query->params, "seed");
    int64_t seed;
    if (!text)
        return true;
    if (!ss_parse_int(*text, &seed))
        return ss_fail(query, "seed must be an integer, found \"%.*s\"", SS_BRIEF(*text));
    query->draw_state = (uint64_t)seed;
    return true;
}

/* Formats into `text`, which afterwards is valid UTF-8 even if the arguments were not, or were cut. */
__attribute__((format(printf, 3, 0))) static size_t format_text(char *text, size_t size, const char *format,
                                                                va_list arguments)
{
    (void)vsnprintf(text, size, format, arguments);
    size_t len = strlen(text);
    for (size_t at = 0; (at += ss_str_valid_utf8((ss_str){text + at, len - at})) < len;)
        text[at] = '?';
    return len;
}

bool ss_record_error(ss_query *query, unsigned status, ss_position at, const char *format, ...)
{
    if (ss_failed(query))
        return false;
    ss_error *error = &query->error;
    va_list arguments;
    va_start(arguments, format);
    size_t len = format_text(error->message, sizeof error->message - POSITION_TEXT, format, arguments);
    va_end(arguments);
    if (at.line)
        (void)snprintf(error->message + len, POSITION_TEXT, " (line %u, column %u)", at.line, at.column);
    error->status = status;
    return true;
}

typedef struct {
    ss_host *host;
    ss_str message;
} log_call;

static void log_outside(void *argument)
{
    const log_call *call = argument;
    call->host->log(call->host, call->message);
}

void ss_log(ss_query *query, const char *format, ...)
{
    char text[1536];
    va_list arguments;
    va_start(arguments, format);
    size_t len = format_text(text, sizeof text, format, arguments);
    va_end(arguments);
    for (size_t i = 0; i < len; i++)
        if ((unsigned char)text[i] < ' ' || text[i] == 0x7F)
            text[i] = ' ';
    ss_task_call_outside(query->task, log_outside, &(log_call){query->host, {text, len}});
}

static void start_job(void *argument)
{
    ss_query *query = argument;
    query->job.running = query->host->offload(query->host, &query->job);
}

void ss_offload(ss_query *query, void (*work)(void *argument), void *argument)
{
    query->job = (ss_job){.work = work, .argument = argument};
    ss_task_call_outside(query->task, start_job, query);
    if (!query->job.running)
        ss_abort(query, "the gateway's thread pool is too busy");
    while (query->job.running)
        ss_task_wait(query->task);
}

void ss_refuel(ss_query *query)
{
    query->fuel = FULL_TANK;
    ss_task_yield_if_due(query->task);
}

void ss_check_stack(ss_query *query)
{
    if (ss_task_stack_is_low(query->task))
        ss_abort(query, "the query is nested too deeply");
}
