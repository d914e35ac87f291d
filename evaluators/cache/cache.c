/* Values that one request stores and later ones read, in any worker. The host keeps them, under "space\0key".
 */
#include "evaluators/cache/packing.h"
#include "evaluators/numeric/sort.h"

/* A value is copied in one piece while the other workers wait. */
enum { LONGEST_NAME = 200, LARGEST_VALUE = 16 * 1024 * 1024 };

typedef struct {
    ss_host *host;
    ss_shared_call *call;
} errand;

static void run_errand(void *argument)
{
    const errand *e = argument;
    e->host->shared(e->host, e->call);
}

static bool ask_host(ss_call *call, ss_shared_call *request)
{
    ss_query *query = call->query;
    if (!(query->policy->allow & SS_ALLOW_SHARED_VARIABLES))
        return ss_refuse(query, SS_FORBIDDEN, call->scalar->position,
                         "%s is not available here: it keeps state between requests",
                         call->function->doc.name);
    ss_task_call_outside(query->task, run_errand, &(errand){query->host, request});
    ss_tick(query, 64 + (request->value.len + request->size) / 64);
    return !request->problem || ss_call_fail(call, "%s", request->problem);
}

/* Asks again with more room until the answer fits, since another worker may change it meanwhile. */
static bool read_from_host(ss_call *call, ss_arena *arena, ss_shared_call *request)
{
    while (request->size > request->room) {
        request->room = request->size;
        request->buffer = ss_arena_alloc(arena, request->room, 1);
        if (!ask_host(call, request))
            return false;
    }
    return true;
}

static bool read_name(ss_call *call, const ss_value *args, size_t index, ss_str *name)
{
    if (args[index].type == SS_NULL || args[index].type > SS_STRING)
        return ss_call_expected(call, index, "a name", &args[index]);
    *name = ss_value_text(call->arena, &args[index]);
    return (name->len <= LONGEST_NAME && !ss_str_has(*name, '\0')) ||
           ss_call_fail(call, "argument %zu must be at most %d bytes long, none of them NUL", index + 1,
                        LONGEST_NAME);
}

static bool read_key(ss_call *call, const ss_value *args, ss_str *key)
{
    ss_str space;
    if (!read_name(call, args, 0, &space) || !read_name(call, args, 1, key))
        return false;
    *key = ss_sprintf(call->arena, "%.*s%c%.*s", SS_FMT(space), '\0', SS_FMT(*key));
    return true;
}

static bool put(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_shared_call request = {.action = SS_SHARED_PUT};
    ss_buffer bytes = {.query = call->query};
    *result = ss_with_doubles(call, args[2]);
    if (!read_key(call, args, &request.key) || !ss_pack(call, result, LARGEST_VALUE, &bytes))
        return false;
    request.value = ss_buffer_str(&bytes);
    bool stored = ask_host(call, &request);
    ss_buffer_free(&bytes);
    return stored;
}

/* What a call read last, so that a select() does not unpack it for every row. */
typedef struct {
    uint64_t stamp;
    ss_value value;
} last_read;

static bool get(ss_call *call, const ss_value *args, ss_value *result)
{
    last_read *last = ss_call_state(call, last_read);
    ss_shared_call request = {.action = SS_SHARED_GET};
    if (!read_key(call, args, &request.key) || !ask_host(call, &request))
        return false;
    if (request.stamp != last->stamp) {
        last->value = SS_NULL_VALUE;
        if (!read_from_host(call, &call->query->arena, &request) ||
            (request.size && !ss_unpack(call, request.buffer, &last->value)))
            return false;
        last->stamp = request.stamp;
    }
    *result = last->value;
    return true;
}

static bool remove_value(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_shared_call request = {.action = SS_SHARED_REMOVE};
    return get(call, args, result) && read_key(call, args, &request.key) && ask_host(call, &request);
}

static bool list(ss_call *call, const ss_value *args, ss_value *result)
{
    ss_str wanted = {0};
    ss_shared_call request = {.action = SS_SHARED_LIST};
    if ((call->arg_count && !read_name(call, args, 0, &wanted)) || !ask_host(call, &request) ||
        !read_from_host(call, call->arena, &request))
        return false;
    ss_values names = {0};
    for (ss_str rest = {request.buffer, request.size}, space, key;
         ss_str_split(&rest, '\0', &space) && ss_str_split(&rest, '\0', &key); ss_tick(call->query, 1))
        if (!call->arg_count || ss_str_equal(space, wanted))
            ss_push(call->arena, &names, ss_string(call->arg_count ? key : space));
    ss_sort_values(call->query, names.items, names.count);
    size_t distinct = 0;
    SS_TICKING (call->query, i, names.count)
        if (!distinct || !ss_value_equal(&names.items[i], &names.items[distinct - 1]))
            names.items[distinct++] = names.items[i];
    *result = ss_array(names.items, distinct);
    return true;
}

static const ss_function functions[] = {
    {.doc = {"putCache", "putCache(space, key, value)",
             "Stores a value for later requests, and gives it back.",
             "let(a=putCache(manual, k, array(1, 2)), b=removeCache(manual, k), n=length(a))", "2"},
     .min_args = 3,
     .max_args = 3,
     .word_args = 1 | 2,
     .flags = SS_VOLATILE | SS_NEEDS_ORIGINS,
     .row = put},
    {.doc = {"getCache", "getCache(space, key)", "A stored value, or null.",
             "let(a=putCache(manual, k, 7), b=getCache(manual, k), c=removeCache(manual, k), d=add(b, 1))",
             "8.0"},
     .min_args = 2,
     .max_args = 2,
     .word_args = 1 | 2,
     .flags = SS_VOLATILE,
     .row = get},
    {.doc = {"removeCache", "removeCache(space, key)", "Removes a stored value, and gives it.",
             "let(a=putCache(manual, k, 7), b=removeCache(manual, k))", "7.0"},
     .min_args = 2,
     .max_args = 2,
     .word_args = 1 | 2,
     .flags = SS_VOLATILE,
     .row = remove_value},
    {.doc = {"listCache", "listCache([space])", "The keys in a space, or else the spaces, sorted.",
             "let(a=putCache(manual, k, 7), b=listCache(manual), c=removeCache(manual, k), d=copyOf(b))",
             "[\"k\"]"},
     .max_args = 1,
     .word_args = 1,
     .flags = SS_VOLATILE,
     .row = list},
};

const ss_family ss_cache_family = SS_FAMILY("Shared variables", functions);
