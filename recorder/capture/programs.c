#include "recorder/capture/programs.h"

#include <elf.h>
#include <sys/queue.h>

#include "recorder/capture/mapped_file.h"
#include "recorder/capture/patience.h"
#include "src/file.h"
#include "src/intern.h"

#define MOST_JOBS 100000
#define MOST_TRIES 16

// What is known of a file, by the identity that its mappings give.
struct wanted {
    bool in_hand; // It is queued, stored, or needs no copy.
    uint8_t tries;
    uint64_t change_time; // When it was first seen.
};

struct stored {
    uint64_t blob; // 0 if it is not stored.
    struct build_id id;
};

struct job {
    STAILQ_ENTRY(job) link;
    struct sideband record;
    struct wanted *wanted;
    uint64_t generation; // As the trace has it.
    bool is_held;
    struct mapped_file file;
    char path[];
};

struct programs {
    struct journal *journal;
    struct budget *budget;
    size_t most_held;
    pthread_t thread;
    bool started;
    atomic_uint steps;
    // The thread's own:
    struct reducer reducer;
    struct interner *stored; // By build id, and by inode and time of change.

    pthread_mutex_t lock; // For all that follows.
    pthread_cond_t changed;
    struct interner *wanted;
    STAILQ_HEAD(, job) jobs;
    size_t job_count;
    bool finishing;
};

// With the path after it, the key of a wanted file.
struct identity {
    uint64_t device, inode, generation;
};

struct programs *programs_create(struct journal *journal, struct budget *budget,
                                 bool keeps_unwind_tables) {
    struct programs *programs = allocate_zeroed(1, sizeof *programs);
    *programs = (struct programs){.journal = journal,
                                  .budget = budget,
                                  .most_held = most_held_files(),
                                  .stored = interner_create(sizeof(struct stored)),
                                  .wanted = interner_create(sizeof(struct wanted))};
    STAILQ_INIT(&programs->jobs);
    reducer_init(&programs->reducer, keeps_unwind_tables);
    return programs;
}

void programs_destroy(struct programs *programs) {
    if (!programs)
        return;
    reducer_deinit(&programs->reducer);
    interner_destroy(programs->stored);
    interner_destroy(programs->wanted);
    free(programs);
}

static struct stored *stored_under(struct programs *programs, const void *key, size_t size) {
    return interned_payload(programs->stored, intern(programs->stored, key, size, nullptr));
}

static uint64_t put_blob(struct programs *programs, const struct buffer *reduced) {
    uint32_t blob = sink_new_blob(programs->journal->sink);
    sink_put_blob(programs->journal->sink, blob, buffer_span(reduced));
    programs->budget->spent += reduced->size;
    return blob;
}

// A stripped file's symbol table may be installed apart, and the analyst's machine may lack it.
static void store_debug_file(struct programs *programs, const struct job *job,
                             const struct build_id *wanted) {
    char id[BUILD_ID_TEXT_SIZE];
    build_id_to_text(wanted, id);
    AUTO_FREE char *by_id = string_format("/usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2);
    AUTO_FREE char *beside = string_format("%s.debug", job->path);
    const char *const paths[] = {by_id, beside};
    CLEANUP(buffer_deinit) struct buffer reduced = {};
    for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
        AUTO_CLOSE int fd = mapped_file_open_companion(&job->file, job->record.tid, paths[i]);
        struct build_id found = {};
        if (fd >= 0)
            reducer_run(&programs->reducer, fd, budget_allowance(programs->budget), &reduced,
                        &found);
        if (!reduced.size || found.size != wanted->size ||
            memcmp(found.bytes, wanted->bytes, found.size) != 0)
            continue;
        journal_fact(programs->journal,
                     &(struct fact){FACT_FILE, .file = {FILE_ELF, put_blob(programs, &reduced),
                                                        .path = paths[i], id}});
        return;
    }
}

static void store(struct programs *programs, const struct job *job, int fd, struct stored *stored) {
    CLEANUP(buffer_deinit) struct buffer reduced = {};
    reducer_run(&programs->reducer, fd, budget_allowance(programs->budget), &reduced, &stored->id);
    if (!reduced.size)
        return;
    struct stored *twin =
        stored->id.size ? stored_under(programs, stored->id.bytes, stored->id.size) : stored;
    if (!twin->blob) {
        twin->blob = put_blob(programs, &reduced);
        if (stored->id.size)
            store_debug_file(programs, job, &stored->id);
    }
    stored->blob = twin->blob;
}

static bool is_elf(int fd) {
    char magic[SELFMAG];
    return read_fully_at(fd, magic, SELFMAG, 0) && memcmp(magic, ELFMAG, SELFMAG) == 0;
}

