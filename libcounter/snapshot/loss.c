/* Adds losses to a snapshot. */
#include "snapshot/snapshot.h"

#include <errno.h>
#include <string.h>

_Static_assert((int)CTR_LOSS_OBSERVATIONS == CTR_REFUSALS, "a refusal's number is its cause's");

static bool is_same_text(const char *kept, const char *drafted)
{
    return !strcmp(kept, drafted ? drafted : "");
}

static bool is_same_loss(const struct ctr_loss *kept, const struct ctr_loss *draft)
{
    return kept->pid == draft->pid && kept->cause == draft->cause && kept->since == draft->since &&
           is_same_text(kept->name, draft->name) && is_same_text(kept->program, draft->program) &&
           is_same_text(kept->arena, draft->arena) && is_same_text(kept->detail, draft->detail);
}

/* Brings the same loss up to date, if it is among the first so many. */
static bool update(struct ctr_snapshot *snapshot, size_t among, const struct ctr_loss *draft)
{
    for (size_t i = 0; i < among; i++) {
        struct ctr_loss *kept = &snapshot->losses[i];

        if (!is_same_loss(kept, draft))
            continue;
        if (draft->count > kept->count)
            kept->count = draft->count;
        if (kept->until && (!draft->until || draft->until > kept->until))
            kept->until = draft->until;
        kept->and_others |= draft->and_others;
        return true;
    }
    return false;
}

static int append(struct ctr_snapshot *snapshot, struct ctr_loss loss)
{
    const char **texts[] = {&loss.program, &loss.arena, &loss.name, &loss.detail};
    struct ctr_loss *all =
        ctr_grow(snapshot->losses, snapshot->loss_count, &snapshot->loss_capacity, sizeof(*all));

    if (!all)
        return -ENOMEM;
    snapshot->losses = all;
    for (size_t i = 0; i < sizeof(texts) / sizeof(*texts); i++) {
        *texts[i] = ctr_pool_text(&snapshot->pool, *texts[i]);
        if (!*texts[i])
            return -ENOMEM;
    }
    all[snapshot->loss_count++] = loss;
    return 0;
}

int ctr_snapshot_add_loss(struct ctr_snapshot *snapshot, const struct ctr_loss *draft)
{
    struct ctr_loss loss = *draft;

    if (loss.origin) {
        loss.program = loss.origin->program;
        loss.arena = loss.origin->arena;
        loss.pid = loss.origin->pid;
    } else if (update(snapshot, snapshot->loss_count, draft)) {
        return 0;
    }
    return append(snapshot, loss);
}

int ctr_snapshot_add_origin_losses(struct ctr_snapshot *snapshot, const struct ctr_origin *origin)
{
    for (int refusal = 0; refusal < CTR_REFUSALS; refusal++) {
        struct ctr_loss loss = {
            .cause = (enum ctr_loss_cause)refusal,
            .origin = origin,
            .name = origin->unpublished_name[refusal],
            .and_others = origin->unpublished[refusal] > 1,
            .count = origin->unpublished[refusal],
        };

        if (loss.count && ctr_snapshot_add_loss(snapshot, &loss))
            return -ENOMEM;
    }
    struct ctr_loss lost = {CTR_LOSS_OBSERVATIONS, .origin = origin, .count = origin->lost};

    return lost.count ? ctr_snapshot_add_loss(snapshot, &lost) : 0;
}

int ctr_snapshot_copy_losses(struct ctr_snapshot *copy, const struct ctr_snapshot *original)
{
    size_t earlier = copy->loss_count;

    ctr_each_loss(each, original) {
        struct ctr_loss loss = *each;

        loss.origin = NULL;
        if (!update(copy, earlier, &loss) && append(copy, loss))
            return -ENOMEM;
    }
    return 0;
}
