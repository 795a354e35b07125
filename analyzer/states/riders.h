// Lets several observers share one pass.
#pragma once

#include "analyzer/states/states.h"

// An observer that asks for all that `first` and its riders do, and tells each its own part.
struct observer observer_with_riders(const struct observer *first);
