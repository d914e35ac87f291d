#include "engine/solr/answer.h"

/* /select has its reason in "error", and /export in its only document. */
static ss_str reason_of(const ss_value *parts)
{
    const ss_value *docs = ss_get(ss_get(parts, "response"), "docs");
    const ss_value *reason = docs->type == SS_ARRAY && docs->len ? ss_get(docs->items, "EXCEPTION")
                                                                 : ss_get(ss_get(parts, "error"), "msg");
    return reason->type == SS_STRING ? ss_as_str(reason) : SS_STR("no reason given");
}

static int64_t status_of(const ss_value *parts)
{
    const ss_value *status = ss_get(ss_get(parts, "responseHeader"), "status");
    return status->type == SS_INT ? status->integer : 0;
}

static bool is_failure(const ss_value *parts)
{
    const ss_value *partial = ss_get(ss_get(parts, "responseHeader"), "partialResults");
    return status_of(parts) || ss_get(parts, "error")->type != SS_NULL || ss_is_true(partial) ||
           partial->type == SS_STRING;
}

bool ss_answer_check(ss_fetch *fetch, const ss_value *parts)
{
    if (!is_failure(parts))
        return true;
    if (status_of(parts) == 400)
        return ss_fetch_refused(fetch, reason_of(parts));
    return ss_fetch_fail(fetch, status_of(parts) ? "failed to answer" : "gave only a part of its answer",
                         reason_of(parts));
}

/* Reads parts whole, up to `wanted` if the answer is sound so far, else to the end. True if it got there. */
static bool read_parts(ss_answer *answer, const char *wanted)
{
    ss_javabin *in = &answer->in;
    for (uint8_t tag; ss_javabin_next(in, &answer->top, &tag);) {
        ss_str name = ss_str_copy(answer->arena, ss_javabin_read_key(in, tag)->text);
        ss_value parts = ss_answer_parts(answer);
        if (wanted && ss_str_is(name, wanted) && !is_failure(&parts))
            return true;
        ss_push(answer->arena, &answer->parts, (ss_entry){name, ss_javabin_value(in, answer->arena)});
        ss_tick(answer->arena->query, answer->parts.count);
    }
    return false;
}

static bool begin(ss_answer *answer, ss_arena *arena, ss_fetch *fetch)
{
    *answer = (ss_answer){.in = answer->in, .arena = arena};
    if (!ss_javabin_begin(&answer->in, arena->query, fetch))
        return false;
    answer->top = ss_javabin_map(&answer->in, ss_javabin_byte(&answer->in));
    return true;
}

bool ss_answer_seek(ss_answer *answer, ss_arena *arena, ss_fetch *fetch, const char *part)
{
    if (!begin(answer, arena, fetch))
        return false;
    return read_parts(answer, part) || (ss_answer_finish(answer) && ss_javabin_fail(&answer->in));
}

bool ss_answer_finish(ss_answer *answer)
{
    read_parts(answer, NULL);
    ss_value parts = ss_answer_parts(answer);
    return ss_javabin_end(&answer->in) && ss_answer_check(answer->in.fetch, &parts);
}

ss_value ss_answer_read_whole(ss_arena *arena, ss_fetch *fetch)
{
    ss_answer answer = {0};
    if (begin(&answer, arena, fetch))
        read_parts(&answer, NULL);
    bool whole = ss_javabin_end(&answer.in);
    ss_javabin_free(&answer.in);
    return whole ? ss_answer_parts(&answer) : SS_NULL_VALUE;
}
