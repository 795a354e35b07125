#include "analyzer/replay/resolver.h"

#include <inttypes.h>

#include "analyzer/symbols/binary_elf.h"
#include "src/parse.h"

#define PLACE_CACHE_SIZE ((size_t)1 << 16)
#define CALLER_CACHE_BITS 12
#define RANGE_CACHE_SIZE 256
#define RANGE_CACHE_SHIFT 20

// The frames at one offset of a binary.
struct place {
    struct binary *binary;
    uint64_t offset;
    uint64_t jit_time;
    uint32_t count : 31;
    uint32_t in_fixed_kernel : 1; // Its offset alone tells that it is this place.
    uint32_t frames;              // The frame itself if it is alone, else an id in `inline_runs`.
};

// A mapping that a stack went through.
struct known_range {
    const struct layout *layout;
    struct code_range range;
    bool is_jit;
};

// A return address that a stack had lately, and its one frame.
struct known_caller {
    uint64_t address;
    const struct layout *layout;
    uint64_t jit_time;
    uint32_t context; // Its low half, which is never 0.
    frame_id frame;
};

struct resolver {
    const struct replay *replay;
    unsigned needs;
    bool is_hurried;
    bool gave_up;
    struct place *places;
    struct interner *inline_runs;
    struct map functions; // From function_key to the function's plain frame.
    u32_vector dso_names; // By the binary's number.
    u32_vector frames;
    u64_vector addresses;
    struct buffer text;
    struct known_range ranges[RANGE_CACHE_SIZE];
    struct known_caller callers[1 << CALLER_CACHE_BITS];
    struct resolver *namer; // Has the symbols that tell the idle task, whatever `needs` says.
};

struct resolver *resolver_create(const struct replay *replay, unsigned needs) {
    struct resolver *resolver = allocate_zeroed(1, sizeof *resolver);
    *resolver = (struct resolver){.replay = replay,
                                  .needs = needs,
                                  .places = allocate_table(PLACE_CACHE_SIZE, sizeof(struct place)),
                                  .inline_runs = interner_create(0)};
    return resolver;
}

void resolver_destroy(struct resolver *resolver) {
    if (!resolver)
        return;
    resolver_destroy(resolver->namer);
    free(resolver->places);
    interner_destroy(resolver->inline_runs);
    map_deinit(&resolver->functions);
    vector_deinit(&resolver->dso_names);
    vector_deinit(&resolver->frames);
    vector_deinit(&resolver->addresses);
    buffer_deinit(&resolver->text);
    free(resolver);
}

static name_id dso_name(struct resolver *resolver, const struct binary *binary) {
    vector_cover(&resolver->dso_names, binary_number(binary));
    name_id *name = &resolver->dso_names.items[binary_number(binary)];
    if (!*name)
        *name = catalog_add_name(resolver->replay->catalog, binary_name(binary));
    return *name;
}

// A name lies in its binary's own memory, so its address is key enough. 0 if there is no key.
static uint64_t function_key(const struct binary *binary, const struct function *function) {
    if (function->name)
        return (uintptr_t)function->name;
    return function->offset > UINT32_MAX
               ? 0
               : UINT64_C(1) << 63 | pair_key(binary_number(binary), (uint32_t)function->offset);
}

// The frame that all places in one function share, unless lines or addresses tell them apart.
static frame_id plain_frame(struct resolver *resolver, const struct place *place, bool in_kernel) {
    const struct catalog *catalog = resolver->replay->catalog;
    bool named = resolver->needs & (NEED_SYMBOLS | NEED_LINES);
    struct function function = {};
    if (named && !binary_find_function(place->binary, place->offset, place->jit_time, &function))
        function = (struct function){.offset = place->offset};
    uint64_t key = function_key(place->binary, &function);
    frame_id id = (frame_id)map_get(&resolver->functions, key);
    if (id)
        return id;
    struct frame frame = {.dso = dso_name(resolver, place->binary),
                          .flags = in_kernel ? FRAME_IN_KERNEL : 0};
    if (named) {
        resolver->text.size = 0;
        function_display_name(place->binary, &function, &resolver->text);
        frame.symbol = catalog_add_name(catalog, buffer_string(&resolver->text));
    }
    if (named && !function.name) {
        frame.flags |= FRAME_UNNAMED;
        frame.binary = place->binary;
    }
    if (resolver->needs & NEED_BINARIES) {
        frame.binary = place->binary;
        frame.offset = function.name ? 0 : function.offset;
    }
    id = catalog_add_frame(catalog, &frame);
    if (key)
        map_set(&resolver->functions, key, id);
    return id;
}

