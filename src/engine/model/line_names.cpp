#include "line_names.hpp"

#include "pgcontend/stats/result.hpp"
#include "pgcontend/workload/mix.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <boost/core/demangle.hpp>
#include <fmt/format.h>

#include <map>

namespace pgcontend {
namespace {

constexpr std::size_t most_lines_named = 30;
constexpr double share_of_a_main_field = 0.15;

// The pages that every execution reads have names of their own. The rest go by their relation.
class PageNames {
public:
    explicit PageNames(const Workload& workload) {
        for (const std::uint32_t tenant : working_tenants(workload))
            for (const Relation& relation : workload.relations)
                relations_[workload.tenants.oid(relation, tenant)] = &relation;
        any_step_run(workload, [&](const Step& step) {
            const auto* const read = std::get_if<step::Read>(&step);
            for (std::uint32_t offset = 0; read != nullptr && offset < read->relation.count;
                 ++offset) {
                const Relation& relation = workload.relations[read->relation.first + offset];
                const bool is_first = read_.insert(&relation).second;
                if (read->block_count == 1)
                    pages_.try_emplace({&relation, read->first_block},
                                       is_first && relation.is_index()
                                           ? "the root page"
                                           : fmt::format("page {}", read->first_block));
            }
            return false;
        });
    }

    std::string of(const PageTag& tag) const {
        const auto relation = relations_.find(tag.relation);
        if (relation == relations_.end()) return "an empty buffer";
        const auto page = pages_.find({relation->second, tag.block});
        return fmt::format("{} of {}", page != pages_.end() ? page->second : "each page",
                           relation->second->name);
    }

private:
    std::map<Oid, const Relation*> relations_;
    std::set<const Relation*> read_;
    std::map<std::pair<const Relation*, std::uint32_t>, std::string> pages_;
};

std::string type_name(const std::type_info& type) {
    std::string name = boost::core::demangle(type.name());
    for (const char* scope : {"pgcontend::", "simulated::", "(anonymous namespace)::"})
        boost::replace_all(name, scope, "");
    return name;
}

// A word of the segment, in words.
struct Name {
    std::string region;
    std::string structure;
    std::string field = {}; // Empty if the structure is not divided.
    std::size_t element = 0;
};

class Namer {
public:
    Namer(Cluster& cluster, const Workload& workload)
        : regions_(cluster.regions()), descriptors_(cluster.buffers().descriptors),
          pages_(workload) {}

    Name at(std::size_t offset) const {
        const Region& region = std::ranges::upper_bound(regions_, offset, {}, &Region::offset)[-1];
        if (offset >= region.offset + region.bytes)
            return {"lock_table", "entries that the lock table grew into"};
        const auto& [what, members, owner] = region.anatomy;
        const std::size_t within = (offset - region.offset) % region.element_bytes;
        Name name{std::string(region.name), std::string(what), "",
                  (offset - region.offset) / region.element_bytes};
        if (what.empty()) {
            name.structure = fmt::format("{} in {}", type_name(*region.element), region.name);
            if (region.element_bytes > LineProfiler::word_bytes)
                name.field = fmt::format("offset {}", within);
        }
        boost::replace_first(name.structure, "{}", std::to_string(name.element));
        if (!owner.empty()) name.structure += fmt::format(" of {}", owner);
        if ((*region.element == typeid(BufferDescriptor) ||
             *region.element == typeid(Shared<Page>)) &&
            name.element < descriptors_.size())
            name.structure += " of " + pages_.of(descriptors_[name.element].tag.peek());

        for (const Member& member : members)
            if (member.offset <= within) name.field = member.name;
        if (name.field.starts_with("the ")) name.structure = std::exchange(name.field, "");
        return name;
    }

private:
    const std::vector<Region>& regions_;
    std::span<const BufferDescriptor> descriptors_;
    PageNames pages_;
};

struct LineTally {
    ProfiledLine line;
    double lost = 0;
    std::map<std::string, double> by_field;
    std::map<std::vector<std::string>, double> by_false_pair;

