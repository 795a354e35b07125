// Adds up one worker's samples by raw stack, and hands each distinct one to a sink as frames.
#pragma once

#include "analyzer/replay/raw_table.h"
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

// For a user that keeps its own notes on raw stacks. It leaves `samples` at 0, and then the sink
// gets nothing. Each result is valid until the collector's next use.
struct raw_entry *collector_find(struct collector *collector, const struct sample *sample);
struct frame_list collector_resolve(struct collector *collector, const struct raw_entry *entry);
