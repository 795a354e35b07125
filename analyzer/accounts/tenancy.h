// Who held one CPU lately. Each tenant has a running total of its turns, so a question costs one
// step for each tenant in its answer, however often they took turns.
#pragma once

#include "src/map.h"
#include "src/vector.h"

struct turn {
    uint64_t from;
    uint64_t to;
    uint64_t held_before; // In all its earlier turns.
};

struct tenant {
    uint32_t id;
    uint32_t newer, older; // Its neighbours in the order of their last turns; indexes plus one.
    VECTOR(struct turn) turns;
};

// All zeroes is a CPU that nobody has held yet.
struct tenancy {
    struct time_span known; // Questions must lie within it.
    VECTOR(struct tenant) tenants;
    struct map by_id; // The index, plus one.
    uint32_t newest;  // The same.
    size_t turns;     // Since it last forgot any.
    uint64_t forgot_at;
};

struct tenant_share {
    uint32_t id;
    uint64_t ns;
};

typedef VECTOR(struct tenant_share) tenant_share_vector;

void tenancy_deinit(struct tenancy *tenancy);

// Turns come in time order.
void tenancy_add(struct tenancy *tenancy, uint32_t id, struct time_span span);
// Drops the turns that were there the last time that it did so.
void tenancy_forget(struct tenancy *tenancy);
// Replaces `shares` with who held the CPU during `span`.
void tenancy_divide(const struct tenancy *tenancy, struct time_span span,
                    tenant_share_vector *shares);