// Code without lines is known by its function, so that it still makes rows that tell something.
static void set_line(const struct catalog *catalog, const struct source_frame *source,
                     struct frame *frame) {
    frame->srcline = frame->symbol;
    frame->srcfile = NAME_UNKNOWN;
    if (!source || !source->file)
        return;
    frame->source_path = catalog_add_name(catalog, source->file);
    frame->srcfile = catalog_add_name(catalog, basename(source->file));
    frame->srcline =
        catalog_format_name(catalog, "%s:%" PRIu32, basename(source->file), source->line);
    frame->line = source->line;
}

// Unlike the place's own time, it is the same for all samples of one piece of JIT code.
static uint64_t time_of_function(const struct place *place) {
    struct function function;
    bool found = binary_is_jit(place->binary) &&
                 binary_find_function(place->binary, place->offset, place->jit_time, &function);
    return found ? function.since : 0;
}

static void look_up_place(struct resolver *resolver, struct place *place, bool in_kernel) {
    const struct catalog *catalog = resolver->replay->catalog;
    unsigned needs = resolver->needs;
    place->count = 1;
    place->frames = plain_frame(resolver, place, in_kernel);
    if (!(needs & (NEED_ADDRESSES | NEED_LINES | NEED_INLINES)))
        return;
    struct frame real = *catalog_frame(catalog, place->frames);
    if (needs & NEED_ADDRESSES) {
        real.binary = place->binary;
        real.offset = place->offset;
        real.jit_time = time_of_function(place);
    }
    const struct source_frame *sources = nullptr;
    size_t found =
        needs & (NEED_LINES | NEED_INLINES)
            ? source_find(resolver->replay->sources, place->binary, place->offset, &sources)
            : 0;
    place->count = needs & NEED_INLINES && found ? (uint16_t)min_u64(found, UINT16_MAX) : 1;

    AUTO_VECTOR u32_vector run = {};
    for (size_t i = 0; i < place->count; i++) {
        struct frame frame = real;
        if (found && i + 1 < place->count) {
            frame.symbol =
                sources[i].function ? catalog_add_name(catalog, sources[i].function) : NAME_UNKNOWN;
            frame.flags = (frame.flags & ~FRAME_UNNAMED) | FRAME_INLINED;
        }
        if (needs & NEED_LINES)
            set_line(catalog, found ? &sources[i] : nullptr, &frame);
        place->frames = catalog_add_frame(catalog, &frame);
        if (place->count > 1)
            vector_push(&run, place->frames);
    }
    if (run.count)
        place->frames =
            intern(resolver->inline_runs, run.items, run.count * sizeof(frame_id), nullptr);
}

static inline void push_frame(struct resolver *resolver, frame_id frame, uint64_t address) {
    vector_push(&resolver->frames, frame);
    if (resolver->needs & NEED_ADDRESSES)
        vector_push(&resolver->addresses, address);
}

static inline bool range_holds(const struct code_range *range, uint64_t address) {
    return address - range->start < range->end - range->start;
}

// NULL where nothing is mapped.
static inline const struct known_range *find_range(struct resolver *resolver,
                                                   const struct layout *layout, uint64_t address) {
    struct known_range *known =
        &resolver->ranges[hash_u64((uintptr_t)layout + (address >> RANGE_CACHE_SHIFT)) %
                          RANGE_CACHE_SIZE];
    if (known->layout == layout && range_holds(&known->range, address))
        return known;
    const struct code_range *range = layout_find(layout, address);
    if (!range)
        return nullptr;
    *known = (struct known_range){layout, *range, binary_is_jit(range->placement.binary)};
    return known;
}

static inline struct place *place_slot(struct resolver *resolver, const struct binary *binary,
                                       uint64_t offset) {
    return &resolver->places[hash_u64(offset + ((uintptr_t)binary << 16)) % PLACE_CACHE_SIZE];
}

static bool would_wait_for(const struct resolver *resolver, struct binary *binary, bool in_kernel) {
    const struct replay *replay = resolver->replay;
    return (in_kernel && binaries_kernel_is_loading(replay->binaries)) ||
           binary_is_loading(binary) || source_is_in_use(replay->sources, binary);
}

