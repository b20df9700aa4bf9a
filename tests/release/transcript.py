"""Runs the commands of a transcript, and compares what they print with what a release printed.

usage: transcript.py check|record FILE

    # A comment.
    $ ctr-get -f arenas cache.hits          a command, for bash
    | 300                                   each line of its standard output
    ? 0                                     its exit status

Text must be the same, byte for byte. JSON must be the same but for added keys. Standard error is
not compared, since a message may be reworded. A command may end with "# varies: time 2", which
names JSON keys, or columns counted from 1, whose values differ from run to run. Such a number or
string must keep only its type.

"record" gives an answer to each command that has none yet, and changes no other.
"""

import dataclasses
import difflib
import json
import subprocess
import sys


@dataclasses.dataclass
class Case:
    comments: list
    command: str
    output: str = ""
    status: int = None


def read_cases(path):
    cases, comments = [], []
    with open(path, encoding="utf-8", newline="\n") as file:
        for number, line in enumerate(file, 1):
            if line.startswith("$ "):
                cases.append(Case(comments, line[2:].rstrip("\n")))
                comments = []
            elif line.startswith("|") and cases:
                cases[-1].output += line[1:].removeprefix(" ")
            elif line.startswith("? ") and cases:
                cases[-1].status = int(line[2:])
            elif line.startswith(("#", "\n")):
                comments.append(line)
            else:
                sys.exit(f"{path}: line {number}: starts with none of $ | ? #")
    if not cases:
        sys.exit(f"{path}: holds no command")
    return cases


def run(case):
    return subprocess.run(["bash", "-o", "pipefail", "-c", case.command],
                          stdin=subprocess.DEVNULL, capture_output=True, check=False)


def parse_json(text):
    """The values in the text, one after another; or None if it is not JSON."""
    if not text.startswith(("{", "[")):
        return None
    values = []
    try:
        while text:
            value, end = json.JSONDecoder().raw_decode(text)
            values.append(value)
            text = text[end:].lstrip()
    except json.JSONDecodeError:
        return None
    return values


def type_of(value):
    """JSON has one type of number, where Python has two."""
    return float if type(value) is int else type(value)


def json_differences(old, new, varies, path):
    if type_of(old) is not type_of(new):
        yield f"{path}: was {json.dumps(old)}, is {json.dumps(new)}"
    elif isinstance(old, dict):
        for key, value in old.items():
            if key not in new:
                yield f"{path}.{key}: is gone"
            else:
                yield from json_differences(value, new[key], varies, f"{path}.{key}")
    elif isinstance(old, list):
        if len(old) != len(new):
            yield f"{path}: had {len(old)} elements, has {len(new)}"
        for index, pair in enumerate(zip(old, new)):
            yield from json_differences(*pair, varies, f"{path}[{index}]")
    elif old != new and path.rpartition(".")[2] not in varies:
        yield f"{path}: was {json.dumps(old)}, is {json.dumps(new)}"


def has_a_value_a_line(text):
    return all(parse_json(line) for line in text.rstrip("\n").split("\n"))


def steady_lines(text, varies):
    """The lines, with a star in each column that varies."""
    lines = []
    for line in text.split("\n"):
        fields = enumerate(line.split("\t"), 1)
        lines.append("\t".join("*" if field and str(n) in varies else field for n, field in fields))
    return lines


def differences(case, output, status):
    varies = case.command.partition(" # varies: ")[2].split()
    if status != case.status:
        yield f"the exit status was {case.status}, is {status}"
    old, new = parse_json(case.output), parse_json(output)
    if old and new:
        yield from json_differences(old, new, varies, "")
        if has_a_value_a_line(case.output) and not has_a_value_a_line(output):
            yield "there was a value to a line"
    else:
        yield from difflib.unified_diff(steady_lines(case.output, varies),
                                        steady_lines(output, varies), "was", "is", n=1, lineterm="")


def check(path):
    failures = 0
    for case in read_cases(path):
        result = run(case)
        found = list(differences(case, result.stdout.decode(), result.returncode))
        if found:
            failures += 1
            print(f"$ {case.command}", *found[:20], result.stderr.decode(), sep="\n")
    if failures:
        sys.exit(f"{path}: {failures} of its commands changed")


def record(path):
    text = ""
    for case in read_cases(path):
        if case.status is None:
            result = run(case)
            case.output, case.status = result.stdout.decode(), result.returncode
        text += "".join(case.comments) + f"$ {case.command}\n"
        for line in case.output.split("\n")[:-1]:
            text += f"| {line}\n" if line else "|\n"
        text += f"? {case.status}\n"
    with open(path, "w", encoding="utf-8") as file:
        file.write(text)


if len(sys.argv) != 3 or sys.argv[1] not in ("check", "record"):
    sys.exit("usage: transcript.py check|record FILE")
{"check": check, "record": record}[sys.argv[1]](sys.argv[2])
