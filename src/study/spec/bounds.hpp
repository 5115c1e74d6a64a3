// What a constant in a partition's bound means depends on its column: '900' is less than '1000' in
// a bigint, and greater in a text.
#pragma once

#include "pgcontend/study/spec/sql.hpp"

namespace pgcontend::spec {

// By the first word of the type's name, in lower case.
Ordering ordering_of(std::string_view type);

// With constants that compare as the key's types do, and those of a list in order.
Bound typed(Bound bound, const std::vector<Ordering>& key);

}
