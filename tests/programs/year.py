#!/usr/bin/env python3
"""Does to a default countd what a year does, in an order drawn from a seed, and holds its answers
against a plain model. It runs as root of a machine of its own: see tests/cli/year.bats.

usage: year.py SEED STEPS

Every total, value and mark must be the model's, or the answer must carry a loss, and go on doing so
for a day. An answer may carry a loss only within a day of something that could have caused one.
"""
import json
import os
import random
import signal
import subprocess
import sys
import time
import uuid

MINUTE, HOUR, DAY, YEAR = 60, 3600, 86400, 365 * 86400
ROOT, ALICE, BOB = 0, 61001, 61002
SHM, STATE = "/dev/shm", "/var/lib/countd"
HEARTBEAT, FILLER, SHUTDOWN_SIGN = SHM + "/countd.0.alive", "/var/lib/filler", "/run/nologin"
SERVER_TURNS = 20

log = []


def fail(message):
    print("\n".join(log[-40:]), file=sys.stderr)
    sys.exit(f"seed {sys.argv[1]}: {message}")


def run(user, *command, text=None):
    return subprocess.run([str(word) for word in command], user=user, group=user, extra_groups=[],
                          input=text, capture_output=True, text=True)


def wait_for(condition, what):
    deadline = time.monotonic() + 30
    while not condition():
        if time.monotonic() > deadline:
            fail(f"timed out waiting for {what}")
        time.sleep(0.005)


def remove(path):
    if os.path.lexists(path):
        os.remove(path)


class Clock:
    """The machine's time. year-clock.c gives it to the programs."""

    def __init__(self):
        self.elapsed = 0  # what has been skipped of the true time
        self.error = 0  # of the wall clock
        self.uptime = 0  # added to the real one
        self.boot()

    def publish(self):
        for name, seconds in (("wall", self.elapsed + self.error), ("uptime", self.uptime)):
            os.symlink(str(seconds), "/run/new")
            os.rename("/run/new", "/run/" + name)

    def boot(self):
        self.uptime = 20 - int(time.monotonic())
        with open("/run/boot_id", "w") as file:
            print(uuid.uuid4(), file=file)
        self.publish()

    def move(self, passed, error, countd_is_up):
        """The kernel's clock for files cannot be moved, so the files are made older instead."""
        step = passed + error - self.error
        for path in (HEARTBEAT, STATE):
            if os.path.exists(path) and not countd_is_up:
                status = os.stat(path)
                os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns - step * 10**9))
        self.elapsed += passed
        self.uptime += passed
        self.error = error
        self.publish()


class Model:
    """What one user's programs have done."""

    def __init__(self):
        self.totals = {}  # by program
        self.value = None
        self.marks = set()
        self.must_warn_until = -1


class Server:
    """A process that adds to its counter each time that it is told to."""

    def __init__(self, user):
        steps = ["program", "server", "counter", "job", "work", "wait"]
        self.process = subprocess.Popen(["play", *steps, *["add", "1000", "wait"] * SERVER_TURNS],
                                        user=user, group=user, extra_groups=[])
        self.turns = 0
        self.await_turn()

    def await_turn(self):
        notice = f"{os.environ['PLAY_NOTICES']}/.waiting.{self.process.pid}"
        wait_for(lambda: os.path.exists(notice), "a server")
        os.remove(notice)

    def count(self):
        self.process.send_signal(signal.SIGUSR1)
        self.turns += 1
        self.await_turn()

    def end(self, how):
        self.process.send_signal(how)
        self.process.wait()


