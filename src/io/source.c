#include "io/source.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <zlib.h>

static bool cannot_read(hy_run *run, const hy_source *source) {
    return HY_FAIL(run, HY_IO_FAILED, "cannot read %s: %s", source->name, strerror(errno));
}

static void hold(hy_pool *pool, hy_source *source, const char *bytes, size_t size) {
    hy_release(pool, source->block);
    source->block = source->bytes = bytes;
    source->size = size;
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
    hold(pool, source, bytes.items, bytes.count);
    return true;
}

bool hy_source_convert(hy_run *run, hy_pool *pool, const char *encoding, hy_source *source) {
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
    hold(pool, source, converted, (size_t)(out - converted));
    return true;
}

bool hy_source_open(hy_run *run, hy_pool *pool, const char *path, hy_source *source) {
    bool standard = strcmp(path, "-") == 0;
    source->name = standard ? HY_STANDARD_INPUT : path;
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
    return true;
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

bool hy_source_starts_with(hy_run *run, const hy_source *source, const char *start) {
    char first[8];
    size_t length = strnlen(start, sizeof first);
    return source->size >= length && hy_source_read(run, source, 0, length, first) &&
           memcmp(first, start, length) == 0;
}

void hy_source_drop_start(hy_source *source, size_t length) {
    source->origin += length;
    source->bytes = source->bytes ? source->bytes + length : NULL;
    source->size -= length;
}

bool hy_check_unpacked(hy_run *run, const hy_source *packed, double bytes) {
    enum { FREE_MIB = 256, GREATEST_RATIO = 200 };
    HY_REQUIRE(bytes <= (FREE_MIB << 20) + GREATEST_RATIO * (double)packed->size, run, HY_BAD_DATA,
               "%s unpacks to more than the limit, which is %d MiB and %d times its own size; "
               "give it as plain CSV",
               packed->name, FREE_MIB, GREATEST_RATIO);
    return hy_afford(run, bytes, "unpacking the file", NULL);
}

static bool inflate_all(hy_run *run, hy_pool *pool, z_stream *stream, hy_source *source) {
    enum { PIECE = 1 << 20 };
    HY_SCRATCH(scratch);
    HY_VECTOR(char) bytes = {0};
    char *packed = HY_NEW(run, &scratch, char, PIECE);
    size_t taken = 0;
    for (int status = Z_OK; status != Z_STREAM_END || stream->avail_in || taken < source->size;) {
        HY_TRY(hy_keep_going(run) && hy_check_unpacked(run, source, (double)bytes.count) &&
               HY_RESERVE(run, pool, bytes, PIECE));
        if (status == Z_STREAM_END) /* files that were joined with cat */
            inflateReset(stream);
        if (!stream->avail_in) {
            stream->next_in = (Bytef *)packed;
            stream->avail_in = (uInt)HY_MIN(source->size - taken, PIECE);
            HY_TRY(hy_source_read(run, source, taken, stream->avail_in, packed));
            taken += stream->avail_in;
        }
        stream->next_out = (Bytef *)bytes.items + bytes.count;
        stream->avail_out = PIECE;
        status = inflate(stream, Z_NO_FLUSH);
        bytes.count += PIECE - stream->avail_out;
        HY_REQUIRE(status != Z_MEM_ERROR, run, HY_NO_MEMORY, "out of memory");
        HY_REQUIRE(status == Z_OK || status == Z_STREAM_END, run, HY_BAD_DATA,
                   "%s is a gzip file that is %s", source->name,
                   status == Z_BUF_ERROR ? "cut off" : "damaged");
    }
    hold(pool, source, bytes.items, bytes.count);
    return true;
}

bool hy_source_gunzip(hy_run *run, hy_pool *pool, hy_source *source) {
    enum { GZIP_WINDOW = 16 + MAX_WBITS };
    z_stream stream = {0};
    HY_REQUIRE(inflateInit2(&stream, GZIP_WINDOW) == Z_OK, run, HY_NO_MEMORY, "out of memory");
    bool whole = inflate_all(run, pool, &stream, source);
    inflateEnd(&stream);
    return whole;
}

bool hy_source_load(hy_run *run, hy_pool *pool, hy_source *source) {
    if (source->bytes)
        return true;
    char *bytes = HY_NEW(run, pool, char, source->size);
    HY_TRY(bytes && hy_source_read(run, source, 0, source->size, bytes));
    hold(pool, source, bytes, source->size);
    return true;
}

void hy_source_close(hy_source *source) {
    if (source->descriptor >= 0)
        close(source->descriptor);
    source->descriptor = -1;
}
