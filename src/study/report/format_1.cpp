#include "format_1.hpp"

#include "pgcontend/lwlock/wait_event.hpp"

#include <algorithm>

namespace pgcontend::report {

void convert_format_1(output::Json& result) {
    if (auto* several = result.items()) std::ranges::for_each(*several, convert_format_1);
    if (!result.members()) return;
    if (!result.find("kind"))
        result["kind"] = result.find("remedies")        ? "advice"
                         : result.find("migration")     ? "rehearsal"
                         : result.find("predicted_tps") ? "validation"
                                                        : "run";
    if (auto* waits = result["waits"].members())
        for (auto& [event, wait] : *waits)
            for (const WaitEventName& known : wait_event_names)
                if (known.event == event && wait.members() && !wait.find("type"))
                    wait["type"] = known.type;
    convert_format_1(result["results"]); // Of a reproduction.
}

}
