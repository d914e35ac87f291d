#include "engine/core/function.h"

const ss_function *ss_find_function(const ss_family *const *families, ss_str name)
{
    for (; *families; families++)
        for (size_t i = 0; i < (*families)->count; i++)
            if (ss_str_is(name, (*families)->functions[i].doc.name))
                return &(*families)->functions[i];
    return NULL;
}

void ss_offer_functions(ss_nearest *nearest, const ss_family *const *families)
{
    for (; *families; families++)
        for (size_t i = 0; i < (*families)->count; i++)
            ss_nearest_offer(nearest, ss_str_of((*families)->functions[i].doc.name));
}
