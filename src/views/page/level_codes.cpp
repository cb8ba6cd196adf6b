#include "views/page/level_codes.h"

namespace spectrad::web {

std::pair<float, float> extremes_of(std::span<const float> levels) noexcept {
    float least = levels.front(), most = least;
    for (const float level : levels) {
        least = least < level ? least : level;
        most = most > level ? most : level;
    }
    return {least, most};
}

void to_codes(std::span<const float> levels, float top_db, float step_db,
              std::uint8_t* __restrict into) noexcept {
    const float per_db = 1 / step_db;
    for (std::size_t i = 0; i < levels.size(); ++i) {
        const float steps = (top_db - levels[i]) * per_db + 0.5F;
        into[i] = static_cast<std::uint8_t>(static_cast<std::int32_t>(steps));
    }
}

}  // namespace spectrad::web
