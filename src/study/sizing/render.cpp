#include "pgcontend/stats/render.hpp"
#include "pgcontend/config/words.hpp"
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

}

std::string render_text(const FastPathSizing& sizing) {
    std::string text;
    if (!sizing.sizes.empty()) {
        text = fmt::format("fast-path sizes (counted in one backend, over {}: {})\n",
                           counted(sizing.transactions, "transaction", "transactions"),
                           sizing.exhaustive ? "every choice of locks" : "a sample");
        text += "  max_locks_per_transaction  hit ratio  overflows per transaction  "
                "sampling pg_locks (modelled)\n";
    }
    for (const FastPathSize& size : sizing.sizes) {
        text += fmt::format("  {:25}  {:>9}  {:25.6g}  {:>28}\n", size.max_locks_per_transaction,
                            percent(size.hit_ratio()), size.overflows,
                            size.sampled_ratio ? percent(*size.sampled_ratio) : "no rows");
        if (size.overflows == 0) break; // The rest are the same.
    }
    if (sizing.sizes.empty()) return "no fast-path sizes: " + sizing.explanation + '\n';
    text += fmt::format("smallest max_locks_per_transaction with no overflow{}: ",
                        sizing.exhaustive ? "" : " in the sample");
    return text +
           (sizing.smallest ? std::to_string(*sizing.smallest) : "none; " + sizing.explanation) +
           '\n';
}

std::string render_json(const Result& result, const FastPathSizing& sizing) {
    Json sizes = Json::array();
    for (const FastPathSize& size : sizing.sizes)
        sizes.push_back({
            {"max_locks_per_transaction", size.max_locks_per_transaction},
            {"hit_ratio", size.hit_ratio()},
            {"hits", size.hits},
            {"overflows", size.overflows},
            {"sampled_ratio", or_null(size.sampled_ratio)},
        });

    Json object = json_of(result);
    object["fastpath_sizes"] = {
        {"smallest", or_null(sizing.smallest)},
        {"obstacle", obstacle_names.at(static_cast<std::size_t>(sizing.obstacle))},
        {"explanation", sizing.explanation},
        {"transactions", sizing.transactions},
        {"exhaustive", sizing.exhaustive},
        {"sizes", std::move(sizes)},
    };
    return json_line(object);
}

}
