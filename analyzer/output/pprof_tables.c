#include "analyzer/output/pprof_tables.h"

#include "analyzer/output/pprof_fields.h"
#include "analyzer/output/protobuf.h"
#include "src/escape.h"

// Processes load one file at different addresses, so each file is given a range of its own, from
// its offset 0. pprof merges the mappings of two profiles only if their sizes are equal.
#define MAPPING_SIZE (UINT64_C(1) << 40)

struct mapping {
    uint32_t file;
    uint32_t build_id;
    bool is_program;
    bool has_lines;
};

struct pprof_tables {
    const struct code_stacks *stacks;
    const struct catalog *catalog;
    struct interner *strings;
    struct interner *runs;       // The ranks of a location's frames. Its id is one more.
    struct map function_ids;     // By name and source file.
    struct map mapping_ids;      // By path and build id.
    uint32_t *location_of_frame; // For a frame that is one by itself, once it has been met.
    bool *is_inlined;            // By frame.
    VECTOR(struct mapping) mappings;
    struct buffer functions; // Encoded already, as are the locations.
    struct buffer locations;
    u32_vector run;
    struct buffer text;
    struct buffer message;
    struct buffer line;
};

struct pprof_tables *pprof_tables_create(const struct code_stacks *stacks) {
    const struct catalog *catalog = stacks->hist->catalog;
    size_t frames = interner_count(catalog->frames);
    struct pprof_tables *tables = allocate_zeroed(1, sizeof *tables);
    *tables = (struct pprof_tables){.stacks = stacks,
                                    .catalog = catalog,
                                    .strings = interner_create(0),
                                    .runs = interner_create(0),
                                    .location_of_frame = allocate_zeroed(frames, sizeof(uint32_t)),
                                    .is_inlined = allocate_zeroed(frames, sizeof(bool))};
    for (frame_id id = 0; id < frames; id++)
        tables->is_inlined[id] = catalog_frame(catalog, id)->flags & FRAME_INLINED;
    pprof_string(tables, ""); // The format wants it first.
    return tables;
}

void pprof_tables_destroy(struct pprof_tables *tables) {
    if (!tables)
        return;
    interner_destroy(tables->strings);
    interner_destroy(tables->runs);
    map_deinit(&tables->function_ids);
    map_deinit(&tables->mapping_ids);
    free(tables->location_of_frame);
    free(tables->is_inlined);
    vector_deinit(&tables->mappings);
    buffer_deinit(&tables->functions);
    buffer_deinit(&tables->locations);
    vector_deinit(&tables->run);
    buffer_deinit(&tables->text);
    buffer_deinit(&tables->message);
    buffer_deinit(&tables->line);
    free(tables);
}

// A protocol buffer's strings must be UTF-8, and pprof prints them to a terminal as they are.
uint32_t pprof_string(struct pprof_tables *tables, const char *text) {
    tables->text.size = 0;
    escape_for_terminal(&tables->text, text);
    return intern_string(tables->strings, buffer_string(&tables->text));
}

static uint32_t string_of_name(struct pprof_tables *tables, name_id name) {
    return pprof_string(tables, catalog_name(tables->catalog, name));
}

// It has no system name: given one, pprof would shorten our name in its own way.
static uint64_t function_id(struct pprof_tables *tables, const struct frame *frame) {
    uint64_t key = pair_key(frame->symbol, frame->source_path);
    uint64_t id = map_get(&tables->function_ids, key);
    if (id)
        return id;
    id = tables->function_ids.count + 1;
    map_set(&tables->function_ids, key, id);
    protobuf_number(&tables->line, FUNCTION_ID, id);
    protobuf_number(&tables->line, FUNCTION_NAME, string_of_name(tables, frame->symbol));
    protobuf_number(&tables->line, FUNCTION_FILE, string_of_name(tables, frame->source_path));
    protobuf_move(&tables->functions, PROFILE_FUNCTION, &tables->line);
    return id;
}

static uint64_t mapping_id(struct pprof_tables *tables, frame_id frame) {
    const struct code_place *place = &tables->stacks->places[frame];
    uint64_t key = pair_key(place->path, place->build_id);
    uint64_t id = map_get(&tables->mapping_ids, key);
    if (id || !key)
        return id;
    const char *path = catalog_name(tables->catalog, place->path);
    bool in_kernel = catalog_frame(tables->catalog, frame)->flags & FRAME_IN_KERNEL;
    struct mapping mapping = {.is_program = !in_kernel && *path == '/' && !strstr(path, ".so")};
    mapping.file = pprof_string(tables, path);
    mapping.build_id = string_of_name(tables, place->build_id);
    vector_push(&tables->mappings, mapping);
    map_set(&tables->mapping_ids, key, tables->mappings.count);
    return tables->mappings.count;
}

