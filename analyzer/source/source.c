#include "analyzer/source/source.h"

#include <stdatomic.h>

#include "analyzer/source/debug_info.h"
#include "analyzer/symbols/binary_elf.h"

struct answer {
    const struct source_frame *frames;
    size_t count;
};

struct binary_source {
    pthread_mutex_t lock;
    atomic_bool is_locked; // All workers ask all the time, and to try the lock would be a write.
    bool was_opened;
    struct debug_info *info;
    struct map by_offset; // One more than an index into `answers`.
    VECTOR(struct answer) answers;
};

struct source_index {
    unsigned workers;
    uint32_t count;
    struct binary_source binaries[];
};

struct source_index *source_index_create(struct binaries *binaries, unsigned workers) {
    uint32_t count = binaries_count(binaries);
    struct source_index *index =
        allocate_zeroed(1, sizeof *index + count * sizeof *index->binaries);
    index->workers = workers;
    index->count = count;
    for (uint32_t i = 0; i < count; i++)
        pthread_mutex_init(&index->binaries[i].lock, nullptr);
    return index;
}

void source_index_destroy(struct source_index *index) {
    if (!index)
        return;
    for (uint32_t i = 0; i < index->count; i++) {
        debug_info_destroy(index->binaries[i].info);
        map_deinit(&index->binaries[i].by_offset);
        vector_deinit(&index->binaries[i].answers);
    }
    free(index);
}

static struct answer look_up(struct binary_source *source, struct binary *binary, uint64_t offset) {
    uint64_t known = map_get(&source->by_offset, offset), vaddr;
    if (known)
        return source->answers.items[known - 1];
    struct answer answer = {};
    if (!source->info || !binary_offset_to_vaddr(binary, offset, &vaddr))
        return answer;
    answer.count = debug_info_find(source->info, vaddr, &answer.frames);
    vector_push(&source->answers, answer);
    map_set(&source->by_offset, offset, source->answers.count);
    return answer;
}

size_t source_find(struct source_index *index, struct binary *binary, uint64_t offset,
                   const struct source_frame **frames) {
    struct binary_source *source = &index->binaries[binary_number(binary)];
    pthread_mutex_lock(&source->lock);
    atomic_store_explicit(&source->is_locked, true, memory_order_relaxed);
    if (!source->was_opened)
        source->info = debug_info_create(binary, index->workers);
    source->was_opened = true;
    struct answer answer = look_up(source, binary, offset);
    atomic_store_explicit(&source->is_locked, false, memory_order_relaxed);
    pthread_mutex_unlock(&source->lock);
    *frames = answer.frames;
    return answer.count;
}

bool source_is_in_use(const struct source_index *index, const struct binary *binary) {
    return index->binaries[binary_number(binary)].is_locked;
}
