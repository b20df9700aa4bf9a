/*
 * Reads the numbers in a HotSpot JVM's hsperfdata file, and not its text, which may hold secrets.
 */
#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/format/foreign/import.h"
#include "common/format/foreign/process.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* Offsets in the header, and in an entry. */
enum {
    HEADER_LITTLE_ENDIAN = 4,
    HEADER_MAJOR = 5,
    HEADER_READY = 7,
    HEADER_FIRST_ENTRY = 24,
    HEADER_ENTRY_COUNT = 28,
    HEADER_SIZE = 32,
};
enum {
    ENTRY_LENGTH = 0,
    ENTRY_NAME = 4,
    ENTRY_ELEMENTS = 8,
    ENTRY_TYPE = 12,
    ENTRY_UNIT = 14,
    ENTRY_BEHAVIOUR = 15,
    ENTRY_VALUE = 16,
    ENTRY_SIZE = 20,
};
enum { UNIT_BYTES = 2, UNIT_TICKS = 3, UNIT_EVENTS = 4, UNIT_HERTZ = 6 };
enum { ONLY_RISES = 2 };

static const char *const unit_help[] = {
    [UNIT_BYTES] = "Bytes",
    [UNIT_TICKS] = "Ticks, of which sun.os.hrt.frequency make a second",
    [UNIT_EVENTS] = "Events",
    [UNIT_HERTZ] = "Hertz",
};

struct jvm_entry {
    const char *name;
    const char *text; /* NULL unless it is text; need not end in a NUL */
    size_t text_size;
    int64_t number;
    bool is_number;
    unsigned char unit, behaviour;
};

struct jvm_walk {
    const struct input *input;
    size_t offset;
    uint32_t left;
};

static bool recognise(const struct input *input)
{
    return input->size >= 4 && !memcmp(input->bytes, "\xca\xfe\xc0\xc0", 4);
}

static uint64_t integer_at(const struct input *input, size_t offset, size_t size)
{
    const unsigned char *bytes = (const unsigned char *)input->bytes;
    uint64_t value = 0;

    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes[offset + (bytes[HEADER_LITTLE_ENDIAN] ? size - 1 - i : i)];
    return value;
}

static struct jvm_walk start_walk(const struct input *input)
{
    return (struct jvm_walk){input, integer_at(input, HEADER_FIRST_ENTRY, 4),
                             integer_at(input, HEADER_ENTRY_COUNT, 4)};
}

/* False at the end. It is also false at a damaged entry, and walk->left is then above zero. */
static bool next_entry(struct jvm_walk *walk, struct jvm_entry *entry)
{
    const struct input *input = walk->input;
    size_t at = walk->offset;

    if (!walk->left || at > input->size - ENTRY_SIZE)
        return false;
    const char *bytes = input->bytes + at;
    size_t length = integer_at(input, at + ENTRY_LENGTH, 4);
    size_t name = integer_at(input, at + ENTRY_NAME, 4);
    size_t value = integer_at(input, at + ENTRY_VALUE, 4);
    bool is_number = bytes[ENTRY_TYPE] == 'J' && !integer_at(input, at + ENTRY_ELEMENTS, 4);

    if (length < ENTRY_SIZE || length > input->size - at || name >= length ||
        !memchr(bytes + name, '\0', length - name) || value > length - (is_number ? 8 : 0))
        return false;
    *entry = (struct jvm_entry){
        .name = bytes + name,
        .text = bytes[ENTRY_TYPE] == 'B' ? bytes + value : NULL,
        .text_size = length - value,
        .number = is_number ? (int64_t)integer_at(input, at + value, 8) : 0,
        .is_number = is_number,
        .unit = bytes[ENTRY_UNIT],
        .behaviour = bytes[ENTRY_BEHAVIOUR],
    };
    walk->offset += length;
    walk->left--;
    return true;
}

