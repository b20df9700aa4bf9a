/* Indexes a mapped symbol table by block of code. libelf and qsort would both call malloc. */
#include "calls/symbols.h"

#include "calls/memory.h"

#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define BLOCK_SIZE 1024

struct file {
    const char *bytes;
    size_t size;
};

static bool map_file(struct file *file, const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;

    if (fd < 0)
        return false;
    file->size = fstat(fd, &status) == 0 ? status.st_size : 0;
    file->bytes = mmap(NULL, file->size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    return file->bytes != MAP_FAILED;
}

/* NULL unless all of it is in the file. */
static const void *part(const struct file *file, uint64_t offset, uint64_t size)
{
    return offset <= file->size && size <= file->size - offset ? file->bytes + offset : NULL;
}

static bool is_loaded_file(const struct file *file, const struct dl_phdr_info *loaded)
{
    const ElfW(Ehdr) *header = part(file, 0, sizeof(*header));
    size_t size = loaded->dlpi_phnum * sizeof(*loaded->dlpi_phdr);
    const void *segments = header ? part(file, header->e_phoff, size) : NULL;

    return segments && memcmp(segments, loaded->dlpi_phdr, size) == 0;
}

/* Sets table and names, and returns the number of symbols, or 0. */
static size_t find_table(struct ctr_symbols *symbols, const struct file *file, unsigned type,
                         size_t *names_size)
{
    const ElfW(Ehdr) *header = part(file, 0, sizeof(*header));
    const ElfW(Shdr) *sections = part(file, header->e_shoff, header->e_shnum * sizeof(*sections));

    for (size_t i = 0; sections && i < header->e_shnum; i++) {
        if (sections[i].sh_type != type || sections[i].sh_link >= header->e_shnum)
            continue;
        *names_size = sections[sections[i].sh_link].sh_size;
        symbols->names = part(file, sections[sections[i].sh_link].sh_offset, *names_size);
        symbols->table = part(file, sections[i].sh_offset, sections[i].sh_size);
        if (symbols->table && symbols->names && *names_size && !symbols->names[*names_size - 1])
            return sections[i].sh_size / sizeof(*symbols->table);
    }
    return 0;
}

/* Sets start, and returns the number of blocks. Segments are in the order of their addresses. */
static size_t measure_code(struct ctr_symbols *symbols, const struct dl_phdr_info *loaded)
{
    size_t block_count = 0;

    for (size_t i = 0; i < loaded->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &loaded->dlpi_phdr[i];

        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
            continue;
        if (!block_count)
            symbols->start = segment->p_vaddr;
        block_count = (segment->p_vaddr + segment->p_memsz - symbols->start) / BLOCK_SIZE + 1;
    }
    return block_count;
}

static void index_symbol(struct ctr_symbols *symbols, uint32_t index)
{
    const ElfW(Sym) *symbol = &symbols->table[index];
    size_t block = (symbol->st_value - symbols->start) / BLOCK_SIZE;

    if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_shndx == SHN_UNDEF ||
        !symbol->st_size || block >= symbols->block_count)
        return;
    symbols->next[index] = symbols->blocks[block];
    symbols->blocks[block] = index;
}

static bool index_file(struct ctr_symbols *symbols, const struct file *file,
                       const struct dl_phdr_info *loaded)
{
    size_t names_size = 0, block_count = measure_code(symbols, loaded);
    size_t count = find_table(symbols, file, SHT_SYMTAB, &names_size);

    if (!count)
        count = find_table(symbols, file, SHT_DYNSYM, &names_size);
    symbols->blocks = count ? ctr_calls_allocate((block_count + count) * sizeof(uint32_t)) : NULL;
    if (!symbols->blocks)
        return false;
    symbols->next = symbols->blocks + block_count;
    symbols->block_count = block_count;
    /* Global symbols come last in the table, and so are found before their local aliases. */
    for (size_t i = 1; i < count; i++)
        if (symbols->table[i].st_name < names_size)
            index_symbol(symbols, i);
    return true;
}

void ctr_symbols_load(struct ctr_symbols *symbols, const char *path,
                      const struct dl_phdr_info *loaded)
{
    struct file file;

    if (map_file(&file, path) &&
        !(is_loaded_file(&file, loaded) && index_file(symbols, &file, loaded)))
        munmap((void *)file.bytes, file.size);
}

const char *ctr_symbols_find(const struct ctr_symbols *symbols, uintptr_t address)
{
    size_t block = (address - symbols->start) / BLOCK_SIZE;
    bool passed = false;

    /* Functions do not overlap, so none from further back reaches past one that ends earlier. */
    for (; block < symbols->block_count && !passed; block--)
        for (uint32_t index = symbols->blocks[block]; index; index = symbols->next[index]) {
            const ElfW(Sym) *symbol = &symbols->table[index];

            if (address - symbol->st_value < symbol->st_size)
                return symbols->names + symbol->st_name;
            passed |= symbol->st_value <= address;
        }
    return NULL;
}
