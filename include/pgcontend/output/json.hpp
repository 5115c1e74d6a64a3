// JSON values. nlohmann's library parses and prints them, but its header costs every file that uses
// it many seconds to compile, so only json.cpp does.
#pragma once

#include "pgcontend/config/input_error.hpp"
#include "pgcontend/config/named_value.hpp"

#include <array>
#include <initializer_list>
#include <iosfwd>
#include <optional>
#include <string_view>
#include <vector>

namespace pgcontend::output {

// Of our JSON, CSV and pages. New fields leave it alone; a change of meaning raises it.
inline constexpr int format_version = 1;

// A document is not what its reader expected. It has no remedy: only that reader knows one.
struct ReadError : InputError {
    using InputError::InputError;
};

// Braces make an object, whose members keep their order: {{"tps", 1.5}, {"notes", notes}}.
class Json {
public:
    struct Member;
    using Array = std::vector<Json>;
    using Object = std::vector<Member>;

    Json(); // Null, which becomes an object or an array when it is given a member or an item.
    Json(Value scalar);
    Json(std::string_view text);
    Json(const std::string& text) : Json(std::string_view(text)) {}
    Json(const char* text) : Json(std::string_view(text)) {}
    Json(std::same_as<bool> auto flag) : Json(Value(flag)) {}
    Json(double number);
    template <std::integral T>
    requires(!std::same_as<T, bool>) Json(T number)
        : Json(Value(static_cast<std::int64_t>(number))) {}
    template <class T>
    Json(const std::optional<T>& value) : Json(value ? Json(*value) : Json()) {}
    template <class T>
    Json(const std::vector<T>& items) : Json(Array(items.begin(), items.end())) {}
    template <class T, std::size_t Size>
    Json(const std::array<T, Size>& items) : Json(Array(items.begin(), items.end())) {}
    Json(Array items);
    Json(Object members);
    Json(std::initializer_list<Member> members);
    Json(const std::vector<NamedValue>& members);

    // Defined apart, like the rest, so that a caller compiles a call and no more.
    Json(const Json&);
    Json(Json&&) noexcept;
    Json& operator=(Json other) noexcept;
    ~Json();

    // Adds the member if it is missing, which moves the others.
    Json& operator[](std::string_view key);
    // Sets each of these.
    Json& update(Json members);
    Json& push_back(Json item); // Returns the item, in its place.

    // A pointer is null unless the value is of that type, or has that member.
    bool is_null() const { return value_.index() == 0; }
    const Value* scalar() const { return std::get_if<Value>(&value_); }
    const Array* items() const { return std::get_if<Array>(&value_); }
    Array* items() { return std::get_if<Array>(&value_); }
    const Object* members() const { return std::get_if<Object>(&value_); }
    Object* members() { return std::get_if<Object>(&value_); }
    const Json* find(std::string_view key) const;

    // On one line. Bytes that are not UTF-8, as in a file's name, become U+FFFD.
    std::string dump() const;
    // The same, but that a string is neither quoted nor escaped.
    std::string text() const;
    // The stream's next value, with members sorted by key. Throws a ReadError at `place`.
    static Json read(std::istream& stream, const std::string& place);

private:
    std::variant<std::monostate, Value, Array, Object> value_;
};

struct Json::Member {
    Member(std::string_view name, Json content);

    std::string key;
    Json value;
};

template <class T, class Convert>
Json array_of(const std::vector<T>& items, const Convert& convert) {
    Json array = Json::Array();
    for (const T& item : items)
        array.push_back(convert(item));
    return array;
}

// What a command prints for --json: one line, with `format` and `kind` before the fields.
std::string render_document(std::string_view kind, Json fields);

}
