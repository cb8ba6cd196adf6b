#pragma once

#include <string>
#include <string_view>

namespace spectrad {

enum class EndpointRole { bind, connect };

/// Checks a ZeroMQ address and returns it in one spelling, so that equal endpoints compare equal.
/// Throws InputError.
std::string checked_endpoint(std::string_view address, EndpointRole role);

}  // namespace spectrad
