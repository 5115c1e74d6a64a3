#include "pgcontend/workload/step.hpp"

#include <utility>

namespace pgcontend {

const RelationChoice* relation_in(const Step& step) {
    const auto locked = [](const LockTarget& target) {
        const bool has_one =
            target.type == LockTagType::relation || target.type == LockTagType::page;
        return has_one ? &target.relation : nullptr;
    };
    if (const auto* lock = std::get_if<step::Lock>(&step)) return locked(lock->target);
    if (const auto* unlock = std::get_if<step::Unlock>(&step)) return locked(unlock->target);
    if (const auto* read = std::get_if<step::Read>(&step)) return &read->relation;
    if (const auto* seek = std::get_if<step::Seek>(&step)) return &seek->relation;
    return nullptr;
}

RelationChoice* relation_in(Step& step) {
    return const_cast<RelationChoice*>(relation_in(std::as_const(step)));
}

}
