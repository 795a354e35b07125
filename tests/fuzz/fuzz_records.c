// The size of an event table, the table, then records. Their copy has no spare room around it.
#include "formats/byte_order.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    struct cursor input = cursor_over_little_endian((struct span){bytes, size});
    CLEANUP(event_table_deinit) struct event_table events = {};
    bool swapped;
    struct error *error =
        event_table_decode(cursor_take(&input, cursor_u16(&input)), &events, &swapped);
    if (!error && input.left) {
        AUTO_FREE uint8_t *records =
            memcpy(reallocate(nullptr, input.left, 1), input.next, input.left);
        if (swapped)
            swap_records(&events, records, input.left);
        count_records(&events, (struct span){records, input.left}, &(struct trace_contents){});
    }
    error_destroy(error);
    return 0;
}