// NULL if it gives up.
static inline struct place *fill_place(struct resolver *resolver, struct place *place,
                                       struct binary *binary, uint64_t offset, uint64_t jit_time,
                                       bool in_kernel) {
    if (place->binary != binary || place->offset != offset || place->jit_time != jit_time) {
        if (resolver->is_hurried && would_wait_for(resolver, binary, in_kernel)) {
            resolver->gave_up = true;
            return nullptr;
        }
        *place = (struct place){binary, offset, jit_time};
        look_up_place(resolver, place, in_kernel);
    }
    return place;
}

static inline struct place *find_user_place(struct resolver *resolver,
                                            const struct raw_stack *stack, uint64_t address) {
    const struct known_range *known = find_range(resolver, stack->layout, address);
    if (!known)
        return nullptr;
    struct binary *binary = known->range.placement.binary;
    uint64_t offset = address - known->range.placement.bias;
    return fill_place(resolver, place_slot(resolver, binary, offset), binary, offset,
                      known->is_jit ? stack->jit_time : 0, false);
}

static inline struct place *find_kernel_place(struct resolver *resolver,
                                              const struct raw_stack *stack, uint64_t address) {
    struct place *place = place_slot(resolver, nullptr, address);
    if (place->in_fixed_kernel && place->offset == address)
        return place;
    struct binary *binary = binaries_find_kernel_code(resolver->replay->binaries, address);
    if (!binary)
        return nullptr;
    bool is_jit = binary_is_jit(binary);
    place = fill_place(resolver, place, binary, address, is_jit ? stack->jit_time : 0, true);
    if (place)
        place->in_fixed_kernel = !is_jit;
    return place;
}

static void push_inline_run(struct resolver *resolver, const struct place *place,
                            uint64_t address) {
    const frame_id *run =
        (const frame_id *)interned_key(resolver->inline_runs, place->frames).bytes;
    for (size_t i = 0; i < place->count; i++)
        push_frame(resolver, run[i], address);
}

// A return address points past its call, which may be past the end of the calling function.
static void add_address(struct resolver *resolver, const struct raw_stack *stack, uint64_t address,
                        uint64_t context, bool is_return_address) {
    uint64_t inside = address - is_return_address;
    bool in_kernel = context == PERF_CONTEXT_KERNEL;
    const struct place *place = in_kernel ? find_kernel_place(resolver, stack, inside)
                                : context == PERF_CONTEXT_USER
                                    ? find_user_place(resolver, stack, inside)
                                    : nullptr;
    if (!place)
        push_frame(resolver, in_kernel ? FRAME_UNKNOWN_KERNEL : FRAME_UNKNOWN, address);
    else if (place->count == 1)
        push_frame(resolver, place->frames, address);
    else
        push_inline_run(resolver, place, address);
}

// Most frames are the same few callers, again and again.
static inline void add_caller(struct resolver *resolver, const struct raw_stack *stack,
                              uint64_t address, uint64_t context) {
    struct known_caller *known = &resolver->callers[hash_u64(address) >> (64 - CALLER_CACHE_BITS)];
    if (known->address == address && known->layout == stack->layout &&
        known->jit_time == stack->jit_time && known->context == (uint32_t)context) {
        push_frame(resolver, known->frame, address);
        return;
    }
    size_t depth = resolver->frames.count;
    add_address(resolver, stack, address, context, true);
    if (resolver->frames.count == depth + 1 && !resolver->gave_up)
        *known = (struct known_caller){address, stack->layout, stack->jit_time, (uint32_t)context,
                                       resolver->frames.items[depth]};
}

void resolver_prefetch(struct resolver *resolver, const struct layout *layout, uint64_t address) {
    const struct known_range *known =
        address >> 63 ? nullptr : find_range(resolver, layout, address);
    struct placement placement = known ? known->range.placement : (struct placement){};
    __builtin_prefetch(place_slot(resolver, placement.binary, address - placement.bias));
}

static uint64_t context_of_cpumode(uint16_t cpumode) {
    if (cpumode == PERF_RECORD_MISC_KERNEL)
        return PERF_CONTEXT_KERNEL;
    return cpumode == PERF_RECORD_MISC_USER ? PERF_CONTEXT_USER : PERF_CONTEXT_GUEST;
}

