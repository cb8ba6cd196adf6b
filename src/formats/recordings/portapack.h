#pragma once

#include "formats/recordings/recording.h"

namespace spectrad {

/// The rate and centre in the .TXT file that a PortaPack writes beside a .C16 or .C8; nothing for
/// any other capture. Throws InputError for a bad value that is not overridden.
Facts read_portapack_notes(const std::filesystem::path& capture,
                           const RecordingOverrides& overrides);

}  // namespace spectrad
