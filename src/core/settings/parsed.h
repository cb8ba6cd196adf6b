#pragma once

#include "core/errors.h"
#include "core/settings/section.h"

namespace spectrad::config {

/// What `parse` makes of the text. Its InputError is given the key and the place.
template <class Parse>
auto parsed(const Value& value, Parse parse) {
    const auto& text = value.text();
    try {
        return parse(text);
    } catch (const InputError& cause) {
        throw value.error(std::string{"is wrong: "} + cause.what());
    }
}

}  // namespace spectrad::config
