/* The C++ library's conversions between numbers and text, which C's lack: shortest, exact, free of locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { SS_NUMBER_TEXT = 32 };

/* Each writes at most SS_NUMBER_TEXT bytes, and returns how many. Doubles and floats come as "-1.25e+03". */
size_t ss_format_int(char *out, int64_t integer);
size_t ss_shortest_double(char *out, double number);
size_t ss_shortest_float(char *out, float number);

/* True if all of the text is one number in range. */
bool ss_chars_to_int(const char *text, size_t len, int64_t *integer);
bool ss_chars_to_double(const char *text, size_t len, double *number);

#ifdef __cplusplus
}
#endif
