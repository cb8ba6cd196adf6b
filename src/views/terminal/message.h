#pragma once

#include <string>

#include "formats/wire_reader.h"

namespace spectrad::watch {

std::string json_line(WireMessage message);
std::string summary_line(const WireMessage& message);

}  // namespace spectrad::watch
