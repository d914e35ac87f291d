/*
 * Reading the arguments and options of a call. Each reader fails with a message that names the function, the
 * argument and what was found, so a function can begin:
 *
 *     if (!ss_arg_number(call, args, 0, &x) || !ss_option_int(call, "places", 0, 15, &places))
 *         return false;
 */
#pragma once

#include "engine/core/scalar.h"

/* An object as a client would see it, such as the values of a fitted function; anything else as it is. */
ss_value ss_plain(ss_call *call, const ss_value *value);

/* A number, or a string that spells one, as SS_INT or SS_DOUBLE. Records no error. */
bool ss_to_number(const ss_value *value, ss_value *number);

/* `index` counts from 0. If the call has no such argument, the result keeps its value: that is the default.
 */
bool ss_arg_numeric(ss_call *call, const ss_value *args, size_t index, ss_value *number);
bool ss_arg_number(ss_call *call, const ss_value *args, size_t index, double *number);
/* A whole number, 3 or 3.0, from `least` to `most`. */
bool ss_arg_int(ss_call *call, const ss_value *args, size_t index, int64_t least, int64_t most,
                int64_t *integer);
bool ss_arg_bool(ss_call *call, const ss_value *args, size_t index, bool *truth);
bool ss_arg_string(ss_call *call, const ss_value *args, size_t index, ss_str *text);
/* A date, ISO 8601 text, or whole milliseconds since 1970. */
bool ss_arg_date(ss_call *call, const ss_value *args, size_t index, int64_t *milliseconds);
/* These two need the argument. The first gives NULL on failure. */
const ss_object *ss_arg_object(ss_call *call, const ss_value *args, size_t index,
                               const ss_object_class *class);
/* One field of a table, or of an array of tuples, as a list. */
bool ss_arg_column(ss_call *call, const ss_value *args, size_t index, ss_str field, ss_value *column);

/* Named parameters, which the function's `options` must list. If one is absent, the result keeps its value.
 */
bool ss_option_number(ss_call *call, const char *name, double *number);
bool ss_option_int(ss_call *call, const char *name, int64_t least, int64_t most, int64_t *integer);
bool ss_option_bool(ss_call *call, const char *name, bool *truth);
ss_str ss_option_text(const ss_call *call, const char *name, ss_str otherwise);
/* The place, from 0, of its value among the space-separated `choices`, ignoring case. */
bool ss_option_choice(ss_call *call, const char *name, const char *choices, int *choice);

/* The call's own `state`, made and cleared on first use. */
#define ss_call_state(call, type)                                                                            \
    ((type *)((call)->state ? (call)->state : ((call)->state = ss_new(&(call)->query->arena, type))))

/* Defines the family that library.c lists. */
#define SS_FAMILY(heading, table)                                                                            \
    {                                                                                                        \
        (heading), (table), SS_COUNT(table)                                                                  \
    }
