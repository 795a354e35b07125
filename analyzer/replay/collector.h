// Adds up one worker's samples by raw stack, and hands each distinct one to a sink as frames.
#pragma once

#include "analyzer/replay/resolver.h"
#include "analyzer/replay/sample_reader.h"

struct collector;

struct collector *collector_create(struct replay *replay, unsigned needs, struct stack_sink sink,
                                   unsigned worker);
void collector_destroy(struct collector *collector);

// A sample_visitor, whose argument is the collector.
sample_visitor collector_add;
// Hands over all that is still held.
void collector_flush(struct collector *collector);
