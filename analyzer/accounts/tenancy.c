#include "analyzer/accounts/tenancy.h"

#include <string.h>

#include "src/sort.h"

void tenancy_deinit(struct tenancy *tenancy) {
    vector_for_each (tenant, &tenancy->tenants)
        vector_deinit(&tenant->turns);
    vector_deinit(&tenancy->tenants);
    map_deinit(&tenancy->by_id);
}

static struct tenant *tenant_at(const struct tenancy *tenancy, uint32_t place) {
    return place ? &tenancy->tenants.items[place - 1] : nullptr;
}

static struct tenant *make_newest(struct tenancy *tenancy, uint32_t id) {
    uint32_t place = (uint32_t)map_get(&tenancy->by_id, id);
    if (!place) {
        vector_push(&tenancy->tenants, (struct tenant){id});
        place = (uint32_t)tenancy->tenants.count;
        map_set(&tenancy->by_id, id, place);
    }
    struct tenant *tenants = tenancy->tenants.items;
    struct tenant *tenant = &tenants[place - 1];
    if (place == tenancy->newest)
        return tenant;
    if (tenant->newer)
        tenants[tenant->newer - 1].older = tenant->older;
    if (tenant->older)
        tenants[tenant->older - 1].newer = tenant->newer;
    if (tenancy->newest)
        tenants[tenancy->newest - 1].newer = place;
    tenant->newer = 0;
    tenant->older = tenancy->newest;
    tenancy->newest = place;
    return tenant;
}

void tenancy_add(struct tenancy *tenancy, uint32_t id, struct time_span span) {
    span.from = max_u64(span.from, tenancy->known.to);
    if (span.from >= span.to)
        return;
    tenancy->known.to = span.to;
    struct tenant *tenant = make_newest(tenancy, id);
    struct turn *last = tenant->turns.count ? vector_last(&tenant->turns) : nullptr;
    if (last && last->to == span.from) {
        last->to = span.to;
        return;
    }
    uint64_t held = last ? last->held_before + (last->to - last->from) : 0;
    vector_push(&tenant->turns, (struct turn){span.from, span.to, held});
    tenancy->turns++;
}

void tenancy_forget(struct tenancy *tenancy) {
    uint64_t until = tenancy->known.from = tenancy->forgot_at;
    for (struct tenant *tenant = tenant_at(tenancy, tenancy->newest); tenant && tenant->turns.count;
         tenant = tenant_at(tenancy, tenant->older)) {
        size_t over = vector_count_up_to(&tenant->turns, until);
        over -= over && tenant->turns.items[over - 1].to > until;
        tenant->turns.count -= over;
        memmove(tenant->turns.items, tenant->turns.items + over,
                tenant->turns.count * sizeof(struct turn));
        if (!tenant->turns.count)
            vector_deinit(&tenant->turns);
    }
    tenancy->forgot_at = tenancy->known.to;
    tenancy->turns = 0;
}

// Most questions are about the last few turns, so the search widens from there.
static inline uint64_t held_until(const struct tenant *tenant, uint64_t time) {
    const struct turn *turns = tenant->turns.items;
    size_t end = tenant->turns.count, start = end - 1;
    for (size_t step = 1; start && turns[start].from > time; step *= 2) {
        end = start;
        start -= min_u64(step, start);
    }
    const struct turn *turn =
        &turns[start + count_up_to(turns + start + 1, end - start - 1, sizeof *turns, time)];
    return turn->held_before + (min_u64(max_u64(time, turn->from), turn->to) - turn->from);
}

void tenancy_divide(const struct tenancy *tenancy, struct time_span span,
                    tenant_share_vector *shares) {
    shares->count = 0;
    for (const struct tenant *tenant = tenant_at(tenancy, tenancy->newest);
         tenant && tenant->turns.count && vector_last(&tenant->turns)->to > span.from;
         tenant = tenant_at(tenancy, tenant->older)) {
        uint64_t ns = held_until(tenant, span.to) - held_until(tenant, span.from);
        if (ns)
            vector_push(shares, (struct tenant_share){tenant->id, ns});
    }
}
