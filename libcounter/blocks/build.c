/*
 * Says how each loaded file was built, so that ctr-diff can tell when two counts of blocks do not
 * compare: the files were compiled differently, or some work is in a file that counts nothing.
 */
#include "blocks/build.h"

#include "profile/label.h"

#include <libcounter.h>
#include <string.h>
#include <sys/auxv.h>

#define HOOK_NAME "__sanitizer_cov_trace_pc"

static void publish_fact(const char *title, const char *help, const char *key, const char *value,
                         size_t length)
{
    char label[CTR_LABEL_SIZE] = "";

    memcpy(label, value, length < CTR_MAX_LABEL ? length : CTR_MAX_LABEL);
    ctr_gauge_set(ctr_gauge_define("Calls", title, help, (const char *const[]){key, label, NULL}),
                  1);
}

static void publish_tool(const char *text, size_t length)
{
    publish_fact("Blocks Built", "A compiler or a level of optimisation that was used", "with",
                 text, length);
}

/* Of several -O on a command line, the last counts. */
static void publish_level(const char *line, size_t length)
{
    const char *level = "-O0";

    for (size_t i = 0; i + 1 < length; i++)
        if ((i == 0 || line[i - 1] == ' ') && line[i] == '-' && line[i + 1] == 'O')
            level = line + i;
    publish_tool(level, strcspn(level, " "));
}

static void each_string(struct ctr_image section, void (*visit)(const char *text, size_t length))
{
    if (!section.size || section.bytes[section.size - 1] != '\0')
        return;
    for (const char *text = section.bytes; text < section.bytes + section.size;
         text += strlen(text) + 1)
        if (*text)
            visit(text, strlen(text));
}

/* The system's own libraries are the same on both sides of a comparison, as libc is. */
static bool is_users_own(const char *path)
{
    static const char *const system[] = {"/lib", "/usr/lib", "/bin/", "/usr/bin/"};

    for (size_t i = 0; i < sizeof(system) / sizeof(*system); i++)
        if (strncmp(path, system[i], strlen(system[i])) == 0)
            return false;
    return !ctr_is_runtime(basename(path)) &&
           strncmp(basename(path), "libcounter", strlen("libcounter")) != 0;
}

void ctr_describe_build(const struct dl_phdr_info *loaded, const struct ctr_image *image)
{
    bool is_program = !*loaded->dlpi_name;
    const char *path = is_program ? (const char *)getauxval(AT_EXECFN) : loaded->dlpi_name;
    struct ctr_image imports = ctr_image_section(image, ".dynstr");

    if (!path || !image->bytes || !is_users_own(path))
        return;
    bool has_hook_linked_in = ctr_loaded_holds(loaded, (uintptr_t)ctr_describe_build);
    bool imports_hook =
        imports.bytes && memmem(imports.bytes, imports.size, HOOK_NAME, sizeof(HOOK_NAME));

    if (has_hook_linked_in || imports_hook) {
        each_string(ctr_image_section(image, ".comment"), publish_tool);
        each_string(ctr_image_section(image, ".GCC.command.line"), publish_level);
    } else {
        publish_fact("Blocks Uncounted", "A file that was not built to count its blocks", "file",
                     basename(path), strlen(basename(path)));
    }
}
