#include "line_names.hpp"

#include "pgcontend/stats/result.hpp"
#include "pgcontend/workload/mix.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <boost/core/demangle.hpp>
#include <fmt/format.h>

#include <map>

namespace pgcontend {
namespace {

constexpr std::size_t fewest_lines_listed = 30;
constexpr std::size_t most_lines_listed = 2000;
constexpr double share_of_a_main_field = 0.15;

// An index's root is the first of its pages that a transaction reads.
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
                if (is_first && read->block_count == 1 && relation.is_index())
                    roots_[&relation] = read->first_block;
            }
            return false;
        });
    }

    // Any page but a root has "{}" for its number.
    std::string of(const PageTag& tag) const {
        const auto relation = relations_.find(tag.relation);
        if (relation == relations_.end()) return "an empty buffer";
        const auto root = roots_.find(relation->second);
        const bool is_root = root != roots_.end() && root->second == tag.block;
        return (is_root ? "the root page of " : "page {} of ") + relation->second->name;
    }

private:
    std::map<Oid, const Relation*> relations_;
    std::set<const Relation*> read_;
    std::map<const Relation*, std::uint32_t> roots_;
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
    std::string pattern;    // With "{}" for the number, if it has one.
    std::string field = {}; // Empty if the structure is not divided.
    std::size_t number = 0;

    std::string structure() const { return boost::replace_first_copy(pattern, "{}", "*"); }
    std::string own() const {
        return boost::replace_first_copy(pattern, "{}", std::to_string(number));
    }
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
            name.pattern = fmt::format("{} in {}", type_name(*region.element), region.name);
            if (region.element_bytes > LineProfiler::word_bytes)
                name.field = fmt::format("offset {}", within);
        }
        if (!owner.empty()) name.pattern += fmt::format(" of {}", owner);
        if ((*region.element == typeid(BufferDescriptor) ||
             *region.element == typeid(Shared<Page>)) &&
            name.number < descriptors_.size()) {
            const PageTag tag = descriptors_[name.number].tag.peek();
            name.pattern += " of " + pages_.of(tag);
            name.number = tag.block;
        }
        for (const Member& member : members)
            if (member.offset <= within) name.field = member.name;
        if (name.field.starts_with("the ")) name.pattern = std::exchange(name.field, "");
        return name;
    }

private:
    const std::vector<Region>& regions_;
    std::span<const BufferDescriptor> descriptors_;
    PageNames pages_;
};

// One line, or several of one structure.
struct LineTally {
    ProfiledLine line;
    double lost = 0;
    std::map<std::string, double> by_field;
    std::map<std::vector<std::string>, double> by_false_pair;

    void add(const Namer& namer, std::size_t offset, const LineProfiler::Line& counted) {
        const auto name_of = [&](std::ptrdiff_t word) {
            return namer.at(offset + static_cast<std::size_t>(word) * LineProfiler::word_bytes);
        };
        ++line.lines;
        line.retries += counted.retries;
        for (std::size_t distance = 0; distance < line.transfers.size(); ++distance)
            line.transfers[distance] += counted.transfers[distance];
        for (const LineProfiler::Word& word : counted.words) {
            if (word.lost == 0) continue;
            const Name own = name_of(&word - counted.words.data());
            lost += word.lost;
            by_field[own.field] += word.lost;
            if (word.lost_falsely > 0)
                by_false_pair[false_pair(own, name_of(word.neighbour))] += word.lost_falsely;
        }
    }

    static std::vector<std::string> false_pair(const Name& victim, const Name& culprit) {
        const auto called = [](const Name& name) {
            return name.field.empty() ? name.structure() : name.field;
        };
        const bool is_apart = victim.number != culprit.number || called(victim) == called(culprit);
        return {called(victim), called(culprit) + (is_apart ? ", of a neighbour" : "")};
    }
};

struct CostlyLine {
    double lost;
    std::size_t offset;
    Name name; // Of its dearest word.
};

// Dearest first, and then by place, so that nothing depends on the hash table's order.
std::vector<CostlyLine> costly_lines(const LineProfiler::Lines& lines, const Namer& namer) {
    std::vector<CostlyLine> costly;
    for (const auto& [offset, line] : lines) {
        double lost = 0;
        for (const LineProfiler::Word& word : line.words)
            lost += word.lost;
        if (lost == 0) continue;
        const auto dearest = std::ranges::max_element(line.words, {}, &LineProfiler::Word::lost) -
                             line.words.begin();
        costly.push_back(
            {lost, offset,
             namer.at(offset + static_cast<std::size_t>(dearest) * LineProfiler::word_bytes)});
    }
    std::ranges::sort(costly, {},
                      [](const CostlyLine& line) { return std::pair(-line.lost, line.offset); });
    return costly;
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
    const Namer namer(cluster, workload);
    const std::vector<CostlyLine> costly = costly_lines(lines, namer);
    double all = 0;
    std::map<std::string, double> unlisted;
    for (const CostlyLine& line : costly) {
        all += line.lost;
        unlisted[line.name.structure()] += line.lost;
    }

    // A structure's lesser lines are added up, once together they cost less than the dearest line.
    std::vector<LineTally> tallies;
    std::map<std::string, LineTally> rests;
    for (const CostlyLine& line : costly) {
        const std::string structure = line.name.structure();
        const bool is_listed =
            tallies.size() < fewest_lines_listed ||
            (unlisted[structure] > costly.front().lost && tallies.size() < most_lines_listed);
        unlisted[structure] -= is_listed ? line.lost : 0;
        const bool is_alone = is_listed || !rests.contains(structure);
        LineTally& tally = is_listed ? tallies.emplace_back() : rests[structure];
        tally.line.what = is_alone ? line.name.own() : "other lines of " + structure;
        tally.line.structure = structure;
        tally.line.region = line.name.region;
        tally.add(namer, line.offset, lines.at(line.offset));
    }
    for (auto& [structure, rest] : rests)
        tallies.push_back(std::move(rest));
    std::ranges::stable_sort(tallies, std::greater{}, &LineTally::lost);

    std::vector<ProfiledLine> named;
    for (const LineTally& tally : tallies)
        named.emplace_back(conclude(tally)).share = share * quotient(tally.lost, all);
    return named;
}

}
