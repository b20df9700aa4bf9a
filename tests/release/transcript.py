"""Runs the commands of a transcript, and compares what they print with what a release printed.

usage: transcript.py [--release] [--record] FILE

    # A comment.
    $ ctr-get -f arenas cache.hits          a command, for bash
    | 300                                   each line of its standard output
    ? 0                                     its exit status

Where a documented break has changed the answer, the release's stays, and today's follows it:

    ! A value that was never set            some words of the break's entry in NEWS
    ? 2

Text must be the same, byte for byte. JSON must be the same but for added keys. Standard error is
not compared, since a message may be reworded. A command may end with "# varies: time 2", which
names JSON keys, or columns counted from 1, whose values differ from run to run. Such a number or
string must keep only its type.

--release says that the commands are the release's own, and must give the first answer.
--record first fills in each answer that is still empty, and changes no other.
"""

import argparse
import dataclasses
import difflib
import json
import pathlib
import subprocess
import sys

NEWS = pathlib.Path(__file__).parents[2] / "NEWS"


@dataclasses.dataclass
class Answer:
    news: str = None  # None in the release's own
    output: str = ""
    status: int = None  # None until it is recorded


@dataclasses.dataclass
class Case:
    comments: list
    command: str
    answers: list


def is_in_news(words):
    return " ".join(words.split()) in " ".join(NEWS.read_text(encoding="utf-8").split())


def read_cases(path):
    cases, comments = [], []
    with open(path, encoding="utf-8", newline="\n") as file:
        for number, line in enumerate(file, 1):
            if line.startswith("$ "):
                cases.append(Case(comments, line[2:].rstrip("\n"), [Answer()]))
                comments = []
            elif line.startswith("! ") and cases:
                if not line[2:].strip() or not is_in_news(line[2:]):
                    sys.exit(f"{path}: line {number}: NEWS does not have these words")
                cases[-1].answers.append(Answer(line[2:].strip()))
            elif line.startswith("|") and cases:
                cases[-1].answers[-1].output += line[1:].removeprefix(" ")
            elif line.startswith("? ") and cases:
                cases[-1].answers[-1].status = int(line[2:])
            elif line.startswith(("#", "\n")):
                comments.append(line)
            else:
                sys.exit(f"{path}: line {number}: starts with none of $ | ? ! #")
    if not cases:
        sys.exit(f"{path}: holds no command")
    return cases


def write_cases(path, cases):
    text = ""
    for case in cases:
        text += "".join(case.comments) + f"$ {case.command}\n"
        for answer in case.answers:
            if answer.news:
                text += f"! {answer.news}\n"
            for line in answer.output.split("\n")[:-1]:
                text += f"| {line}\n" if line else "|\n"
            if answer.status is not None:
                text += f"? {answer.status}\n"
    with open(path, "w", encoding="utf-8") as file:
        file.write(text)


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


def differences(case, answer, output, status):
    varies = case.command.partition(" # varies: ")[2].split()
    if status != answer.status:
        yield f"the exit status was {answer.status}, is {status}"
    old, new = parse_json(answer.output), parse_json(output)
    if old and new:
        yield from json_differences(old, new, varies, "")
        if has_a_value_a_line(answer.output) and not has_a_value_a_line(output):
            yield "there was a value to a line"
    else:
        yield from difflib.unified_diff(steady_lines(answer.output, varies),
                                        steady_lines(output, varies), "was", "is", n=1, lineterm="")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--release", action="store_true")
    parser.add_argument("--record", action="store_true")
    parser.add_argument("file")
    options = parser.parse_args()
    cases, failures, recorded = read_cases(options.file), 0, False
    for case in cases:
        answer = case.answers[0 if options.release else -1]
        result = run(case)
        # Only the release may give its own answer.
        if options.record and answer.status is None and (options.release or answer.news):
            answer.output, answer.status = result.stdout.decode(), result.returncode
            recorded = True
        found = list(differences(case, answer, result.stdout.decode(), result.returncode))
        if found:
            failures += 1
            print(f"$ {case.command}", *found[:20], result.stderr.decode(), sep="\n")
    if recorded:
        write_cases(options.file, cases)
    if failures:
        sys.exit(f"{options.file}: {failures} of its commands changed")


main()
