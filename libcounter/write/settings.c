/* Reads the CTR_ variables, unless the program is set-uid. */
#include "write/settings.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "format/lifetime.h"
#include "write/private.h"
#include "write/system.h"

#define DEFAULT_SIZE (256U << 20)
#define MIN_SIZE 4096
#define MIN_THREAD_STRIPES 64

/* Skips spaces and reads digits. Returns 0 if there are none; saturates well short of overflow. */
static uint64_t parse_digits(const char **text, unsigned base)
{
    uint64_t number = 0;

    while (**text == ' ')
        ++*text;
    for (; (unsigned)(**text - '0') < base; ++*text)
        if (number <= UINT32_MAX)
            number = number * base + (**text - '0');
    return number > UINT32_MAX ? UINT32_MAX : number;
}

static bool is_blank(const char *text)
{
    while (*text == ' ' || *text == '\r')
        text++;
    return !*text;
}

static uint32_t get_number(const char *variable, unsigned base)
{
    const char *text = secure_getenv(variable);
    uint32_t number = text ? parse_digits(&text, base) : 0;

    return number && is_blank(text) ? number : 0;
}

/* 1, and what people type for it: yes, true, on. */
static bool get_switch(const char *variable)
{
    const char *text = secure_getenv(variable);

    return text && (get_number(variable, 10) || (*text | 0x20) == 'y' || (*text | 0x20) == 't' ||
                    ((*text | 0x20) == 'o' && (text[1] | 0x20) == 'n'));
}

/* Takes "K", "M" or "G", in either case, and then "B" or "iB". */
static unsigned parse_unit(const char **text)
{
    static const char units[] = "kmg";
    const char *unit = strchr(units, **text | 0x20);

    if (!unit)
        return 0;
    ++*text;
    if ((**text | 0x20) == 'i')
        ++*text;
    if ((**text | 0x20) == 'b')
        ++*text;
    return 10 * (unit - units + 1);
}

static uint32_t get_size(void)
{
    const char *text = secure_getenv("CTR_SIZE");
    uint64_t size = text ? parse_digits(&text, 10) : 0;

    if (!size)
        return DEFAULT_SIZE;
    if (*text == ' ')
        text++;
    size <<= parse_unit(&text);
    if (!is_blank(text))
        return DEFAULT_SIZE;
    if (size < MIN_SIZE)
        return MIN_SIZE;
    return size < CTR_LAYOUT_MAX_SIZE ? size : CTR_LAYOUT_MAX_SIZE;
}

/* Twice the CPUs, since a pool of threads is often that large. */
static uint32_t get_thread_stripes(uint32_t cpus)
{
    const char *text = secure_getenv("CTR_THREAD_STRIPES");
    uint32_t stripes = get_number("CTR_THREAD_STRIPES", 10);

    if (!stripes && !(text && *text == '0'))
        stripes = cpus > MIN_THREAD_STRIPES / 2 ? 2 * cpus : MIN_THREAD_STRIPES;
    return stripes < CTR_LAYOUT_MAX_THREAD_STRIPES ? stripes : CTR_LAYOUT_MAX_THREAD_STRIPES;
}

/* The program may later change its environment, or its working directory. */
const char *ctr_settings_copy_path(const char *given)
{
    bool relative = *given != '/';
    char *path = ctr_private_allocate(strlen(given) + 1 + (relative ? PATH_MAX : 0));

    if (!path || (relative && !getcwd(path, PATH_MAX)))
        return NULL;
    stpcpy(relative ? stpcpy(path + strlen(path), "/") : path, given);
    return path;
}

/* The name given to exec, which unlike argv[0] is the file's, unless that was a descriptor. */
static const char *executable_name(void)
{
    const char *path = (const char *)getauxval(AT_EXECFN);

    if (!path || !strncmp(path, "/proc/", 6) || !strncmp(path, "/dev/fd/", 8))
        path = program_invocation_name;

    const char *slash = path ? strrchr(path, '/') : NULL;
    const char *name = slash ? slash + 1 : path;

    return name && *name ? name : "unknown";
}

void ctr_settings_read_file(struct ctr_settings *settings)
{
    const char *directory = secure_getenv("CTR_DIR");
    uint32_t mode = get_number("CTR_MODE", 8);

    *settings = (struct ctr_settings){
        .directory_is_fixed = directory != NULL,
        .mode = 0600 | (mode <= 0777 ? mode & 0666 : 0),
        .size = get_size(),
    };
    if (!directory)
        settings->directory = CTR_DEFAULT_DIR;
    else if (*directory)
        settings->directory = ctr_settings_copy_path(directory);
}

const char *ctr_settings_read(struct ctr_settings *settings, const char *chosen)
{
    const char *program = secure_getenv("CTR_PROGRAM");
    uint32_t stripes = get_number("CTR_STRIPES", 10);

    if (!stripes)
        stripes = ctr_system_cpus();
    ctr_settings_read_file(settings);
    settings->stripes = stripes < CTR_MAX_STRIPES ? stripes : CTR_MAX_STRIPES;
    settings->thread_stripes = get_thread_stripes(settings->stripes);
    if (get_switch("CTR_KEEP"))
        settings->flags |= CTR_LAYOUT_KEPT;
    if (get_switch("CTR_PREEMPT"))
        settings->flags |= CTR_LAYOUT_PREEMPT;
    settings->program_is_fixed = program && *program;
    if (settings->program_is_fixed)
        return program;
    return chosen ? chosen : executable_name();
}
