#include "service/web/clip_downloads.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "core/text.h"
#include "sinks/iq/capturing_sink.h"
#include "sinks/iq/clip_folder.h"

namespace spectrad::web {
namespace {

constexpr int most_downloads = 4;
constexpr timeval longest_download_pause{.tv_sec = 30};
constexpr std::string_view no_such_clip =
    "there is no such clip; it may have been deleted to keep under 'max_size'\n";

struct Download {
    FileDescriptor client;
    std::vector<std::string> folders;
    std::string name;
    bool with_body = true;

    bool send_header(std::string_view status, std::string_view fields, std::int64_t bytes) const {
        return try_write_all(client.get(),
                             fmt::format("HTTP/1.1 {}\r\n{}\r\nCache-Control: no-store\r\n"
                                         "X-Content-Type-Options: nosniff\r\n"
                                         "Cross-Origin-Resource-Policy: same-origin\r\n"
                                         "Connection: close\r\nContent-Length: {}\r\n\r\n",
                                         status, fields, bytes));
    }

    void send_file(const FileDescriptor& file, off_t bytes) const {
        const auto fields = fmt::format(
            "Content-Type: application/octet-stream\r\nContent-Disposition: attachment; "
            "filename=\"{}\"",
            name);
        if (!send_header("200 OK", fields, bytes) || !with_body) return;
        for (off_t sent = 0; sent < bytes;) {
            const auto piece = static_cast<std::size_t>(std::min<off_t>(bytes - sent, 1 << 20));
            const auto taken = ::sendfile(client.get(), file.get(), &sent, piece);
            if (taken == 0 || (taken < 0 && errno != EINTR)) return;
        }
    }

    void send() const {
        ::fcntl(client.get(), F_SETFL, 0);
        ::setsockopt(client.get(), SOL_SOCKET, SO_SNDTIMEO, &longest_download_pause,
                     sizeof longest_download_pause);
        for (const auto& folder : folders) {
            const auto file = iq::ClipFolder::open_own(folder, name);
            if (struct stat facts{};
                file && ::fstat(file.get(), &facts) == 0 && S_ISREG(facts.st_mode))
                return send_file(file, facts.st_size);
        }
        if (send_header("404 Not Found", "Content-Type: text/plain; charset=utf-8",
                        std::ssize(no_such_clip)) &&
            with_body)
            std::ignore = try_write_all(client.get(), no_such_clip);
    }
};

/// As the names of all clips are. It goes into a header.
bool is_plain_name(std::string_view name) {
    return !name.empty() && !name.starts_with('.') &&
           lower_case(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.") ==
               std::string::npos;
}

}  // namespace

HttpResponse ClipDownloads::serve(const HttpRequest& request) {
    const auto download = std::make_shared<Download>();
    download->name = request.parameter("name");
    download->with_body = request.method == "GET";
    const auto pipeline = request.parameter("pipeline");
    for (const auto& runner : supervisor_.runners())
        for (const auto& sink : runner->analysis->sinks())
            if (const auto* const clips = dynamic_cast<const CapturingSink*>(sink.get());
                clips && runner->identity.pipeline == pipeline)
                download->folders.push_back(clips->folder());

    if (download->folders.empty())
        return {404, fmt::format("no pipeline {} keeps clips\n", config::in_quotes(pipeline))};
    if (!is_plain_name(download->name)) return {404, std::string{no_such_clip}};
    if (under_way_ >= most_downloads)
        return {503,
                fmt::format("{} clips are being downloaded, which is the limit\n", most_downloads)};
    return {.take_over = [this, download](const FileDescriptor& client) {
        download->client = FileDescriptor{::fcntl(client.get(), F_DUPFD_CLOEXEC, 0)};
        in_background("download", [this, download] {
            try {
                download->send();
            } catch (const std::exception&) {
                // Out of memory: the client sees its connection close.
            }
            --under_way_;
        });
        ++under_way_;  // Only now, since a thread may not be had.
    }};
}

}  // namespace spectrad::web
