#include "service/web/site.h"

#include <fmt/core.h>

#include "core/endpoint_address.h"
#include "core/text.h"
#include "views/colour_map.h"
#include "views/page/assets.h"

namespace spectrad::web {
namespace {

constexpr std::string_view socket_path = "/live";

constexpr std::array<Named<std::string_view>, 4> content_types{{
    {".html", "text/html; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".svg", "image/svg+xml"},
}};

constexpr std::string_view content_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/// page/colours.d.ts declares it.
std::string colours_module() {
    std::string text = "export const colours = [";
    for (const auto& [red, green, blue] : colour_map())
        text += fmt::format("[{},{},{}],", red, green, blue);
    return text + "];\n";
}

std::optional<std::string> content_of(std::string_view name) {
    if (name == "colours.js") return colours_module();
    for (const auto& asset : page_assets())
        if (asset.name == name) return std::string{asset.content};
    return std::nullopt;
}

std::optional<HttpResponse> file_at(std::string_view path) {
    if (!path.starts_with('/')) return std::nullopt;
    const auto name = path == "/" ? "index.html" : path.substr(1);
    auto content = content_of(name);
    if (!content) return std::nullopt;
    HttpResponse response{.body = std::move(*content)};
    for (const auto& type : content_types)
        if (name.ends_with(type.name)) response.content_type = type.value;
    response.fields = {{"Content-Security-Policy", std::string{content_policy}},
                       {"Cross-Origin-Resource-Policy", "same-origin"},
                       {"Referrer-Policy", "no-referrer"}};
    return response;
}

HttpResponse foreign(std::string_view what, std::string_view value) {
    return {403, fmt::format("the {} '{}' is not this daemon's; if it should be, add its name to "
                             "'http.hosts' in the config\n",
                             what, printable(value))};
}

}  // namespace

void Site::configure(const std::optional<std::string>& address,
                     const config::PageSettings& settings) {
    if (address == address_ && settings == settings_) return;
    audience_.dismiss_all();
    address_ = address;
    settings_ = settings;
    admission_ = {!address || socket_address_of(*address).is_private, settings.hosts};
}

std::optional<HttpResponse> Site::serve(const HttpRequest& request) {
    auto file = file_at(request.path);
    if (!file && request.path != socket_path) return std::nullopt;
    if (!address_ || !settings_.enabled)
        return HttpResponse{404,
                            "the page is off: see 'page' under 'http' in the config; there are "
                            "/metrics and /healthz\n"};
    const auto host = request.field("host").value_or("");
    if (!admission_.admits_viewer(host)) return foreign("host", host);
    return file ? std::move(*file) : connect(request);
}

std::optional<HttpResponse> Site::refuse_foreign(const HttpRequest& request) const {
    const auto host = request.field("host").value_or("");
    if (admission_.admits_host(host)) return std::nullopt;
    return foreign("host", host);
}

/// A browser does not tell a page why its WebSocket was refused, so the page asks with a plain GET.
HttpResponse Site::connect(const HttpRequest& request) {
    const auto origin = request.field("origin");
    if (origin && !admission_.admits_origin(*origin, request.field("host").value_or("")))
        return foreign("origin", *origin);
    if (audience_.is_full())
        return {503, fmt::format("the daemon already has {} viewers, which is its limit\n",
                                 Audience::most_viewers)};
    if (lower_case(request.field("upgrade").value_or("")) != "websocket")
        return {.status = 426,
                .body =
                    "a proxy must pass WebSockets on, and its name must be in 'http.hosts' in "
                    "the config\n",
                .fields = {{"Upgrade", "websocket"}}};
    return {.take_over = [this, request](const FileDescriptor& client) {
        audience_.admit(client, request);
    }};
}

}  // namespace spectrad::web
