// Reads PostgreSQL's parse tree of one statement, so that no clause can be overlooked: each
// accessor consumes the field that it returns, and finish() refuses whatever is left.
#pragma once

#include "pgcontend/sql/token.hpp"

#include <nlohmann/json.hpp>

#include <deque>
#include <string>

namespace pgcontend::spec {

// The errors here are InputErrors that leave the place to the caller.
class ParseTree {
public:
    // Types and fields have the names that they have in PostgreSQL's parsenodes.h.
    class Node {
    public:
        Node(ParseTree& tree, nlohmann::json value);

        // Empty where the field that holds it can have only one type.
        const std::string& type() const { return type_; }
        bool has(const char* field) const { return fields_->contains(field); }

        // A field that is absent reads as false, zero or empty.
        bool flag(const char* field) const;
        std::int64_t number(const char* field) const;
        std::string text(const char* field) const;
        Node child(const char* field) const;
        std::vector<Node> list(const char* field) const;
        // Consumes `field` only if it has this text.
        bool accept(const char* field, std::string_view text) const;
        void ignore_the_rest() const { fields_->clear(); }

        // Of an A_Const that has "ival".
        std::int64_t integer() const;

    private:
        nlohmann::json take(const char* field, nlohmann::json absent) const;

        ParseTree* tree_;
        std::string type_;
        nlohmann::json* fields_;
    };

    // `statement` must outlive it.
    explicit ParseTree(const std::string& statement);

    const Node& root() const { return root_; }
    void finish() const;

private:
    std::string_view statement_;
    std::vector<sql::Token> tokens_;
    std::deque<nlohmann::json> unread_; // The fields of each node that has been reached.
    Node root_;
};

[[noreturn]] void refuse_unsupported(std::string_view what);

}
