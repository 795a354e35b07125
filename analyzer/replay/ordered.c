#include "analyzer/replay/ordered.h"

#include <pthread.h>

#include "src/map.h"

// In units of the trace's memory allowance.
#define MOST_HELD 8
// Items are handed over in blocks, so that the consumer can look ahead.
#define BLOCK_ITEMS 1024
#define ITEMS_AHEAD 5
#define SPARES_OF_ITS_OWN 4
#define MOST_DECODED_AHEAD (64 * MIB) // Of records.

struct open_batch {
    struct batch batch;
    size_t chunk;
    unsigned worker;
    size_t next; // The first item not yet released.
};

typedef VECTOR(struct open_batch *) open_batch_vector;

// The next item of a batch, as the heap compares it.
struct head {
    uint64_t time;
    size_t chunk;
    struct open_batch *batch;
};

struct merge {
    const struct trace *trace;
    const struct ordered_pass *pass;
    struct keyed *schedule; // The chunks, by their first time.
    size_t window;
    uint64_t held_size;        // Of the batches in the heap.
    struct open_batch **slots; // For the chunks being decoded.
    VECTOR(struct head) heap;
    open_batch_vector finished; // The block may still point into them.
    pthread_mutex_t spare_lock;
    open_batch_vector spare[MAX_WORKERS]; // By the worker that filled them.
    struct ordered_item block[BLOCK_ITEMS];
};

static uint64_t batch_size(const struct batch *batch) {
    return batch->bytes.size + batch->order.count * sizeof *batch->order.items;
}

static void open_batch_destroy(struct open_batch *open) {
    if (!open)
        return;
    vector_deinit(&open->batch.order);
    buffer_deinit(&open->batch.bytes);
    free(open);
}

static void open_batches_deinit(open_batch_vector *batches) {
    vector_for_each (open, batches)
        open_batch_destroy(*open);
    vector_deinit(batches);
}

// A worker's own is best, for another's lies in another CPU's cache. But nobody may hoard them.
static struct open_batch *take_spare(struct merge *merge, unsigned worker) {
    pthread_mutex_lock(&merge->spare_lock);
    open_batch_vector *spare = &merge->spare[worker];
    for (size_t other = 0; !spare->count && other < MAX_WORKERS; other++)
        if (merge->spare[other].count > SPARES_OF_ITS_OWN)
            spare = &merge->spare[other];
    struct open_batch *open = spare->count ? spare->items[--spare->count] : nullptr;
    pthread_mutex_unlock(&merge->spare_lock);
    open = open ? open : allocate_table(1, sizeof *open);
    open->worker = worker;
    return open;
}

static void give_back(struct merge *merge, struct open_batch *open) {
    pthread_mutex_lock(&merge->spare_lock);
    vector_push(&merge->spare[open->worker], open);
    pthread_mutex_unlock(&merge->spare_lock);
}

static struct error *decode_chunk(void *argument, size_t job, unsigned worker) {
    struct merge *merge = argument;
    struct open_batch *open = merge->slots[job % merge->window] = take_spare(merge, worker);
    struct batch *batch = &open->batch;
    open->chunk = merge->schedule[job].value;
    open->next = batch->order.count = batch->bytes.size = 0;
    merge->pass->decode(merge->pass->argument, open->chunk, worker, batch);
    // Time never runs backwards for the consumer, whatever a chunk claims.
    vector_for_each (item, &batch->order)
        item->key = max_u64(item->key, merge->schedule[job].key);
    sort_keyed(batch->order.items, batch->order.count);
    return nullptr;
}

// As one wide number, which takes no branch.
static bool comes_before(const struct head *a, const struct head *b) {
    return ((__uint128_t)a->time << 64 | a->chunk) < ((__uint128_t)b->time << 64 | b->chunk);
}

static void sift_up(struct head *heap, size_t place) {
    struct head moved = heap[place];
    for (; place && comes_before(&moved, &heap[(place - 1) / 2]); place = (place - 1) / 2)
        heap[place] = heap[(place - 1) / 2];
    heap[place] = moved;
}

// The earlier child of a place, or 0 if it has none.
static size_t earlier_child(const struct head *heap, size_t count, size_t place) {
    size_t child = 2 * place + 1;
    if (child >= count)
        return 0;
    return child + (child + 1 < count && comes_before(&heap[child + 1], &heap[child]));
}

static inline void replace_top(struct head *heap, size_t count, struct head moved) {
    size_t place = 0;
    for (size_t child;
         (child = earlier_child(heap, count, place)) && comes_before(&heap[child], &moved);
         place = child)
        heap[place] = heap[child];
    heap[place] = moved;
}

