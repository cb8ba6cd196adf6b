#pragma once

#include "formats/recordings/file_name.h"

namespace spectrad {

struct AuxiFacts {
    Facts facts;
    std::string time_warning;  ///< Set if the file's name gives another time.
};

/// The centre and start in an `auxi` chunk, binary or XML. The file's name makes up for the binary
/// form's 32-bit centre and, if it is in UTC, for its lack of a time zone.
AuxiFacts read_auxi(std::string_view body, const NameFacts& name);

/// The centre and start in the `rcvr` chunk of Perseus.
Facts read_rcvr(std::string_view body);

}  // namespace spectrad
