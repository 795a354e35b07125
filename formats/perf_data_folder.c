// `perf record --threads` writes a directory: the header in `data`, and each thread's records,
// without a header, in `data.0`, `data.1` and so on.
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "formats/perf_data.h"

static int is_numbered(const struct dirent *entry) {
    const char *name = entry->d_name;
    return strncmp(name, "data.", 5) == 0 && name[5] && !name[5 + strspn(name + 5, "0123456789")];
}

static struct error *index_part(struct perf_data *file, const char *folder, const char *name) {
    AUTO_FREE char *path = string_format("%s/%s", folder, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (fd < 0)
        return error_from_errno("cannot open %s", name);
    vector_push(&file->trace->descriptors, fd);
    struct stat status;
    if (fstat(fd, &status) || !S_ISREG(status.st_mode))
        return error_create("%s is not a file", name);
    file->trace->file_size += (uint64_t)status.st_size;
    return perf_data_index(file, (struct file_part){fd, 0, (uint64_t)status.st_size}, false);
}

struct error *perf_data_index_folder(struct perf_data *file, const char *folder) {
    struct dirent **entries = nullptr;
    int count = scandir(folder, &entries, is_numbered, versionsort);
    if (count < 0)
        return error_from_errno("cannot list the files in %s", folder);
    if (count ? strtol(entries[count - 1]->d_name + 5, nullptr, 10) != count - 1
              : file->is_directory)
        notes_add(file->trace->damage, "%s: some of its files data.0, data.1, ... are missing",
                  file->trace->path);
    struct error *error = nullptr;
    for (int i = 0; i < count; i++) {
        if (!error)
            error = index_part(file, folder, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return error;
}