class Year:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.clock = Clock()
        self.models = {ROOT: Model(), ALICE: Model()}
        self.servers = {}
        self.countd = None
        self.down_since = 0
        self.ran_this_boot = False
        self.has_excuse = False  # something may have been lost since countd last started
        self.may_warn_until = -1
        self.ever_lost = False
        self.serial = 0
        self.exact_checks = 0

    def user(self):
        user = self.random.choice(list(self.models))
        log[-1] += f" as {user}"
        return user, self.models[user]

    def new_mark(self, model):
        self.serial += 1
        model.marks.add(f"mark {self.serial}")
        return f"mark {self.serial}"

    def put(self, user, *words):
        result = run(user, "ctr-put", "-P", "cron", *words)
        if result.returncode:
            fail("ctr-put: " + result.stderr)

    # What programs do.

    def job(self):
        user, model = self.user()
        amount = self.random.randrange(1, 1000)
        ending = self.random.choice([[], [], ["crash"]])
        run(user, "play", "program", "job", "counter", "job", "work", "add", amount,
            "mark", self.new_mark(model), *ending)
        model.totals["job"] = model.totals.get("job", 0) + amount

    def crash_loop(self):
        user, model = self.user()
        for _ in range(11):
            run(user, "play", "program", "job", "counter", "job", "work", "add", 1, "crash")
        model.totals["job"] = model.totals.get("job", 0) + 11

    def cron(self):
        user, model = self.user()
        self.put(user, "add", "job.work", 7)
        self.put(user, "mark", self.new_mark(model))
        model.totals["cron"] = model.totals.get("cron", 0) + 7

    def set_value(self):
        user, model = self.user()
        model.value = self.random.randrange(1000)
        self.put(user, "set", "job.level", model.value)

    def serve(self):
        user, model = self.user()
        if user not in self.servers:
            self.servers[user] = Server(user)
        self.servers[user].count()
        model.totals["server"] = model.totals.get("server", 0) + 1000
        if self.servers[user].turns == SERVER_TURNS or self.random.random() < 0.2:
            self.servers.pop(user).end(self.random.choice([signal.SIGTERM, signal.SIGKILL]))

    def flood(self):
        """It fills his room for waiting arenas if countd is down."""
        for number in range(6):
            run(BOB, "play", "program", f"flood{self.serial}-{number}", "many", 3000)
        run(BOB, "ctr-put", "-P", "cron", "-", text="mark flood\n" * 500)
        run(BOB, "touch", f"{SHM}/ctr.junk.{self.serial}.a", f"{SHM}/.ctr-removed.1.ctr.junk.1.a")
        run(BOB, "ctr-rm", "-P", "*")

    # What people and machines do.

    def sweep(self):
        run(self.user()[0], "ctr-rm")

    def remove_cron(self):
        user, _ = self.user()
        run(user, "ctr-rm", "-P", "cron")
        for owner, model in self.models.items():
            if user in (ROOT, owner):
                model.value = None

    def start(self):
        if self.countd:
            return
        self.countd = subprocess.Popen(["countd"], stderr=open("countd.log", "a"))
        wait_for(lambda: run(ROOT, "ctr-get", "--total", "countd.arenas").returncode == 0, "countd")
        if self.has_excuse or self.clock.elapsed - self.down_since > DAY:
            self.may_warn_until = self.clock.elapsed + DAY
            self.ever_lost = True
        self.has_excuse = False
        self.ran_this_boot = True
        self.check()

    def end_countd(self, how):
        if not self.countd:
            return
        self.countd.send_signal(how)
        status = self.countd.wait()
        if status != (0 if how == signal.SIGTERM else -how):
            fail(f"countd ended with {status}")
        self.countd = None
        self.down_since = self.clock.elapsed
        self.was_killed = how == signal.SIGKILL
        self.has_excuse |= os.path.exists(FILLER)

    def stop(self):
        self.end_countd(signal.SIGTERM)

    def kill(self):
        self.end_countd(signal.SIGKILL)

    def restart(self):
        self.end_countd(self.random.choice([signal.SIGTERM, signal.SIGKILL]))
        self.start()

    def let_time_pass(self):
        spans = [5 * MINUTE, 7 * HOUR, 22 * HOUR] + ([] if self.countd else [9 * DAY])
        passed = self.random.choice(spans)
        log[-1] += f" {passed}"
        self.clock.move(passed, self.clock.error, self.countd)
        if self.countd:
            self.check()

    def set_clock(self, error):
        log[-1] += f" error {error // YEAR}y"
        self.has_excuse |= not self.countd and error > self.clock.error
        self.clock.move(0, error, self.countd)

    def correct_clock(self):
        self.set_clock(0)

    def fill_disk(self):
        run(ROOT, "dd", "if=/dev/zero", "of=" + FILLER, "bs=64K", "oflag=append", "conv=notrunc")

    def clear_disk(self):
        if os.path.exists(FILLER):
            os.remove(FILLER)
            self.stop()
            self.start()

    def reboot(self):
        kind = self.random.choice(["shutdown", "shutdown", "quick", "power cut"])
        log[-1] += " " + kind
        if not self.ran_this_boot:
            self.start()
        if not self.countd:
            self.clock.move(5 * MINUTE, self.clock.error, False)
        self.has_excuse |= kind == "power cut" or not self.countd
        if kind == "power cut":
            self.kill()
        for server in self.servers.values():
            server.end(signal.SIGKILL if kind == "power cut" else signal.SIGTERM)
        self.servers = {}
        if kind == "shutdown":
            open(SHUTDOWN_SIGN, "w").close()
        self.stop()
        remove(SHUTDOWN_SIGN)
        for name in os.listdir(SHM):
            os.remove(f"{SHM}/{name}")
        off = 30 if kind == "quick" else self.random.choice([30, 8 * HOUR, 3 * DAY])
        self.clock.move(off, self.clock.error, False)
        self.clock.boot()
        self.down_since = self.clock.elapsed
        self.ran_this_boot = False
        is_excused, was_wrong = self.has_excuse, self.clock.error
        self.set_clock(self.random.choice([0, 0, 0, 3 * YEAR, -3 * YEAR]))
        # Nothing but the date tells how long the machine was off.
        self.has_excuse |= was_wrong != self.clock.error
        if (was_wrong or self.clock.error) and self.may_warn_until > self.clock.elapsed - off:
            self.may_warn_until += off
        if self.random.random() < 0.5:
            self.job()
        if self.random.random() < 0.8:
            if kind == "shutdown":
                self.has_excuse = is_excused
            self.start()
        else:
            self.has_excuse = True

    # What countd says.

    def check_user(self, user, model):
        result = run(user, "curl", "-sSf", "--unix-socket", SHM + "/countd.0.sock",
                     "localhost/v1/totals?program=job&program=cron&program=server")
        if result.returncode:
            fail("curl: " + result.stderr)
        answer = json.loads(result.stdout)
        mine = [each for each in answer.get("series", []) if each["uid"] == user]
        totals = {each["program"]: each["value"] for each in mine if each["name"] == "job.work"}
        totals = {program: total for program, total in totals.items() if total}
        value = next((each["value"] for each in mine if each["name"] == "job.level"), None)
        marks = [each["text"] for each in answer.get("marks", []) if each["uid"] == user]
        # Root is also shown the flood, and told what that has lost.
        losses = [each for each in answer.get("losses", [])
                  if user != ROOT or (each["cause"] != "marks" and each.get("detail") != str(BOB))]
        found, expected = (totals, value, set(marks)), (model.totals, model.value, model.marks)
        now = self.clock.elapsed

        if len(marks) != len(set(marks)) or any(totals[each] > model.totals[each] for each in totals):
            fail(f"user {user} has counted too much: {found}, and not {expected}")
        if found != expected:
            if not losses:
                fail(f"user {user} has {found}, and not {expected}, with no loss")
            model.totals, model.value, model.marks = found
            model.must_warn_until = now + DAY - HOUR
        if now < model.must_warn_until and not losses and not self.clock.error:
            fail(f"user {user} is no longer told of a loss")
        if losses and now > self.may_warn_until:
            fail(f"user {user} is told of a loss, though there was none: {losses}")
        self.exact_checks += not losses

    def check(self):
        if not self.countd:
            return
        for user, model in self.models.items():
            self.check_user(user, model)
        model = self.models[ALICE]
        present = run(ALICE, "ctr-get", "job.level").stdout.strip()
        if present != ("" if model.value is None else str(model.value)):
            fail(f"the value is {present!r} in the present, and not {model.value}")
        history = run(ALICE, "ctr-get", "-w", "9999d", "job.work")
        if model.totals and history.stdout.strip() != str(sum(model.totals.values())):
            fail(f"all history has {history.stdout.strip()}, and not the sum of {model.totals}")

    def live(self, steps):
        weights = {self.job: 12, self.crash_loop: 2, self.cron: 6, self.set_value: 4, self.serve: 8,
                   self.flood: 2, self.sweep: 3, self.remove_cron: 2, self.start: 8, self.stop: 3,
                   self.kill: 2, self.restart: 2, self.let_time_pass: 12, self.correct_clock: 4,
                   self.fill_disk: 1, self.clear_disk: 4, self.reboot: 4, self.check: 3}
        self.start()
        for step in self.random.choices(list(weights), list(weights.values()), k=steps):
            log.append(f"{self.clock.elapsed:9} {'up  ' if self.countd else 'down'} {step.__name__}")
            step()
        self.start()
        self.check()
        self.stop()
        for server in self.servers.values():
            server.end(signal.SIGTERM)
        if not self.exact_checks:
            fail("every answer carried a loss, so this seed shows nothing")
        print(f"{self.clock.elapsed // DAY} days, {self.exact_checks} answers with no loss")


os.environ["LD_PRELOAD"] = "/run/bin/clock.so"
Year(int(sys.argv[1])).live(int(sys.argv[2]))
