#include "formats/running_kallsyms.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "formats/running_kernel.h"
#include "src/file.h"

#define READ_STEP (256 * KIB)

static void *read_text(void *argument) {
    struct running_kallsyms *kallsyms = argument;
    struct buffer *text = &kallsyms->text;
    AUTO_CLOSE int fd = open(KALLSYMS_PATH, O_RDONLY | O_CLOEXEC);
    while (!kallsyms->abandoned) {
        ssize_t got = TEMP_FAILURE_RETRY(read(fd, buffer_room(text, READ_STEP), READ_STEP));
        if (!got)
            return nullptr;
        if (got < 0)
            break;
        text->size += (size_t)got;
    }
    buffer_deinit(text);
    return nullptr;
}

void running_kallsyms_deinit(struct running_kallsyms *kallsyms) {
    running_kallsyms_abandon(kallsyms);
    if (kallsyms->reads_ahead)
        pthread_join(kallsyms->reader, nullptr);
    buffer_deinit(&kallsyms->text);
}

void running_kallsyms_read_ahead(struct running_kallsyms *kallsyms) {
    if (!kallsyms->reads_ahead)
        kallsyms->reads_ahead =
            pthread_create(&kallsyms->reader, nullptr, read_text, kallsyms) == 0;
}

struct buffer running_kallsyms_take(struct running_kallsyms *kallsyms) {
    if (kallsyms->reads_ahead)
        pthread_join(kallsyms->reader, nullptr);
    else
        read_text(kallsyms);
    struct buffer text = kallsyms->text;
    kallsyms->text = (struct buffer){};
    kallsyms->reads_ahead = false;
    return text;
}
