/* The table of the causes of loss, and the filling in of its sentences. */
#include "common/format/loss.h"

#include "common/base/numbers.h"
#include "format/name.h"

#include <assert.h>
#include <string.h>

#define FIELD_SIZE (CTR_MAX_NAME + NUMBER_SIZE)
#define REFUSED "%w: %c series not published%f: "
#define STALLED "%p: not updated[ since %s][ until %u], as "

/*
 * In a sentence, %w is who: the arena, or else the program. %p is the program, %n the name (%f with
 * words before it), %c the count, %d the detail, %s since and %u until. What is in [] is left out
 * if its field is empty.
 */
static const struct {
    const char *name, *sentence;
} causes[CTR_LOSS_CAUSES] = {
    [CTR_LOSS_ROOM] = {"room", REFUSED "no room (is the directory full, or CTR_SIZE too small?)"},
    [CTR_LOSS_CLASH] = {"clash", REFUSED "the name is taken by another kind of series"},
    [CTR_LOSS_LIMIT] = {"limit",
                        REFUSED "past a limit, such as a name's length (see libcounter(7))"},
    [CTR_LOSS_INVALID] = {"invalid", REFUSED
                          "an empty name, or a label that is empty, repeated or has no value"},
    [CTR_LOSS_OBSERVATIONS] = {"observations",
                               "%w: %c observations or marks lost: no room[ for %n]"},
    [CTR_LOSS_NEGATIVE] = {"negative", "%w: [%n: ]a negative amount was counted as 0 (did an int "
                                       "overflow?)"},
    [CTR_LOSS_TITLES] = {"titles", "%w: [%n: ]different titles are counted under one name, which "
                                   "keeps only their letters and digits"},
    [CTR_LOSS_MOVED] = {"moved", "%w: [%n: ]an update may be miscounted, as ctr_detach() was "
                                 "called while other threads ran"},
    [CTR_LOSS_FULL_FAMILY] = {"full_family", "%p: %n has too many combinations of labels, so the "
                                             "later ones count as _other"},

    [CTR_LOSS_NOT_COUNTED] = {"not_counted",
                              "%p: %c series not counted%f: countd needs a larger --memory"},
    [CTR_LOSS_FORGOTTEN_HISTORY] =
        {"forgotten_history", "%p: stale series have been forgotten, and their history with them"},
    [CTR_LOSS_FORGOTTEN_LABELS] = {"forgotten_labels", "%p: stale series have been forgotten; what "
                                                       "they counted is under the label %d"},
    [CTR_LOSS_FORGOTTEN_TOTALS] =
        {"forgotten_totals",
         "%p: series have been forgotten to make room, and some of their totals too"},
    [CTR_LOSS_FORGOTTEN_PROGRAMS] =
        {"forgotten_programs", "countd forgot ended programs of user %d to make room, last at %u"},
    [CTR_LOSS_FORGOTTEN_PROCESSES] =
        {"forgotten_processes", "%p: countd had forgotten %c of the processes that were running "
                                "where this store ends: --total and ranges have their counts"},
    [CTR_LOSS_VANISHED] = {"vanished",
                           "%p: an arena was found gone at %u, with whatever it counted last"},
    [CTR_LOSS_DELETED] = {"deleted", "%p: the arena of a running process has been deleted, so what "
                                     "it counts cannot be read: restart it"},
    [CTR_LOSS_AWAY] =
        {"away", "countd was not running, and may have missed counts[ of user %d] from %s to %u"},
    [CTR_LOSS_UNSAVED] = {"unsaved",
                          "countd's store may lack what was counted[ after %s and] before %u"},
    [CTR_LOSS_UNREAD] = {"unread", "countd has not counted all of %d"},
    [CTR_LOSS_MARKS] =
        {"marks",
         "%p: %c marks lost: an arena holds 64, and they came faster than countd reads them"},
    [CTR_LOSS_OLD_MARKS] =
        {"old_marks", "%p: it makes so many marks that some of its oldest marks have been dropped"},
    [CTR_LOSS_SLOWEST_GONE] =
        {"slowest_gone",
         "%p: the slowest spans do not reach back that far: see --size in countd(8)"},
    [CTR_LOSS_SLOWEST_MERGED] = {"slowest_merged",
                                 "%p: only the slowest spans of longer steps are left that far "
                                 "back, so some may be missing: a wider range has them"},

    [CTR_LOSS_SOURCE_DOWN] = {"source_down",
                              STALLED "its source cannot be read: see ctr-poll's log"},
    [CTR_LOSS_RELAY_BLOCKED] = {"relay_blocked", STALLED "its ctr-poll or ctr-host is blocked"},
    [CTR_LOSS_RELAY_STOPPED] = {"relay_stopped",
                                STALLED "its ctr-poll or ctr-host has stopped: start it, or retire "
                                        "the program with ctr-rm --forget"},

    [CTR_LOSS_UNREADABLE] = {"unreadable", "[%w: ]%d"},
    [CTR_LOSS_UNKNOWN_KIND] = {"unknown_kind",
                               "%w: left out %c series of an unknown kind, such as %d"},
    [CTR_LOSS_MISSED_PROCESS] = {"missed_process",
                                 "%p: a process ended before it could be read, so its counts are "
                                 "missing: countd would have kept them"},
    [CTR_LOSS_UNWATCHED] = {"unwatched", "[inotify: %d: ]short processes may be missing from this "
                                         "window, which countd would have"},
    [CTR_LOSS_LATE] = {"late",
                       "%w came into view late, so the window lacks what it counted till then"},
    [CTR_LOSS_OUTLIVED] = {"outlived", "%c of the arenas outlived the command; what they count "
                                       "from now on is left out"},
    [CTR_LOSS_UNMEASURED] = {"unmeasured", "%d"},
    [CTR_LOSS_OTHER] = {"other", "%d"},
};

const char *loss_cause_name(enum ctr_loss_cause cause)
{
    assert(cause < CTR_LOSS_CAUSES && causes[cause].name);
    return causes[cause].name;
}

enum ctr_loss_cause loss_cause_named(const char *word)
{
    enum ctr_loss_cause cause = 0;

    while (cause < CTR_LOSS_OTHER && strcmp(loss_cause_name(cause), word) != 0)
        cause++;
    return cause;
}

static const char *field(const struct ctr_loss *loss, char letter, char buffer[FIELD_SIZE])
{
    switch (letter) {
    case 'w':
        return *loss->arena ? loss->arena : loss->program;
    case 'p':
        return loss->program;
    case 'n':
        return loss->name;
    case 'f':
        if (!*loss->name || *loss->name == '*')
            return "";
        snprintf(buffer, FIELD_SIZE, ", %s %s", strchr(loss->name, '*') ? "named" : "first",
                 loss->name);
        return buffer;
    case 'c':
        snprintf(buffer, NUMBER_SIZE, "%jd", (intmax_t)loss->count);
        return buffer;
    case 's':
        return loss->since ? format_time(buffer, loss->since) : "";
    case 'u':
        return loss->until ? format_time(buffer, loss->until) : "";
    default:
        assert(letter == 'd');
        return loss->detail;
    }
}

void text_add_loss(struct text *text, const struct ctr_loss *loss)
{
    char buffer[FIELD_SIZE];

    for (const char *next = causes[loss->cause].sentence; *next; next++) {
        if (*next == '%') {
            next++;
            text_add(text, field(loss, *next, buffer));
        } else if (*next == '[') {
            if (!*field(loss, strchr(next, '%')[1], buffer))
                next = strchr(next, ']');
        } else if (*next != ']') {
            text_add_char(text, *next);
        }
    }
}
