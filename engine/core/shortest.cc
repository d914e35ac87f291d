#include "engine/core/shortest.h"

#include <charconv>

namespace
{

template <typename... Arguments> size_t write(char *out, Arguments... arguments)
{
    return static_cast<size_t>(std::to_chars(out, out + SS_NUMBER_TEXT, arguments...).ptr - out);
}

template <typename Number> bool read(const char *text, size_t len, Number *number)
{
    auto result = std::from_chars(text, text + len, *number);
    return result.ec == std::errc() && result.ptr == text + len;
}

} // namespace

size_t ss_format_int(char *out, int64_t integer)
{
    return write(out, integer);
}

size_t ss_shortest_double(char *out, double number)
{
    return write(out, number, std::chars_format::scientific);
}

size_t ss_shortest_float(char *out, float number)
{
    return write(out, number, std::chars_format::scientific);
}

bool ss_chars_to_int(const char *text, size_t len, int64_t *integer)
{
    return read(text, len, integer);
}

bool ss_chars_to_double(const char *text, size_t len, double *number)
{
    return read(text, len, number);
}
