/* The frame of Solr's answers: a header that may report a failure, around one large part that is streamed. */
#pragma once

#include "engine/solr/javabin.h"

typedef struct {
    ss_javabin in;
    ss_javabin_list top;
    ss_entries parts; /* those that were read whole */
    ss_arena *arena;  /* of the parts */
} ss_answer;

/*
 * Reads up to the value of the top-level key `part`. False if the answer is a failure or has no such part.
 * `answer` is cleared, or has read an earlier one.
 */
bool ss_answer_seek(ss_answer *answer, ss_arena *arena, ss_fetch *fetch, const char *part);

/* Reads what follows that value, and checks the whole. */
bool ss_answer_finish(ss_answer *answer);

/* The parts so far, as a tuple. */
static inline ss_value ss_answer_parts(const ss_answer *answer)
{
    return ss_tuple(answer->parts.items, answer->parts.count);
}

/* All of an answer, whatever it says; null if it cannot be read. */
ss_value ss_answer_read_whole(ss_arena *arena, ss_fetch *fetch);

/* Fails if these parts report an error or partial results. */
bool ss_answer_check(ss_fetch *fetch, const ss_value *parts);
