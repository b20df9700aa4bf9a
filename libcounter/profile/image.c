/* Tries each path by which a loaded object's file may be reached, and checks what it finds. */
#include "profile/image.h"

#include "profile/hexadecimal.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define LINK_DIRECTORY "/proc/self/map_files/"
#define LINK_SIZE (sizeof(LINK_DIRECTORY) + 2 * CTR_HEXADECIMAL_SIZE)

const void *ctr_image_at(const struct ctr_image *image, uint64_t offset, uint64_t size)
{
    if (!image->bytes || offset > image->size || size > image->size - offset)
        return NULL;
    return image->bytes + offset;
}

bool ctr_loaded_holds(const struct dl_phdr_info *loaded, uintptr_t address)
{
    for (size_t i = 0; i < loaded->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &loaded->dlpi_phdr[i];
        uintptr_t start = loaded->dlpi_addr + segment->p_vaddr;

        if (segment->p_type == PT_LOAD && address - start < segment->p_memsz)
            return true;
    }
    return false;
}

static bool has_bytes(const struct ctr_image *image, uint64_t offset, const void *expected,
                      size_t size)
{
    const void *bytes = ctr_image_at(image, offset, size);

    return bytes && memcmp(bytes, expected, size) == 0;
}

struct ctr_image ctr_image_section(const struct ctr_image *image, const char *name)
{
    const ElfW(Ehdr) *header = ctr_image_at(image, 0, sizeof(*header));

    if (!header || header->e_shstrndx >= header->e_shnum)
        return (struct ctr_image){0};
    const ElfW(Shdr) *sections =
        ctr_image_at(image, header->e_shoff, header->e_shnum * sizeof(*sections));

    for (size_t i = 0; sections && i < header->e_shnum; i++) {
        uint64_t name_at = sections[header->e_shstrndx].sh_offset + sections[i].sh_name;
        const char *bytes = ctr_image_at(image, sections[i].sh_offset, sections[i].sh_size);

        if (bytes && has_bytes(image, name_at, name, strlen(name) + 1))
            return (struct ctr_image){bytes, sections[i].sh_size};
    }
    return (struct ctr_image){0};
}

bool ctr_image_matches(const struct ctr_image *image, const struct dl_phdr_info *loaded)
{
    const ElfW(Ehdr) *header = ctr_image_at(image, 0, sizeof(*header));
    size_t size = loaded->dlpi_phnum * sizeof(*loaded->dlpi_phdr);

    if (!header || !has_bytes(image, header->e_phoff, loaded->dlpi_phdr, size))
        return false;
    /* Two builds can have segments of the same sizes. The build ID, which is a note, differs. */
    for (size_t i = 0; i < loaded->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &loaded->dlpi_phdr[i];
        uintptr_t start = loaded->dlpi_addr + segment->p_vaddr;

        if (segment->p_type == PT_NOTE && ctr_loaded_holds(loaded, start) &&
            !has_bytes(image, segment->p_offset, (const void *)start, segment->p_filesz))
            return false;
    }
    return true;
}

/* Fills in the image only if path leads to the file that was loaded. */
static bool try_path(struct ctr_image *image, const char *path, const struct dl_phdr_info *loaded)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stat status;
    void *bytes = MAP_FAILED;

    if (fd < 0)
        return false;
    if (fstat(fd, &status) == 0)
        bytes = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    if (bytes == MAP_FAILED)
        return false;
    struct ctr_image candidate = {bytes, status.st_size};

    if (!ctr_image_matches(&candidate, loaded)) {
        munmap(bytes, candidate.size);
        return false;
    }
    *image = candidate;
    return true;
}

/* The kernel has a link to each mapped file, named START-END. This is the first segment's. */
static void name_link(char link[LINK_SIZE], const struct dl_phdr_info *loaded)
{
    const ElfW(Phdr) *segment = loaded->dlpi_phdr;
    uintptr_t page = getpagesize();

    while (segment->p_type != PT_LOAD)
        segment++;
    uintptr_t start = loaded->dlpi_addr + segment->p_vaddr;
    uintptr_t end = start + segment->p_filesz;

    link = stpcpy(link, LINK_DIRECTORY);
    link = ctr_write_hexadecimal(link, start & -page);
    link = stpcpy(link, "-");
    ctr_write_hexadecimal(link, (end + page - 1) & -page);
}

struct ctr_image ctr_image_map(const struct dl_phdr_info *loaded)
{
    const char *loaded_as = *loaded->dlpi_name ? loaded->dlpi_name : "/proc/self/exe";
    struct ctr_image image = {0};
    char link[LINK_SIZE], target[PATH_MAX] = "";

    if (try_path(&image, loaded_as, loaded))
        return image;
    /* Opening the link reaches even a file that has been removed, but it takes privilege. */
    name_link(link, loaded);
    if (try_path(&image, link, loaded))
        return image;
    /* Anyone may read it. That finds a file that has moved, or was named from another directory. */
    if (readlink(link, target, sizeof(target) - 1) > 0)
        try_path(&image, target, loaded);
    return image;
}
