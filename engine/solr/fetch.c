#include "engine/solr/fetch.h"

#include "engine/core/trace.h"
#include "engine/solr/topology.h"

enum {
    /* A kept connection that Solr has just closed fails at once, and says nothing about the replica. */
    QUICK_RETRIES = 4,
    QUICK_FAILURE_NS = 500 * 1000 * 1000,
    LOGGED_BYTES = 600,
};

struct ss_fetch {
    ss_query *query;
    ss_fetch *next, **link;
    ss_arena arena; /* of the request */
    const ss_shard *shard;
    const char *handler;
    ss_http_request request;
    void *handle;
    ss_read last;
    ss_trace_entry *traced;

    size_t first_choice, attempts, quick_retries;
    int64_t sent_ns;
    bool refreshed, answering;
};

static void open_outside(void *argument)
{
    ss_fetch *fetch = argument;
    fetch->handle = fetch->query->host->open(fetch->query->host, &fetch->request);
}

static void read_outside(void *argument)
{
    ss_fetch *fetch = argument;
    fetch->last = fetch->query->host->read(fetch->query->host, fetch->handle);
}

static void close_outside(void *argument)
{
    ss_fetch *fetch = argument;
    fetch->query->host->close(fetch->query->host, fetch->handle);
    fetch->handle = NULL;
}

static void trace_request(ss_fetch *fetch, const ss_params *params)
{
    ss_arena *arena = &fetch->query->arena;
    ss_trace_entry *entry = fetch->traced = fetch->shard ? ss_trace_add(fetch->query) : NULL;
    if (!entry)
        return;
    entry->collection = fetch->shard->collection;
    entry->shard = fetch->shard->name;
    entry->handler = fetch->handler;
    entry->sent_ns = entry->ended_ns = ss_clock_ns();
    SS_EACH (param, *params)
        ss_push(arena, &entry->params,
                (ss_param){ss_str_copy(arena, param->name), ss_str_copy(arena, param->value)});
}

static void trace_bytes(const ss_fetch *fetch, size_t bytes)
{
    for (ss_trace_entry *entry = fetch->traced; entry; entry = entry->parent)
        entry->bytes += (int64_t)bytes;
}

static void hang_up(ss_fetch *fetch)
{
    if (fetch->handle && fetch->traced) {
        fetch->traced->ended_ns = ss_clock_ns();
        fetch->traced->is_read_whole = fetch->last.state == SS_READ_END;
    }
    if (fetch->handle)
        ss_task_call_outside(fetch->query->task, close_outside, fetch);
}

static size_t replica_count(const ss_fetch *fetch)
{
    return fetch->shard ? fetch->shard->replicas.count : 1;
}

static void send_request(ss_fetch *fetch)
{
    fetch->request.path = ss_str_of(fetch->handler);
    if (fetch->shard) {
        size_t choice = (fetch->first_choice + fetch->attempts) % replica_count(fetch);
        const ss_replica *replica = &fetch->shard->replicas.items[choice];
        fetch->request.host = replica->host;
        fetch->request.port = replica->port;
        fetch->request.path = ss_sprintf(&fetch->arena, "%.*s/%s", SS_FMT(replica->core), fetch->handler);
    }
    fetch->sent_ns = ss_clock_ns();
    ss_task_call_outside(fetch->query->task, open_outside, fetch);
    if (!fetch->handle)
        ss_fail(fetch->query, "the gateway cannot open another request to Solr");
}

/* Replicas that may lag come last in the list, and are a first choice only if there is no other. */
static size_t choose_replica(ss_query *query, const ss_shard *shard)
{
    size_t current = 0;
    while (current < shard->replicas.count && !shard->replicas.items[current].may_lag)
        current++;
    return ss_random(query) % (current ? current : SS_MAX(shard->replicas.count, (size_t)1));
}

void ss_fetch_again(ss_fetch *fetch, const ss_params *params)
{
    hang_up(fetch);
    ss_arena_reset(&fetch->arena);
    ss_params all = {0};
    ss_params_add(&fetch->arena, &all, "wt", SS_STR("javabin"));
    ss_params_add(&fetch->arena, &all, "expandMacros", SS_STR("false"));
    SS_EACH (param, *params)
        ss_push(&fetch->arena, &all, *param);
    /* Solr takes the first of a name, so the caller's own win. A handler's default parser would misread q. */
    ss_params_add(&fetch->arena, &all, "echoParams", SS_STR("none"));
    if (ss_params_get(params, "q") && !ss_params_get(params, "echoParams")) {
        ss_params_add(&fetch->arena, &all, "defType", SS_STR("lucene"));
        ss_params_add(&fetch->arena, &all, "NOW",
                      ss_sprintf(&fetch->arena, "%lld", (long long)fetch->query->now_ms));
    }
    fetch->request.body = ss_params_encode(&fetch->arena, &all);
    trace_request(fetch, &all);
    fetch->first_choice += fetch->attempts;
    fetch->attempts = fetch->quick_retries = 0;
    fetch->refreshed = fetch->answering = false;
    send_request(fetch);
}

ss_fetch *ss_fetch_open(ss_query *query, const ss_shard *shard, const char *handler, const ss_params *params)
{
    ss_fetch *fetch = ss_alloc(query, 1, sizeof *fetch);
    *fetch = (ss_fetch){
        .query = query,
        .next = query->fetches,
        .link = &query->fetches,
        .arena = {.query = query},
        .shard = shard,
        .handler = handler,
        .first_choice = shard ? choose_replica(query, shard) : 0,
    };
    if (fetch->next)
        fetch->next->link = &fetch->next;
    query->fetches = fetch;
    ss_fetch_again(fetch, params);
    return fetch;
}

