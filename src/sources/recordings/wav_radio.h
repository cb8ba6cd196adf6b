#pragma once

#include "sources/recordings/facts.h"

namespace spectrad {

/// The centre and start in an `auxi` chunk, binary or XML. `named` is what the file's name says,
/// which makes up for the binary form's 32-bit centre and for its lack of a time zone.
Facts read_auxi(std::string_view body, const Facts& named);

/// The centre and start in the `rcvr` chunk of Perseus.
Facts read_rcvr(std::string_view body);

}  // namespace spectrad
