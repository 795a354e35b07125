#include "analyzer/symbols/layout.h"

#define SMALLEST_PAGE (4 * KIB)
#define LARGEST_PAGE (64 * KIB)
// Every lookup goes through the list, and no linker makes nearly as many.
#define MAX_SEGMENTS 256

static bool is_code(const GElf_Phdr *segment) {
    return segment->p_type == PT_LOAD && segment->p_flags & PF_X;
}

bool has_original_layout(const struct elf_source *source) {
    vector_for_each (segment, &source->image.segments)
        if (is_code(segment) && segment->p_filesz == segment->p_memsz)
            return true;
    return elf_image_section(&source->image, ".text");
}

bool have_same_layout(const struct elf_image *a, const struct elf_image *b) {
    bool same = a->segments.count == b->segments.count;
    for (size_t i = 0; same && i < a->segments.count; i++)
        same = a->segments.items[i].p_vaddr == b->segments.items[i].p_vaddr &&
               a->segments.items[i].p_memsz == b->segments.items[i].p_memsz;
    return same;
}

// Whether mapping the segment takes exactly the extent's size. If so, gives the segment's offset.
static bool fills(const GElf_Phdr *segment, struct extent extent, uint64_t *offset) {
    for (uint64_t page = SMALLEST_PAGE; page <= LARGEST_PAGE; page *= 4) {
        uint64_t lead = segment->p_vaddr % page;
        uint64_t size = (lead + segment->p_memsz + page - 1) / page * page;
        // A loader first reserves room for the whole file by stretching its first segment.
        bool stretched = !segment->p_offset && !extent.offset && extent.size > size;
        if (extent.size == size || stretched) {
            *offset = extent.offset + lead;
            return true;
        }
    }
    return false;
}

// The lowest offset from `least` on at which the segment explains a mapping, or UINT64_MAX.
static uint64_t lowest_place(const GElf_Phdr *segment, const struct binary *binary,
                             uint64_t least) {
    uint64_t lowest = UINT64_MAX;
    uint64_t offset;
    vector_for_each (extent, &binary->extents)
        if (fills(segment, *extent, &offset) && offset >= least)
            lowest = min_u64(lowest, offset);
    // A process that was found running may have split its mapping.
    if (lowest == UINT64_MAX && fills(segment, binary->hull, &offset) && offset >= least)
        return offset;
    return lowest;
}

bool explains_mappings(const struct elf_image *image, const struct binary *binary) {
    vector_for_each (segment, &image->segments)
        if (is_code(segment) &&
            lowest_place(segment, binary, segment->p_offset) == segment->p_offset)
            return true;
    return false;
}

static void infer_segments(const struct elf_image *image, const struct binary *binary,
                           segment_vector *segments) {
    uint64_t least = 0;
    vector_for_each (header, &image->segments) {
        uint64_t offset = is_code(header) ? lowest_place(header, binary, least) : UINT64_MAX;
        if (offset == UINT64_MAX)
            continue;
        vector_push(segments, (struct segment){offset, header->p_vaddr, header->p_memsz});
        least = offset + header->p_memsz;
    }
}

static void copy_segments(const struct elf_image *image, bool code, segment_vector *segments) {
    vector_for_each (header, &image->segments)
        if (header->p_type == PT_LOAD && is_code(header) == code)
            vector_push(segments,
                        (struct segment){header->p_offset, header->p_vaddr, header->p_filesz});
}

void list_segments(const struct elf_source *source, const struct binary *binary,
                   segment_vector *segments) {
    const struct elf_image *image = &source->image;
    if (has_original_layout(source)) {
        copy_segments(image, true, segments);
        copy_segments(image, false, segments);
    } else {
        infer_segments(image, binary, segments);
    }
    segments->count = min_u64(segments->count, MAX_SEGMENTS);
}

const struct segment *segment_at_offset(const segment_vector *segments, uint64_t offset) {
    vector_for_each (segment, segments)
        if (offset - segment->offset < segment->size)
            return segment;
    return nullptr;
}

const struct segment *segment_at_vaddr(const segment_vector *segments, uint64_t vaddr) {
    vector_for_each (segment, segments)
        if (vaddr - segment->vaddr < segment->size)
            return segment;
    return nullptr;
}
