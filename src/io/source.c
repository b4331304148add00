#include "io/source.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool cannot_read(hy_run *run, const hy_source *source) {
    return HY_FAIL(run, HY_IO_FAILED, "cannot read %s: %s", source->name, strerror(errno));
}

static bool drain(hy_run *run, hy_pool *pool, hy_source *source) {
    enum { PIECE = 1 << 16, PATIENCE_MS = 100 };
    HY_VECTOR(char) bytes = {0};
    for (ssize_t got = -1; got != 0;) {
        HY_TRY(hy_keep_going(run) && HY_RESERVE(run, pool, bytes, PIECE));
        if (poll(&(struct pollfd){source->descriptor, POLLIN, 0}, 1, PATIENCE_MS) <= 0)
            continue;
        got = read(source->descriptor, bytes.items + bytes.count, PIECE);
        if (got < 0 && errno != EINTR && errno != EAGAIN)
            return cannot_read(run, source);
        bytes.count += got > 0 ? (size_t)got : 0;
    }
    source->bytes = bytes.items;
    source->size = bytes.count;
    return true;
}

static bool convert(hy_run *run, hy_pool *pool, const char *encoding, hy_source *source) {
    HY_TRY(hy_source_load(run, pool, source));
    size_t unread = source->size, room = 4 * source->size;
    char *in = (char *)source->bytes, *converted = HY_NEW(run, pool, char, room), *out = converted;
    HY_TRY(converted);
    iconv_t converter = iconv_open("UTF-8", encoding);
    HY_REQUIRE((intptr_t)converter != -1, run, HY_BAD_USAGE,
               "unknown encoding '%.80s'; `iconv -l` lists the known ones", encoding);
    iconv(converter, &in, &unread, &out, &room);
    iconv_close(converter);
    size_t line = 1;
    for (const char *at = converted; unread && at < out; at++)
        line += *at == '\n';
    HY_REQUIRE(!unread, run, HY_BAD_DATA, "%s, line %zu: this is not %s text; check --encoding",
               source->name, line, encoding);
    hy_release(pool, source->bytes);
    source->bytes = converted;
    source->size = (size_t)(out - converted);
    return true;
}

bool hy_source_open(hy_run *run, hy_pool *pool, const char *path, const char *encoding,
                    hy_source *source) {
    bool standard = strcmp(path, "-") == 0;
    source->name = standard ? "standard input" : path;
    source->descriptor =
        standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (source->descriptor < 0 || fstat(source->descriptor, &status) != 0)
        return cannot_read(run, source);
    off_t origin = lseek(source->descriptor, 0, SEEK_CUR);
    if (S_ISREG(status.st_mode) && origin >= 0 && status.st_size > origin) {
        source->origin = (size_t)origin;
        source->size = (size_t)(status.st_size - origin);
    } else {
        HY_TRY(drain(run, pool, source));
    }
    return !encoding || convert(run, pool, encoding, source);
}

bool hy_source_read(hy_run *run, const hy_source *source, size_t offset, size_t length, char *out) {
    if (source->bytes) {
        memcpy(out, source->bytes + offset, length);
        return true;
    }
    for (size_t done = 0; done < length;) {
        ssize_t got = pread(source->descriptor, out + done, length - done,
                            (off_t)(source->origin + offset + done));
        HY_REQUIRE(got != 0, run, HY_IO_FAILED, "%s changed while it was being read", source->name);
        if (got < 0 && errno != EINTR)
            return cannot_read(run, source);
        done += got > 0 ? (size_t)got : 0;
    }
    return true;
}

bool hy_source_load(hy_run *run, hy_pool *pool, hy_source *source) {
    if (source->bytes)
        return true;
    char *bytes = HY_NEW(run, pool, char, source->size);
    HY_TRY(bytes && hy_source_read(run, source, 0, source->size, bytes));
    source->bytes = bytes;
    return true;
}

void hy_source_close(hy_source *source) {
    if (source->descriptor >= 0)
        close(source->descriptor);
    source->descriptor = -1;
}
