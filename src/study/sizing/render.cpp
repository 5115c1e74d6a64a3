#include "pgcontend/config/words.hpp"
#include "pgcontend/output/table.hpp"
#include "pgcontend/stats/json.hpp"
#include "pgcontend/study/fastpath_sizes.hpp"

#include <fmt/core.h>

#include <array>

namespace pgcontend {
namespace {

// Indexed by Obstacle.
constexpr std::array obstacle_names{"none",       "no_fast_path",   "not_sized",
                                    "fixed_size", "too_many_locks", "crowded"};

// Never rounds up to 100%, which would say that nothing overflows.
std::string percent(double ratio) {
    return fmt::format("{:.1f}%", ratio < 1 ? std::min(100 * ratio, 99.9) : 100);
}

Json size_json(const FastPathSize& size) {
    return {{"max_locks_per_transaction", size.max_locks_per_transaction},
            {"hit_ratio", size.hit_ratio()},
            {"hits", size.hits},
            {"overflows", size.overflows},
            {"sampled_ratio", size.sampled_ratio}};
}

}

std::string render_text(const FastPathSizing& sizing) {
    if (sizing.sizes.empty()) return "no fast-path sizes: " + sizing.explanation + '\n';
    output::Table table{fmt::format("fast-path sizes (counted in one backend, over {}: {})",
                                    counted(sizing.transactions, "transaction", "transactions"),
                                    sizing.exhaustive ? "every choice of locks" : "a sample"),
                        {"max_locks_per_transaction",
                         {"hit ratio", percent},
                         {"overflows per transaction", output::Column::number},
                         {"sampling pg_locks (modelled)", percent}}};
    for (const FastPathSize& size : sizing.sizes) {
        table.rows.push_back({size.max_locks_per_transaction, size.hit_ratio(),
                              fmt::format("{:.6g}", size.overflows),
                              size.sampled_ratio ? Json(*size.sampled_ratio) : "no rows"});
        if (size.overflows == 0) break; // The rest are the same.
    }
    return fmt::format("{}smallest max_locks_per_transaction with no overflow{}: {}\n",
                       render_text(table, "  "), sizing.exhaustive ? "" : " in the sample",
                       sizing.smallest ? std::to_string(*sizing.smallest)
                                       : "none; " + sizing.explanation);
}

std::string render_json(const Result& result, const FastPathSizing& sizing) {
    Json object = json_of(result);
    object["fastpath_sizes"] = {
        {"smallest", sizing.smallest},
        {"obstacle", obstacle_names.at(static_cast<std::size_t>(sizing.obstacle))},
        {"explanation", sizing.explanation},
        {"transactions", sizing.transactions},
        {"exhaustive", sizing.exhaustive},
        {"sizes", output::array_of(sizing.sizes, size_json)},
    };
    return output::render_document("run", std::move(object));
}

}