// False if the mapping is still without its names.
static bool copy(struct programs *programs, const struct job *job) {
    const struct mapping_record *mapping = &job->record.mapping;
    struct stat status;
    AUTO_CLOSE int fd = mapped_file_open(&job->file, mapping, &status);
    if (fd < 0)
        return false;
    if (!is_elf(fd))
        return true;
    uint64_t version[] = {status.st_dev, status.st_ino, (uint64_t)status.st_ctim.tv_sec,
                          (uint64_t)status.st_ctim.tv_nsec};
    bool is_new;
    struct stored *stored = interned_payload(
        programs->stored, intern(programs->stored, version, sizeof version, &is_new));
    if (is_new)
        store(programs, job, fd, stored);
    char id[BUILD_ID_TEXT_SIZE];
    build_id_to_text(&stored->id, id);
    if (stored->blob || *id)
        journal_fact(
            programs->journal,
            &(struct fact){FACT_FILE, .file = {FILE_ELF, stored->blob, 0, mapping->device_major,
                                               mapping->device_minor, mapping->inode,
                                               job->generation, job->path, id}});
    return stored->blob;
}

static void *work(void *argument) {
    struct programs *programs = argument;
    pthread_mutex_lock(&programs->lock);
    while (!programs->finishing || programs->job_count) {
        struct job *job = STAILQ_FIRST(&programs->jobs);
        if (!job) {
            pthread_cond_wait(&programs->changed, &programs->lock);
            continue;
        }
        pthread_mutex_unlock(&programs->lock);
        if (!job->is_held)
            mapped_file_init(&job->file, &job->record, &(struct map){});
        bool copied = sink_has_failed(programs->journal->sink) || copy(programs, job);
        mapped_file_deinit(&job->file);
        programs->steps++;
        pthread_mutex_lock(&programs->lock);
        job->wanted->in_hand = copied;
        STAILQ_REMOVE_HEAD(&programs->jobs, link);
        programs->job_count--;
        free(job);
    }
    pthread_mutex_unlock(&programs->lock);
    return nullptr;
}

struct error *programs_start(struct programs *programs) {
    RETURN_IF_ERROR(thread_start("cgrec-programs", work, programs, &programs->thread));
    programs->started = true;
    return nullptr;
}

static struct wanted *find_wanted(struct programs *programs, const struct mapping_record *mapping) {
    struct identity identity = {pair_key(mapping->device_major, mapping->device_minor),
                                mapping->inode, mapping->inode_generation};
    CLEANUP(buffer_deinit) struct buffer key = {};
    buffer_append(&key, &identity, sizeof identity);
    buffer_append_string(&key, mapping->path);
    return interned_payload(programs->wanted,
                            intern(programs->wanted, key.bytes, key.size, nullptr));
}

// A file that was overwritten in place, as cp does it, has its old identity and other contents.
// Its mapping is told again, with its time of change for a generation.
static struct wanted *find_version(struct programs *programs, struct sideband *record) {
    struct wanted *wanted = find_wanted(programs, &record->mapping);
    uint64_t changed = mapped_file_change_time(record);
    if (!wanted->change_time)
        wanted->change_time = changed;
    if (!changed || changed == wanted->change_time)
        return wanted;
    record->time++;
    record->mapping.inode_generation = changed;
    journal_sideband(programs->journal, record);
    return find_wanted(programs, &record->mapping);
}

void programs_add(struct programs *programs, const struct sideband *record,
                  const struct map *parents) {
    struct sideband told = *record;
    struct wanted *wanted = find_version(programs, &told);
    pthread_mutex_lock(&programs->lock);
    bool takes = !wanted->in_hand && wanted->tries < MOST_TRIES && programs->job_count < MOST_JOBS;
    bool holds = programs->job_count <= programs->most_held;
    wanted->in_hand |= takes;
    wanted->tries += takes;
    pthread_mutex_unlock(&programs->lock);
    if (!takes)
        return;

    size_t path_size = strlen(record->mapping.path) + 1;
    struct job *job = allocate_zeroed(1, sizeof *job + path_size);
    *job = (struct job){.record = *record,
                        .wanted = wanted,
                        .generation = told.mapping.inode_generation,
                        .is_held = holds};
    job->record.mapping.path = memcpy(job->path, record->mapping.path, path_size);
    if (holds)
        mapped_file_init(&job->file, record, parents);
    pthread_mutex_lock(&programs->lock);
    STAILQ_INSERT_TAIL(&programs->jobs, job, link);
    programs->job_count++;
    pthread_cond_signal(&programs->changed);
    pthread_mutex_unlock(&programs->lock);
}

void programs_note_misses(const struct programs *programs, struct notes *notes) {
    size_t misses = 0;
    const char *first = nullptr;
    for (uint32_t id = 0; id < interner_count(programs->wanted); id++)
        if (!((struct wanted *)interned_payload(programs->wanted, id))->in_hand && !misses++)
            first = interned_string(programs->wanted, id) + sizeof(struct identity);
    if (misses)
        notes_add(notes,
                  "the trace lacks the symbols of %zu file%s that vanished, could not be read or "
                  "exceeded the budget (%s%s); cganalyze will look for them itself",
                  misses, misses == 1 ? "" : "s", first, misses == 1 ? "" : ", ...");
}

static bool ends_within(void *argument, uint64_t ns) {
    return thread_join_within(((struct programs *)argument)->thread, ns);
}

bool programs_finish(struct programs *programs) {
    pthread_mutex_lock(&programs->lock);
    programs->finishing = true;
    pthread_cond_signal(&programs->changed);
    pthread_mutex_unlock(&programs->lock);
    return !programs->started ||
           wait_while_it_moves(ends_within, programs, &programs->steps, programs->journal->sink);
}
