"""A second reader of arenas, from ctr-arena(5) alone, which holds that page to the format.

Prints "PROGRAM PID", a line of "NAME LABELS VALUE [SUM MIN MAX BUCKET-START...]" for each series,
and each mark.
"""
import struct
import sys

COUNTER, GAUGE, HISTOGRAM, TIMER, PROCESS_GAUGE, VALUE = range(1, 7)

with open(sys.argv[1], "rb") as file:
    data = file.read()


def load(kind, offset):
    return struct.unpack_from("=" + kind, data, offset)


def string(offset):
    return data[offset:data.index(0, offset)].decode()


def bucket_start(bucket):
    shift = max(bucket // 16 - 1, 0)
    return (bucket - 16 * shift) << shift


def histogram(offset):
    rows = [row for row in load(f"{stripes}I", offset + 16) if row]
    buckets = [sum(each) for each in zip(*(load("960Q", row + 128) for row in rows))]
    starts = [bucket_start(bucket) for bucket, count in enumerate(buckets) if count]
    return [sum(buckets), sum(load("Q", row)[0] for row in rows), *load("2q", offset), *starts]


def cells(block, slot):
    total = sum(load("Q", block + 640 + 1024 * row + 8 * slot)[0] for row in range(stripes + 1))
    if lists := load("I", block + 12)[0]:
        cell = load("I", lists + 4 * slot)[0]
        while cell:
            count, cell = load("QI", cell)
            total += count
    return (total + 2**63) % 2**64 - 2**63


def chain(link):
    """The entries of a list, from the link at that offset. Each begins with a link to the next."""
    while link := load("I", link)[0]:
        yield link


def process_gauge(number):
    """It takes every holder's process to be alive."""
    holders = [holder for holder in chain(204) if load("I", holder + 8)[0] % 2]
    shares = [load("3I", share + 4) for holder in holders for share in chain(holder + 12)]
    return sum(cells(block, slot) for gauge, block, slot in shares if gauge == number)


def value(offset):
    scale = load("Q", offset)[0] % 16
    return load("10q", offset + 8)[scale] / 10**scale


def print_series(block, slot, number, record):
    kind, label_count, link, size = load("2B2I", record + 26)
    text = data[record + 36:record + 36 + size].decode().split("\0")
    if kind in (COUNTER, GAUGE):
        numbers = [cells(block, slot)]
    elif kind in (HISTOGRAM, TIMER):
        numbers = histogram(link)
    elif kind == PROCESS_GAUGE:
        numbers = [process_gauge(number)]
    elif kind == VALUE:
        numbers = [value(link)]
    else:
        return
    print(text[0], ",".join(text[1:1 + 2 * label_count]) or "-", *numbers)


def fnv(offset, size):
    check = 0x811C9DC5
    for byte in data[offset:offset + size]:
        check = (check ^ byte) * 0x01000193 % 2**32
    return check


assert load("8sI", 0) in ((b"ctrarena", 1), (b"ctrarena", 2))
stripes = sum(load("2I", 52))
print(string(load("I", 44)[0]), *load("i", 40))
for index, block in enumerate(chain(140)):
    for slot, record in enumerate(load("128I", block + 128)):
        if record:
            print_series(block, slot, 128 * index + slot, record)
marks, count = load("IQ", 148)
for number in range(max(count - 64, 0) + 1, count + 1):
    entry = marks + (number - 1) % 64 * 280
    assert load("IiQ", entry)[::2] == (fnv(entry + 4, 276), number)
    print("mark", string(entry + 24))
