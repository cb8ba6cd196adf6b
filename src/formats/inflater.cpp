#include "formats/inflater.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>

#include "core/errors.h"

namespace spectrad {

Inflater::Inflater()
    : stream_{new z_stream{}, [](z_stream* stream) {
                  inflateEnd(stream);
                  delete stream;
              }} {
    constexpr int with_gzip_header = 16;
    if (inflateInit2(stream_.get(), MAX_WBITS + with_gzip_header) != Z_OK) throw std::bad_alloc{};
}

std::string_view Inflater::unpack(std::string_view& packed) {
    // `gzip >>` adds a stream after the last, and some writers pad with zeros.
    if (between_streams_)
        packed.remove_prefix(std::min(packed.find_first_not_of('\0'), packed.size()));
    if (between_streams_ && packed.empty()) return {};
    stream_->next_in = reinterpret_cast<const Bytef*>(packed.data());
    stream_->avail_in = static_cast<uInt>(packed.size());
    stream_->next_out = reinterpret_cast<Bytef*>(made_.data());
    stream_->avail_out = static_cast<uInt>(made_.size());
    const int status = inflate(stream_.get(), Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
        throw InputError{"is damaged: gzip cannot unpack it"};
    packed.remove_prefix(packed.size() - stream_->avail_in);
    const std::string_view made{made_.data(), made_.size() - stream_->avail_out};
    between_streams_ = status == Z_STREAM_END;
    if (between_streams_) inflateReset(stream_.get());
    return made;
}

void Inflater::restart() noexcept {
    inflateReset(stream_.get());
    between_streams_ = false;
}

}  // namespace spectrad