// Takes the earliest batch's items for as long as it stays the earliest, and returns how many.
static inline size_t take_run(struct merge *merge, struct head limit, struct ordered_item *run,
                              size_t room) {
    struct head *heap = merge->heap.items;
    size_t rival = earlier_child(heap, merge->heap.count, 0);
    if (rival && comes_before(&heap[rival], &limit))
        limit = heap[rival];
    struct open_batch *open = heap->batch;
    const struct keyed *order = open->batch.order.items + open->next;
    const uint8_t *bytes = open->batch.bytes.bytes;
    size_t left = open->batch.order.count - open->next, count = 0;
    // The processor cannot follow as many streams as a large host has CPUs.
    __builtin_prefetch(order + min_u64(left, ITEMS_AHEAD));
    do
        run[count] = (struct ordered_item){order[count].key, bytes + order[count].value};
    while (++count < min_u64(left, room) && order[count].key < limit.time);
    open->next += count;
    if (count < left) {
        replace_top(heap, merge->heap.count, (struct head){order[count].key, open->chunk, open});
    } else {
        merge->held_size -= batch_size(&open->batch);
        vector_push(&merge->finished, open);
        merge->heap.count--;
        replace_top(heap, merge->heap.count, heap[merge->heap.count]);
    }
    return count;
}

static size_t fill_block(struct merge *merge, struct head limit) {
    size_t count = 0;
    while (count < BLOCK_ITEMS && merge->heap.count && comes_before(merge->heap.items, &limit))
        count += take_run(merge, limit, merge->block + count, BLOCK_ITEMS - count);
    return count;
}

static struct error *merge_chunk(void *argument, size_t job, unsigned) {
    struct merge *merge = argument;
    struct open_batch **slot = &merge->slots[job % merge->window];
    if ((*slot)->batch.order.count) {
        merge->held_size += batch_size(&(*slot)->batch);
        if (merge->held_size > MOST_HELD * trace_memory_allowance(merge->trace))
            return error_create("%s: its records are out of time order beyond the limit",
                                merge->trace->path);
        vector_push(&merge->heap,
                    (struct head){(*slot)->batch.order.items[0].key, (*slot)->chunk, *slot});
        sift_up(merge->heap.items, merge->heap.count - 1);
    } else {
        give_back(merge, *slot);
    }
    *slot = nullptr;
    struct head limit = {UINT64_MAX, SIZE_MAX};
    if (job + 1 < merge->trace->chunks.count)
        limit = (struct head){merge->schedule[job + 1].key, merge->schedule[job + 1].value};
    for (size_t count; (count = fill_block(merge, limit));)
        RETURN_IF_ERROR(merge->pass->consume(merge->pass->argument, merge->block, count));
    while (merge->finished.count)
        give_back(merge, merge->finished.items[--merge->finished.count]);
    return nullptr;
}

// The chunks of all rings begin at about the same times, so nothing is released for as many chunks
// as there are rings, and then all at once. Meanwhile the other workers need as many to decode.
static size_t choose_window(const struct trace *trace, const struct workers *workers) {
    if (workers->count == 1)
        return 1;
    CLEANUP(map_deinit) struct map rings = {};
    uint64_t largest = 1;
    vector_for_each (chunk, &trace->chunks) {
        map_set(&rings, chunk->ring, true);
        largest = max_u64(largest, chunk->size);
    }
    return 2 * (size_t)workers->count + 1 + min_u64(rings.count, MOST_DECODED_AHEAD / largest);
}

struct error *run_ordered_pass(struct trace *trace, const struct workers *workers,
                               const struct ordered_pass *pass) {
    trace_find_times(trace, workers);
    size_t chunks = trace->chunks.count;
    struct merge merge = {.trace = trace, .pass = pass, .window = choose_window(trace, workers)};
    merge.schedule = allocate_zeroed(chunks, sizeof *merge.schedule);
    for (size_t i = 0; i < chunks; i++)
        merge.schedule[i] = (struct keyed){trace->chunks.items[i].first_time, i};
    sort_keyed(merge.schedule, chunks);
    merge.slots = allocate_zeroed(merge.window, sizeof *merge.slots);

    struct error *error = workers_run_pipeline(workers, pass->phase, chunks, merge.window,
                                               decode_chunk, merge_chunk, &merge);

    for (size_t i = 0; i < merge.window; i++)
        open_batch_destroy(merge.slots[i]);
    vector_for_each (head, &merge.heap)
        open_batch_destroy(head->batch);
    open_batches_deinit(&merge.finished);
    for (unsigned i = 0; i < workers->count; i++)
        open_batches_deinit(&merge.spare[i]);
    vector_deinit(&merge.heap);
    free(merge.slots);
    free(merge.schedule);
    return error;
}
