#pragma once

#include "engine/core/scalar.h"

bool ss_pivot(ss_call *call, const ss_value *args, ss_value *result);
