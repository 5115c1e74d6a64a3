#include "pgcontend/workload/step.hpp"

#include <utility>

namespace pgcontend {

const RelationChoice* relation_in(const Step& step) {
    return std::visit(
        [](const auto& held) -> const RelationChoice* {
            if constexpr (requires { held.relation; }) return &held.relation;
            if constexpr (requires { held.target; })
                if (held.target.type == LockTagType::relation ||
                    held.target.type == LockTagType::page)
                    return &held.target.relation;
            return nullptr;
        },
        step);
}

RelationChoice* relation_in(Step& step) {
    return const_cast<RelationChoice*>(relation_in(std::as_const(step)));
}

}
