#include "views/pictures/png.h"

#include <png.h>

#include <memory>
#include <stdexcept>

namespace spectrad::report {

std::string as_png(const Canvas& canvas) {
    static_assert(sizeof(Rgb) == 3);
    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    image.width = canvas.width();
    image.height = canvas.height();
    image.format = PNG_FORMAT_RGB;
    // A waterfall is mostly noise in 256 colours, which packs better without PNG's filters.
    image.flags = PNG_IMAGE_FLAG_FAST;

    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
    const auto room = std::make_unique_for_overwrite<char[]>(size);
    if (!png_image_write_to_memory(&image, room.get(), &size, 0, canvas.pixels().data(), 0,
                                   nullptr))
        throw std::runtime_error{std::string{"cannot make the PNG: "} + image.message};
    return {room.get(), size};
}

}  // namespace spectrad::report