static void add_callers(struct resolver *resolver, const struct raw_stack *stack) {
    uint64_t leaf_context = context_of_cpumode(stack->cpumode);
    uint64_t context = leaf_context;
    bool exact = true;
    size_t addresses = 0;
    for (size_t i = 0; i < stack->chain.count && context != CONTEXT_USER_DEFERRED; i++) {
        uint64_t word = stack->chain.items[i];
        if (word >= PERF_CONTEXT_MAX) {
            if (word == CONTEXT_TRUNCATED) {
                push_frame(resolver, FRAME_TRUNCATED, 0);
                continue;
            }
            context = word;
            exact = true;
            continue;
        }
        bool repeats_ip =
            !addresses++ && stack->ip && (context == leaf_context || word == stack->ip);
        if (!exact)
            add_caller(resolver, stack, word, context);
        else if (!repeats_ip)
            add_address(resolver, stack, word, context, false);
        exact = false;
        if (!(resolver->needs & NEED_CALLERS) && resolver->frames.count)
            return;
    }
    if (addresses && addresses == stack->depth_limit)
        push_frame(resolver, FRAME_TRUNCATED, 0);
}

struct frame_list resolve_stack(struct resolver *resolver, const struct raw_stack *stack) {
    resolver->frames.count = resolver->addresses.count = 0;
    if (stack->ip && resolver->needs & NEED_LEAF)
        add_address(resolver, stack, stack->ip, context_of_cpumode(stack->cpumode), false);
    if (resolver->needs & NEED_CALLERS || (!stack->ip && resolver->needs & NEED_LEAF))
        add_callers(resolver, stack);
    if (!resolver->frames.count)
        push_frame(resolver, FRAME_UNKNOWN, 0);
    return (struct frame_list){resolver->frames.items, resolver->frames.count};
}

struct frame_list resolve_address(struct resolver *resolver, const struct raw_stack *space,
                                  uint64_t address, bool in_kernel) {
    resolver->frames.count = resolver->addresses.count = 0;
    add_address(resolver, space, address, in_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER,
                false);
    return (struct frame_list){resolver->frames.items, resolver->frames.count};
}

void resolver_begin_attempt(struct resolver *resolver) {
    resolver->is_hurried = true;
}

bool resolver_end_attempt(struct resolver *resolver) {
    bool succeeded = !resolver->gave_up;
    resolver->is_hurried = resolver->gave_up = false;
    return succeeded;
}

const uint64_t *resolved_addresses(const struct resolver *resolver) {
    return resolver->addresses.items;
}

// Names alone tell the idle loop from a kernel thread. Without any, idle is by far the likelier.
static bool runs_idle_loop(struct resolver *resolver, const struct raw_stack *stack) {
    const struct catalog *catalog = resolver->replay->catalog;
    if (!resolver->namer)
        resolver->namer = resolver_create(resolver->replay, NEED_STACKS);
    struct frame_list list = resolve_stack(resolver->namer, stack);
    for (size_t i = 0; i < list.depth; i++) {
        const char *name = catalog_name(catalog, catalog_frame(catalog, list.frames[i])->symbol);
        if (has_prefix(name, "do_idle") || has_prefix(name, "cpu_startup_entry") ||
            (list.depth == 1 && (strstr(name, "idle") || strstr(name, "safe_halt"))))
            return true;
    }
    return catalog_frame(catalog, list.frames[0])->flags & FRAME_UNNAMED;
}

static bool is_idle_stack(struct resolver *resolver, const struct raw_stack *stack,
                          uint64_t cgroup) {
    if (stack->cpumode == PERF_RECORD_MISC_USER || cgroup > ROOT_CGROUP_ID)
        return false;
    for (size_t i = 0; i + 1 < stack->chain.count; i++)
        if (stack->chain.items[i] == PERF_CONTEXT_USER && stack->chain.items[i + 1])
            return false;
    return !resolver->replay->in_pid_namespace || runs_idle_loop(resolver, stack);
}

void identify_id_zero(struct resolver *resolver, const struct raw_stack *stack, uint64_t cgroup,
                      struct stack_context *context) {
    context->idle = is_idle_stack(resolver, stack, cgroup);
    context->kernel_thread = context->idle && resolver->needs & NEED_THREAD_KIND;
    if (context->idle && resolver->needs & NEED_CGROUP)
        context_set_cgroup(context, IDLE_CGROUP_NAMES);
    // A perf.data does not say where it was recorded, so there the name stays the one perf shows.
    if (!context->idle && resolver->replay->in_pid_namespace && resolver->needs & NEED_COMM)
        context->comm = NAME_OUTSIDE;
}