    void add(const ProfiledLine& other) {
        line.lines += other.lines;
        line.retries += other.retries;
        for (std::size_t distance = 0; distance < line.transfers.size(); ++distance)
            line.transfers[distance] += other.transfers[distance];
    }
};

std::vector<std::string> false_pair(const Name& victim, const Name& culprit) {
    const auto called = [&](const Name& name) {
        return name.field.empty() ? name.structure : name.field;
    };
    const bool is_apart = victim.element != culprit.element || called(victim) == called(culprit);
    return {called(victim), called(culprit) + (is_apart ? ", of a neighbour" : "")};
}

void add_line(std::map<std::string, LineTally>& tallies, const Namer& namer, std::size_t offset,
              const LineProfiler::Line& line) {
    const auto name_of = [&](std::ptrdiff_t word) {
        return namer.at(offset + static_cast<std::size_t>(word) * LineProfiler::word_bytes);
    };
    const auto dearest = std::ranges::max_element(line.words, {}, &LineProfiler::Word::lost);
    if (dearest->lost == 0) return;
    const Name name = name_of(dearest - line.words.begin());
    LineTally& tally = tallies[name.structure];
    tally.line.what = name.structure;
    tally.line.region = name.region;
    const auto [cluster, die, socket] = line.transfers;
    tally.add({.what = "",
               .region = "",
               .lines = 1,
               .retries = line.retries,
               .transfers = {cluster, die, socket}});
    for (const LineProfiler::Word& word : line.words) {
        if (word.lost == 0) continue;
        const Name own = name_of(&word - line.words.data());
        tally.lost += word.lost;
        tally.by_field[own.field] += word.lost;
        if (word.lost_falsely > 0)
            tally.by_false_pair[false_pair(own, name_of(word.neighbour))] += word.lost_falsely;
    }
}

ProfiledLine conclude(const LineTally& tally) {
    ProfiledLine line = tally.line;
    std::vector<std::string> fields;
    for (const auto& [field, lost] : tally.by_field)
        if (!field.empty() && lost >= share_of_a_main_field * tally.lost) fields.push_back(field);

    double falsely = 0;
    for (double most = 0; const auto& [pair, lost] : tally.by_false_pair) {
        falsely += lost;
        if (lost > most) line.false_sharing = pair;
        most = std::max(most, lost);
    }
    if (falsely <= tally.lost / 2) line.false_sharing.clear();

    if (!line.false_sharing.empty())
        line.what += fmt::format(" (false sharing: {})", fmt::join(line.false_sharing, " with "));
    else if (!fields.empty())
        line.what += fmt::format(" ({})", fmt::join(fields, ", "));
    return line;
}

}

std::vector<ProfiledLine> name_lines(const LineProfiler::Lines& lines, Cluster& cluster,
                                     const Workload& workload, double share) {
    // In order, so that the sums do not depend on the hash table.
    std::map<std::size_t, const LineProfiler::Line*> in_order;
    for (const auto& [offset, line] : lines)
        in_order[offset] = &line;
    const Namer namer(cluster, workload);
    std::map<std::string, LineTally> by_name;
    for (const auto& [offset, line] : in_order)
        add_line(by_name, namer, offset, *line);

    std::vector<LineTally> tallies;
    double all = 0;
    for (auto& [name, tally] : by_name)
        all += tallies.emplace_back(std::move(tally)).lost;
    std::ranges::stable_sort(tallies, std::greater{}, &LineTally::lost);
    if (tallies.size() > most_lines_named) {
        LineTally rest{{"all other lines", "several"}, 0, {}, {}};
        for (; tallies.size() > most_lines_named; tallies.pop_back()) {
            rest.add(tallies.back().line);
            rest.lost += tallies.back().lost;
        }
        tallies.push_back(rest);
    }

    std::vector<ProfiledLine> named;
    for (const LineTally& tally : tallies)
        named.emplace_back(conclude(tally)).share = share * quotient(tally.lost, all);
    return named;
}

}