void ss_fetch_close(ss_fetch *fetch)
{
    if (!fetch)
        return;
    hang_up(fetch);
    *fetch->link = fetch->next;
    if (fetch->next)
        fetch->next->link = fetch->link;
    ss_arena_free(&fetch->arena);
    ss_free(fetch->query, fetch);
}

void ss_fetch_close_all(ss_query *query)
{
    for (ss_fetch *fetch = query->fetches; fetch; fetch = fetch->next)
        hang_up(fetch);
}

static void log_problem(ss_fetch *fetch, const char *problem, ss_str detail)
{
    char text[LOGGED_BYTES];
    size_t len = SS_MIN(detail.len, sizeof text);
    for (size_t i = 0; i < len; i++)
        text[i] = (char)(detail.data[i] ? detail.data[i] : ' ');
    ss_log(fetch->query, "%.*s:%u/%.*s %s (status %u) %.*s", SS_FMT(fetch->request.host), fetch->request.port,
           SS_FMT(fetch->request.path), problem, fetch->last.status, (int)len, text);
}

static bool report(ss_fetch *fetch, const char *problem)
{
    const ss_shard *shard = fetch->shard;
    if (!shard)
        return ss_fail(fetch->query, "Solr %s", problem);
    return ss_fail(fetch->query, "%.*s of %.*s %s", SS_FMT(shard->name), SS_FMT(shard->collection), problem);
}

bool ss_fetch_fail(ss_fetch *fetch, const char *problem, ss_str detail)
{
    if (!ss_failed(fetch->query))
        log_problem(fetch, problem, detail);
    return report(fetch, problem);
}

static bool contains(ss_str word, const char *part)
{
    return memmem(word.data, word.len, part, strlen(part));
}

static bool is_java_class(ss_str word)
{
    return ss_str_starts(word, "org.apache.") || ss_str_starts(word, "java.");
}

static bool names_a_place(const ss_fetch *fetch, ss_str word)
{
    ss_str host = fetch->request.host;
    return contains(word, "://") || contains(word, "_replica") || ss_str_starts(word, "/") ||
           (host.len && memmem(word.data, word.len, host.data, host.len));
}

bool ss_fetch_refused(ss_fetch *fetch, ss_str reason)
{
    log_problem(fetch, "refused the request", reason);
    ss_str first_line = {0};
    ss_str_split(&reason, '\n', &first_line);
    ss_buffer shown = {.query = fetch->query};
    for (ss_str rest = ss_str_clip(first_line, LOGGED_BYTES), word; ss_str_split(&rest, ' ', &word);) {
        if (!word.len || is_java_class(word))
            continue;
        ss_put_char(&shown, ' ');
        ss_put(&shown, names_a_place(fetch, word) ? SS_STR("...") : word);
    }
    ss_str subject = fetch->shard ? fetch->shard->collection : SS_STR("the cluster");
    return ss_fail(fetch->query, "Solr refused the request to %.*s:%.*s", SS_FMT(subject),
                   SS_FMT(ss_buffer_str(&shown)));
}

/* The same shard as the cluster now describes it, if it is somewhere else. */
static bool look_for_new_replicas(ss_fetch *fetch)
{
    if (fetch->refreshed || !fetch->shard)
        return false;
    fetch->refreshed = true;
    const ss_shard *moved = ss_relocate_shard(fetch->query, fetch->shard);
    if (!moved)
        return false;
    fetch->shard = moved;
    fetch->attempts = 0;
    return true;
}

static const char *describe_status(unsigned status)
{
    if (status == 401 || status == 403)
        return "does not accept the gateway's account";
    if (status == 404)
        return "was not found";
    return status && status != 200 ? "failed to answer" : "cannot be reached";
}

static void try_elsewhere(ss_fetch *fetch)
{
    const char *problem = describe_status(fetch->last.status);
    bool was_quick = !fetch->last.status && ss_clock_ns() - fetch->sent_ns < QUICK_FAILURE_NS;
    log_problem(fetch, problem, fetch->last.state == SS_READ_DATA ? fetch->last.data : SS_STR(""));
    hang_up(fetch);
    fetch->attempts++;
    if (fetch->attempts < replica_count(fetch) || (was_quick && fetch->quick_retries++ < QUICK_RETRIES) ||
        look_for_new_replicas(fetch))
        send_request(fetch);
    else
        report(fetch, problem);
}

ss_str ss_fetch_read(ss_fetch *fetch)
{
    ss_query *query = fetch->query;
    while (fetch->handle && !ss_failed(query)) {
        ss_task_call_outside(query->task, read_outside, fetch);
        const ss_read *read = &fetch->last;
        if (read->state == SS_READ_AGAIN) {
            ss_task_wait(query->task);
            continue;
        }
        trace_bytes(fetch, read->state == SS_READ_DATA ? read->data.len : 0);
        /* Every replica would give the same 400, whose body says what is wrong. */
        fetch->answering |= read->state == SS_READ_DATA && (read->status == 200 || read->status == 400);
        if (!fetch->answering)
            try_elsewhere(fetch);
        else if (read->state == SS_READ_DATA)
            return read->data;
        else if (read->state == SS_READ_END)
            hang_up(fetch);
        else
            ss_fetch_fail(fetch, "broke off its answer", SS_STR(""));
    }
    return SS_STR("");
}
