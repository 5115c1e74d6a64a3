#pragma once

#include "pgcontend/config/blame.hpp"
#include "pgcontend/config/conf_file.hpp"
#include "pgcontend/config/value_type.hpp"

#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace pgcontend {

// What the manual says of one key.
struct KeyManual {
    std::string_view name;
    std::string_view section;
    std::string accepted;
    std::string initial;
    std::string help;
    std::vector<std::string_view> words;
};

std::string manual_as_text(const std::vector<KeyManual>& keys);
std::string manual_as_markdown(const std::vector<KeyManual>& keys);

[[noreturn]] void refuse_unknown_key(const Assignment& assignment,
                                     const std::vector<KeyManual>& keys);
[[noreturn]] void refuse_unknown_key(const Assignment& assignment,
                                     const std::vector<std::string_view>& known);

// The keys of a struct: one entry for each field drives parsing, output, help and the manual.
// A key's default is the field's initial value, so the two cannot disagree.
template <class Struct>
class KeyTable {
public:
    struct Accessor {
        std::function<void(Struct&, std::string_view)> set;
        std::function<Value(const Struct&)> get;
    };

    // Heads the keys added after it.
    void section(std::string_view title) { section_ = title; }

    // The field must be able to hold all of `type`'s range. Names are string literals.
    template <class Field, class T>
    void add(std::string_view key, Field Struct::*field, const ValueType<T>& type,
             std::string_view help) {
        accessors_.push_back({
            [field, parse = type.parse](Struct& target, std::string_view text) {
                target.*field = static_cast<Field>(parse(text));
            },
            [field, show = type.show](const Struct& source) {
                return show(static_cast<T>(source.*field));
            },
        });
        manual_.push_back({key, section_, type.accepted, to_text(accessors_.back().get(initial_)),
                           std::string(help), type.words});
    }

    // Adds a key that has no field of its own, just after the key `previous`.
    void insert(std::string_view previous, KeyManual key, Accessor accessor) {
        const Accessor* const before = find(previous);
        if (before == nullptr || find(key.name) != nullptr)
            throw std::logic_error(std::string(key.name) + " must be a new key, after an old one");
        const std::ptrdiff_t place = before - accessors_.data() + 1;
        key.section = manual_[place - 1].section;
        key.initial = to_text(accessor.get(initial_));
        manual_.insert(manual_.begin() + place, std::move(key));
        accessors_.insert(accessors_.begin() + place, std::move(accessor));
    }

    // Throws an InputError that names the assignment's origin and key.
    void apply(Struct& target, const Assignment& assignment) const {
        const Accessor* accessor = find(assignment.key);
        if (!accessor) refuse_unknown_key(assignment, manual_);
        blaming(assignment.origin + ": " + assignment.key,
                [&] { accessor->set(target, assignment.value); });
    }

    std::optional<Value> get(const Struct& source, std::string_view key) const {
        const Accessor* accessor = find(key);
        if (!accessor) return std::nullopt;
        return accessor->get(source);
    }

    std::vector<NamedValue> describe(const Struct& source) const {
        std::vector<NamedValue> values;
        for (std::size_t i = 0; i < manual_.size(); ++i)
            values.push_back({std::string(manual_[i].name), accessors_[i].get(source)});
        return values;
    }

    const std::vector<KeyManual>& manual() const { return manual_; }

private:
    const Accessor* find(std::string_view key) const {
        for (std::size_t i = 0; i < manual_.size(); ++i)
            if (manual_[i].name == key) return &accessors_[i];
        return nullptr;
    }

    Struct initial_{};
    std::string_view section_;
    std::vector<KeyManual> manual_;
    std::vector<Accessor> accessors_; // In step with manual_.
};

}