static int check_header(const struct input *input, struct ctr_error *error)
{
    if (input->size < HEADER_SIZE)
        return ctr_fail(error, EBADMSG, "the JVM's header is cut short");
    if (input->bytes[HEADER_MAJOR] != 2)
        return ctr_fail(error, ENOTSUP, "hsperfdata of version %u: only version 2 is known",
                        (unsigned char)input->bytes[HEADER_MAJOR]);
    if (!input->bytes[HEADER_READY])
        return ctr_fail(error, EAGAIN, "the JVM has not finished starting");
    return 0;
}

static size_t text_length(const struct jvm_entry *entry)
{
    return entry->text ? strnlen(entry->text, entry->text_size) : 0;
}

/*
 * The main class or the jar's name: the command's first word, less any directory or module. A jar's
 * path may hold spaces, but it is the class path too, which shows where it ends.
 */
static void name_program(const struct jvm_entry *command, const struct jvm_entry *class_path,
                         char program[PROGRAM_SIZE])
{
    size_t length = text_length(command), jar = text_length(class_path);
    const char *start = command->text, *end = start;

    if (!length)
        return;
    if (jar > length || (jar && memcmp(command->text, class_path->text, jar) != 0))
        jar = 0;
    for (; end < command->text + length && (*end != ' ' || end < command->text + jar); end++)
        if (*end == '/')
            start = end + 1;
    if (end > start && end - start <= CTR_MAX_NAME)
        snprintf(program, PROGRAM_SIZE, "%.*s", (int)(end - start), start);
}

static void begin(struct import *import)
{
    struct ctr_origin origin = process_origin(import->input, "jvm");
    char program[PROGRAM_SIZE] = "java";
    struct jvm_entry entry, command = {0}, class_path = {0};

    for (struct jvm_walk walk = start_walk(import->input); next_entry(&walk, &entry);) {
        if (!strcmp(entry.name, "sun.rt.javaCommand"))
            command = entry;
        if (!strcmp(entry.name, "java.property.java.class.path"))
            class_path = entry;
        if (!strcmp(entry.name, "sun.rt.createVmBeginTime") && entry.number > 0 &&
            entry.number < INT64_MAX / MILLISECOND)
            origin.started = entry.number * MILLISECOND;
    }
    name_program(&command, &class_path, program);
    origin.program = program;
    import_begin(import, origin);
}

static int add_number(struct import *import, const struct jvm_entry *entry)
{
    const char *dot = strrchr(entry->name, '.');
    char category[CTR_MAX_NAME + 1] = "";

    if (strlen(entry->name) > CTR_MAX_NAME) {
        import->origin->unpublished[CTR_REFUSED_LIMIT]++;
        return 0;
    }
    if (dot)
        memcpy(category, entry->name, dot - entry->name);
    struct ctr_series series = {
        .category = category,
        .title = dot ? dot + 1 : entry->name,
        .help = entry->unit < LENGTH(unit_help) ? unit_help[entry->unit] : NULL,
        .kind = entry->behaviour == ONLY_RISES ? CTR_KIND_COUNTER : CTR_KIND_GAUGE,
        .reading.value = entry->number,
    };

    return import_series(import, series);
}

static int read_numbers(struct import *import)
{
    struct jvm_walk walk = start_walk(import->input);
    struct jvm_entry entry;
    int result = 0;

    while (!result && next_entry(&walk, &entry))
        if (entry.is_number)
            result = add_number(import, &entry);
    /* A running JVM counts an entry before it fills it in. */
    uint32_t may_be_unfinished = import->origin->state == CTR_STATE_LIVE ? 1 : 0;

    if (!result && walk.left > may_be_unfinished)
        return ctr_fail(import->error, EBADMSG, "byte %zu: the entry is damaged or cut short",
                        walk.offset);
    return result;
}

static int read_jvm(const struct input *input, struct ctr_snapshot *snapshot,
                    struct ctr_error *error)
{
    struct import import = {input, snapshot, error};
    int result = check_header(input, error);

    if (result)
        return result;
    begin(&import);
    return import_end(&import, read_numbers(&import));
}

const struct input_format jvm_format = {recognise, read_jvm};
