/* The terms that a field of the request's collection would index for a text. */
#pragma once

#include "engine/core/services.h"

/* See ss_services.analyze. */
bool ss_analyze(ss_arena *arena, ss_analyzer **analyzer, ss_str field, ss_position at, ss_value *texts,
                size_t count);
