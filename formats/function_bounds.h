// Where functions begin and end, which call-frame information tells even of a stripped file.
#pragma once

#include "formats/cursor.h"
#include "src/buffer.h"
#include "src/slices.h"
#include "src/sort.h"

// The type of the section in which a reduced ELF file lists its functions.
#define SHT_FUNCTION_BOUNDS 0x80636766u

// A function's virtual address is the key, and its size the value. Sorted.
typedef VECTOR(struct keyed) bounds_vector;

struct eh_frame {
    struct span entries; // .eh_frame
    uint64_t entries_vaddr;
    struct span index; // .eh_frame_hdr; may be empty.
    uint64_t index_vaddr;
    bool is_64_bit;
    bool swapped;
};

void eh_frame_list_functions(const struct eh_frame *frame, bounds_vector *functions);

// Where the index says that the entries are; 0 if there is no index that can be searched.
uint64_t eh_frame_indexed_vaddr(const struct eh_frame *frame);
// Prepares for searches through the index.
void eh_frame_slice_index(const struct eh_frame *frame, struct slices *slices);
// Finds the last function that begins at or before `vaddr`.
bool eh_frame_find_function(const struct eh_frame *frame, const struct slices *slices,
                            uint64_t vaddr, struct keyed *function);

// The contents of an SHT_FUNCTION_BOUNDS section.
void function_bounds_encode(const bounds_vector *functions, struct buffer *out);
void function_bounds_decode(struct span section, bounds_vector *functions);
