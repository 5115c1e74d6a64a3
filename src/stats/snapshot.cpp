#include "pgcontend/stats/snapshot.hpp"

#include <algorithm>
#include <map>

namespace pgcontend {

std::vector<RelationBuffers> by_relation(const std::vector<BufferStatus>& buffers) {
    std::map<Oid, RelationBuffers> sums;
    for (const BufferStatus& buffer : buffers) {
        if (!buffer.used) continue;
        RelationBuffers& sum = sums[buffer.relation];
        sum.relation = buffer.relation;
        sum.buffers += 1;
        sum.pinned += buffer.pinning_backends > 0;
        sum.dirty += buffer.dirty;
        sum.usage_sum += buffer.usage_count;
    }
    std::vector<RelationBuffers> relations;
    relations.reserve(sums.size());
    for (const auto& [oid, sum] : sums)
        relations.push_back(sum);
    std::ranges::stable_sort(relations, std::greater{}, &RelationBuffers::buffers);
    return relations;
}

}
