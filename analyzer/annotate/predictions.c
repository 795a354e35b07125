#include "analyzer/annotate/predictions.h"

#include "analyzer/replay/branches.h"

struct predictions count_predictions(const struct hist *hist, const struct hist_entry *entry) {
    AUTO_VECTOR chain_vector chains = {};
    hist_entry_chains(hist, entry, &chains);
    struct predictions predictions = {};
    vector_for_each (chain, &chains) {
        if (chain->length < BRANCH_WORDS)
            continue;
        predictions.judged += chain->amount.weight;
        if (chain_frame(chain, BRANCH_WORDS - 1) == FRAME_MISPREDICTED)
            predictions.missed += chain->amount.weight;
    }
    return predictions;
}
