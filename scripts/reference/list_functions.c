/* Prints the tables of functions for the reference and its tests: seven fields a function, each ended by a
 * NUL. */
#include "engine/engine.h"
#include "engine/expr/bind.h"

#include <stdio.h>

static void print_function(const char *kind, const char *family, const ss_doc *doc)
{
    const char *fields[] = {kind, family, doc->name, doc->signature, doc->summary, doc->example, doc->result};
    for (size_t i = 0; i < SS_COUNT(fields); i++)
        printf("%s%c", fields[i] ? fields[i] : "", '\0');
}

static void print_families(const char *kind, const ss_family *const *families)
{
    for (; *families; families++)
        for (size_t i = 0; i < (*families)->count; i++)
            print_function(kind, (*families)->name, &(*families)->functions[i].doc);
}

static void print_streams(void)
{
    static const char *const headings[] = {
        [SS_SOURCES] = "Sources", [SS_DECORATORS] = "Decorators", [SS_GRAPHS] = "Graphs",
        [SS_METRICS] = "Metrics", [SS_OPERATIONS] = "Operations", [SS_VARIABLES] = "Variables and literals",
    };
    for (size_t role = 0; role < SS_COUNT(headings); role++)
        for (const ss_stream_family *const *family = ss_stream_families; *family; family++)
            for (size_t i = 0; (*family)->role == role && i < (*family)->count; i++)
                print_function("stream", headings[role], &(*family)->functions[i].doc);
}

int main(void)
{
    print_streams();
    print_families("evaluator", ss_standard_library.evaluators);
    print_families("sql", ss_standard_library.sql);
    return fflush(stdout) != 0;
}
