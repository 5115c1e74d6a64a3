// A Recording as JSON. Rows that come in thousands are arrays of whole numbers, in the order of
// their struct's members, with times in microseconds. One function for each
// struct lists its members, and serves for both writing and reading.
#include "pgcontend/output/field.hpp"
#include "pgcontend/study/diagnose.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <sstream>

namespace pgcontend::diagnosis {
namespace {

using output::Field, output::Json;
using namespace observe;
using observe::Activity;

void each(auto& visit, Hold& hold) {
    visit.row(hold.type, hold.mode, hold.id, hold.fastpath);
}
void each(auto& visit, Activity& a) {
    visit.row(a.pid, a.kind, a.state, a.wait, a.statement, a.key, a.xact_start, a.query_start,
              a.state_change, a.has_xid, a.is_elsewhere);
}
void each(auto& visit, Holder& h) {
    visit.row(h.pid, h.locks, h.lock_set, h.is_steady, h.queued_on, h.queued_in, h.awaited);
}

void each(auto& visit, Look& look) {
    visit("cost", look.cost)("objects", look.objects)("holds", look.holds)("holders", look.holders);
}

void each(auto& visit, Sample& sample) {
    visit("at", sample.at)("commits", sample.commits)("rollbacks", sample.rollbacks);
    visit("connections", sample.connections)("sessions", sample.sessions);
    visit("blockers", sample.blockers)("look", sample.look);
}

void each(auto& visit, Statement& statement) {
    sql::Outline& outline = statement.outline;
    visit("kind", outline.kind)("verb", outline.verb)("table", outline.table);
    visit("function", outline.function)("tables", outline.tables)("rows", outline.rows);
    visit("accumulates", outline.accumulates)("uses_result", outline.uses_result);
    visit("skips_locked", outline.skips_locked)("takes_first", outline.takes_first);
    visit("has_parameters", outline.has_parameters)("reads_clock", outline.reads_clock);
    visit("query_id", statement.query_id)("text", statement.text)("calls", statement.calls);
    visit("execution", statement.execution)("planned_locks", statement.planned_locks);
    visit("planning", statement.planning);
}

void each(auto& visit, Relation& relation) {
    visit("name", relation.name)("oid", relation.oid)("kind", relation.kind);
    visit("parent", relation.parent)("pages", relation.pages)("rows", relation.rows);
    visit("part_of", relation.part_of)("nspname", relation.nspname)("relname", relation.relname);
    visit("unique", relation.unique)("foreign_key", relation.supports_foreign_key);
    visit("scans", relation.scans)("definition", relation.definition);
}

void each(auto& visit, TableSize& size) {
    visit("nspname", size.nspname)("relname", size.relname)("pages", size.pages);
    visit("index_pages", size.index_pages)("rows", size.rows);
    visit("writes_per_second", size.writes_per_second);
}

struct Contents {
    Recording recording;
    std::vector<Relation> relations;
};

void each(auto& visit, Contents& contents) {
    Recording& r = contents.recording;
    visit("database", r.database)("origin", r.origin)("release", r.release);
    visit("standby", r.is_standby)("managed", r.is_managed)("settings", r.settings);
    visit("notes", r.notes)("sampling_cost", r.sampling_cost)("may_explain", r.may_explain);
    visit("statistics_age", r.statistics_age)("statements_span", r.statements_span);
    visit("deadlocks", r.deadlocks);
    visit("fastpath_exceeded", r.fastpath_exceeded)("waits", r.waits)("identities", r.identities);
    visit("statements", r.statements)("relations", contents.relations)("sizes", r.sizes);
    visit("lock_sets", r.lock_sets)("samples", r.samples);
}

template <class T>
concept Whole = std::is_integral_v<T> || std::is_enum_v<T>;

class Writer {
public:
    template <class T>
    Writer& operator()(std::string_view key, T& member) {
        json_[key] = write(member);
        return *this;
    }
    void row(auto&... members) { json_ = Json::Array{write(members)...}; }

    template <class T>
    static Json write(T& value) {
        if constexpr (Whole<T>) {
            return static_cast<std::int64_t>(value);
        } else if constexpr (std::is_same_v<T, double> || std::is_same_v<T, std::string>) {
            return value;
        } else if constexpr (std::is_same_v<T, Duration>) {
            return std::chrono::round<std::chrono::microseconds>(value).count();
        } else {
            Writer writer;
            each(writer, value);
            return std::move(writer.json_);
        }
    }
    template <class T>
    static Json write(std::optional<T>& value) {
        return value ? write(*value) : Json();
    }
    template <class T>
    static Json write(std::vector<T>& items) {
        Json::Array array;
        array.reserve(items.size());
        for (T& item : items)
            array.push_back(write(item));
        return array;
    }
    template <class Key, class T>
    static Json write(std::map<Key, T>& items) {
        Json::Object object;
        for (auto& [key, item] : items)
            object.emplace_back(fmt::to_string(key), write(item));
        return object;
    }

private:
    Json json_;
};

// Whether a number stands for one of an enumeration's values.
bool is_valid(LockTagType type) {
    return type == LockTagType::relation || type == LockTagType::advisory;
}
bool is_valid(LockMode mode) {
    return std::ranges::count(all_lock_modes, mode) > 0;
}
bool is_valid(RelationKind kind) {
    return std::string_view("ripItSvmfc").find(static_cast<char>(kind)) != std::string_view::npos;
}
bool is_valid(Activity::Kind kind) {
    return kind <= Activity::Kind::background;
}
bool is_valid(Activity::State state) {
    return state <= Activity::State::idle_in_transaction;
}
bool is_valid(sql::Outline::Kind kind) {
    return kind <= sql::Outline::Kind::control;
}
bool is_valid(sql::Outline::Rows rows) {
    return rows <= sql::Outline::Rows::remove;
}

class Reader {
public:
    explicit Reader(Field field) : field_(std::move(field)) {}