// Its frames are those of the chain from `first` up to `end`.
static void add_location(struct pprof_tables *tables, uint32_t id, const struct chain *chain,
                         size_t first, size_t end) {
    const struct code_place *place = &tables->stacks->places[chain_frame(chain, first)];
    uint64_t mapping = mapping_id(tables, chain_frame(chain, first));
    protobuf_number(&tables->message, LOCATION_ID, id);
    protobuf_number(&tables->message, LOCATION_MAPPING, mapping);
    if (place->offset && place->offset < MAPPING_SIZE)
        protobuf_number(&tables->message, LOCATION_ADDRESS, mapping * MAPPING_SIZE + place->offset);
    while (end-- > first) {
        const struct frame *frame = catalog_frame(tables->catalog, chain_frame(chain, end));
        protobuf_number(&tables->line, LINE_FUNCTION, function_id(tables, frame));
        protobuf_number(&tables->line, LINE_NUMBER, frame->line);
        protobuf_move(&tables->message, LOCATION_LINE, &tables->line);
        if (mapping && frame->line)
            tables->mappings.items[mapping - 1].has_lines = true;
    }
    protobuf_move(&tables->locations, PROFILE_LOCATION, &tables->message);
}

static uint32_t location_id(struct pprof_tables *tables, const struct chain *chain, size_t first,
                            size_t end) {
    tables->run.count = 0;
    for (size_t i = first; i < end; i++)
        vector_push(&tables->run, tables->stacks->ranks.of[true][chain_frame(chain, i)]);
    bool is_new;
    uint32_t id =
        1 + intern(tables->runs, tables->run.items, (end - first) * sizeof(uint32_t), &is_new);
    if (is_new)
        add_location(tables, id, chain, first, end);
    if (!tables->is_inlined[chain_frame(chain, end - 1)])
        tables->location_of_frame[chain_frame(chain, end - 1)] = id;
    return id;
}

void pprof_append_locations(struct pprof_tables *tables, const struct chain *chain,
                            struct buffer *out) {
    uint8_t *next = buffer_room(out, chain->length * (size_t)LONGEST_VARINT);
    for (size_t end = chain->length, first; end; end = first) {
        first = end - 1;
        uint32_t id = tables->location_of_frame[chain_frame(chain, first)];
        if (!id) {
            while (first && tables->is_inlined[chain_frame(chain, first)])
                first--;
            id = location_id(tables, chain, first, end);
        }
        next = write_varint(next, id);
    }
    out->size = (size_t)(next - out->bytes);
}

static void write_mappings(struct pprof_tables *tables, bool programs, struct buffer *out) {
    struct buffer *message = &tables->message;
    vector_for_each (mapping, &tables->mappings) {
        if (mapping->is_program != programs)
            continue;
        uint64_t id = (uint64_t)(mapping - tables->mappings.items) + 1;
        protobuf_number(message, MAPPING_ID, id);
        protobuf_number(message, MAPPING_START, id * MAPPING_SIZE);
        protobuf_number(message, MAPPING_LIMIT, (id + 1) * MAPPING_SIZE);
        protobuf_number(message, MAPPING_FILE, mapping->file);
        protobuf_number(message, MAPPING_BUILD_ID, mapping->build_id);
        protobuf_number(message, MAPPING_HAS_FUNCTIONS, true);
        protobuf_number(message, MAPPING_HAS_FILES, mapping->has_lines);
        protobuf_number(message, MAPPING_HAS_LINES, mapping->has_lines);
        protobuf_number(message, MAPPING_HAS_INLINE_FRAMES, mapping->has_lines);
        protobuf_move(out, PROFILE_MAPPING, message);
    }
}

void pprof_tables_write(struct pprof_tables *tables, struct gzip *gzip) {
    // pprof takes the first mapping for the main program.
    write_mappings(tables, true, &gzip->plain);
    write_mappings(tables, false, &gzip->plain);
    buffer_append(&gzip->plain, tables->locations.bytes, tables->locations.size);
    buffer_append(&gzip->plain, tables->functions.bytes, tables->functions.size);
    for (uint32_t id = 0; id < interner_count(tables->strings); id++) {
        buffer_append_string(&tables->message, interned_string(tables->strings, id));
        protobuf_move(&gzip->plain, PROFILE_STRING, &tables->message);
        gzip_spill(gzip);
    }
}
