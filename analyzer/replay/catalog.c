#include "analyzer/replay/catalog.h"

static_assert(sizeof(struct frame) == 56, "frames are compared as bytes, so they have no padding");

void catalog_init(struct catalog *catalog) {
    static const char *const first_names[] = {
        [NAME_NONE] = "",           [NAME_UNKNOWN] = "[unknown]",
        [NAME_IDLE] = "[idle]",     [NAME_TRUNCATED] = "[truncated]",
        [NAME_SWAPPER] = "swapper", [NAME_OUTSIDE] = "[outside]",
        [NAME_NO_GROUP] = "[none]",
    };
    catalog->names = interner_create(0);
    catalog->frames = interner_create(0);
    for (size_t i = 0; i < ARRAY_SIZE(first_names); i++)
        catalog_add_name(catalog, first_names[i]);
    catalog_add_marker(catalog, first_names[NAME_UNKNOWN], FRAME_UNNAMED);
    catalog_add_marker(catalog, first_names[NAME_UNKNOWN], FRAME_UNNAMED | FRAME_IN_KERNEL);
    catalog_add_marker(catalog, first_names[NAME_TRUNCATED], 0);
    catalog_add_marker(catalog, "[predicted]", 0);
    catalog_add_marker(catalog, "[mispredicted]", 0);
}

void catalog_deinit(struct catalog *catalog) {
    interner_destroy(catalog->names);
    interner_destroy(catalog->frames);
}

name_id catalog_format_name(const struct catalog *catalog, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = string_vformat(format, arguments);
    va_end(arguments);
    return catalog_add_name(catalog, text);
}

frame_id catalog_add_marker(const struct catalog *catalog, const char *text, uint32_t flags) {
    name_id name = catalog_add_name(catalog, text);
    return catalog_add_frame(catalog, &(struct frame){name, name, flags, name, name});
}