    template <class T>
    Reader& operator()(std::string_view key, T& member) {
        read(field_[key], member);
        return *this;
    }
    void row(auto&... members) {
        const std::vector<Field> cells = field_.items();
        if (cells.size() < sizeof...(members)) field_.refuse("is too short");
        auto cell = cells.begin();
        (read(*cell++, members), ...);
    }

    template <class T>
    static void read(const Field& field, T& value) {
        if constexpr (std::is_enum_v<T>) {
            const auto number = whole<std::uint8_t>(field);
            value = static_cast<T>(number);
            if (!is_valid(value)) field.refuse("is out of range");
        } else if constexpr (std::is_same_v<T, bool>) {
            value = whole<std::uint8_t>(field) != 0;
        } else if constexpr (Whole<T>) {
            value = whole<T>(field);
        } else if constexpr (std::is_same_v<T, double>) {
            value = field.number();
        } else if constexpr (std::is_same_v<T, std::string>) {
            value = field.text();
        } else if constexpr (std::is_same_v<T, Duration>) {
            // Until the year 2100, and the sum of two still fits.
            constexpr std::int64_t furthest = 4'102'444'800'000'000;
            const auto microseconds = whole<std::int64_t>(field);
            if (microseconds < -furthest || microseconds > furthest)
                field.refuse("is out of range");
            value = std::chrono::microseconds(microseconds);
        } else {
            Reader reader(field);
            each(reader, value);
        }
    }
    template <class T>
    static void read(const Field& field, std::optional<T>& value) {
        if (field.exists()) read(field, value.emplace());
    }
    template <class T>
    static void read(const Field& field, std::vector<T>& items) {
        items.clear();
        for (const Field& item : field.items())
            read(item, items.emplace_back());
    }
    template <class Key, class T>
    static void read(const Field& field, std::map<Key, T>& items) {
        for (const auto& [key, item] : field.members()) {
            if constexpr (std::is_same_v<Key, Pid>)
                read(item, items[whole<Pid>(item, key)]);
            else
                read(item, items[key]);
        }
    }

private:
    template <class T>
    static T whole(const Field& field, const std::string& text) {
        T value{};
        const char* const end = text.data() + text.size();
        const auto [stop, error] = std::from_chars(text.data(), end, value);
        if (error != std::errc() || stop != end) field.refuse("is no whole number in its range");
        return value;
    }
    template <class T>
    static T whole(const Field& field) {
        return whole<T>(field, field.text());
    }

    Field field_;
};

// The analysis takes these for granted.
void check(const Recording& recording, const Field& file) {
    const auto require = [&](bool holds, const char* key, const char* problem) {
        if (!holds) file[key].refuse(problem);
    };
    const auto is_set = [&](std::optional<std::uint32_t> number) {
        return !number || *number < recording.lock_sets.size();
    };
    require(!recording.waits.empty() && recording.waits[0].empty(), "waits",
            "must begin with \"\"");
    require(!recording.statements.empty(), "statements", "is empty");
    for (const Statement& statement : recording.statements)
        require(is_set(statement.planned_locks) && statement.calls.value_or(0) >= 0, "statements",
                "has one that is out of range");
    require(recording.samples.size() >= 2 && recording.length() > Duration::zero() &&
                std::ranges::is_sorted(recording.samples, {}, &Sample::at),
            "samples", "must be two or more, in order of time");
    for (const Sample& sample : recording.samples) {
        require(std::ranges::is_sorted(sample.sessions, {}, &Activity::pid), "samples",
                "has sessions out of order");
        for (const Activity& session : sample.sessions)
            require(session.wait < recording.waits.size() &&
                        session.statement < recording.statements.size(),
                    "samples", "names a wait or a statement that the file lacks");
        if (!sample.look) continue;
        for (const Holder& holder : sample.look->holders)
            require(is_set(holder.lock_set), "samples", "names locks that the file lacks");
    }
}

}

std::string write_samples(const Recording& recording) {
    Contents contents{recording, {recording.catalog.begin(), recording.catalog.end()}};
    return output::render_document("samples", Writer::write(contents));
}

Recording parse_samples(const std::string& text, const std::string& name) {
    Contents contents;
    try {
        std::istringstream stream(text);
        const Json document = Json::read(stream, name);
        const Field file(document, name);
        if (file["kind"].text() != "samples") file["kind"].refuse("is not \"samples\"");
        if (file["format"].number() > output::format_version)
            throw InputError(
                fmt::format("{}: the format is {}, and this version reads up to {}; use "
                            "a newer pgcontend",
                            name, file["format"].text(), output::format_version));
        Reader::read(file, contents);
        check(contents.recording, file);

        Catalog& catalog = contents.recording.catalog;
        for (Relation& relation : contents.relations) {
            if (relation.oid == 0 || relation.name.empty() || catalog.find(relation.oid) != nullptr)
                file["relations"].refuse("has one that is repeated or malformed");
            catalog.add(std::move(relation));
        }
        for (const Relation& relation : catalog) {
            catalog.check_ancestry(relation);
            if (relation.part_of != 0 && catalog.find(relation.part_of) == nullptr)
                file["relations"].refuse("has an index that is part of none");
        }
    } catch (const output::ReadError& error) {
        throw InputError(
            fmt::format("{}; give the folder as pgcontend diagnose wrote it", error.what()));
    }
    return std::move(contents.recording);
}

}
