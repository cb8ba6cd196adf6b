#include "service/web/site.h"

#include <fmt/core.h>

#include "core/endpoint_address.h"
#include "core/text.h"
#include "service/control_requests.h"
#include "views/colour_map.h"
#include "views/page/assets.h"

namespace spectrad::web {
namespace {

constexpr std::string_view socket_path = "/live", control_path = "/control",
                           labels_path = "/labels", clip_path = "/clip";
constexpr std::array live_paths{socket_path, control_path, labels_path, clip_path};
constexpr std::string_view json_type = "application/json";

/// By these a proxy that the config does not name gives itself away.
constexpr auto proxy_fields = std::to_array<std::string_view>(
    {"forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-real-ip"});

constexpr std::array<Named<std::string_view>, 4> content_types{{
    {".html", "text/html; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".svg", "image/svg+xml"},
}};

/// The sources of WebSockets follow.
constexpr std::string_view content_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; connect-src 'self'";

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
    response.fields = {{"Cross-Origin-Resource-Policy", "same-origin"},
                       {"Referrer-Policy", "no-referrer"}};
    return response;
}

HttpResponse json_response(std::string text) {
    return {200,
            std::move(text),
            std::string{json_type},
            {{"Cross-Origin-Resource-Policy", "same-origin"}}};
}

std::string labels_text(const std::vector<BandLabel>& labels) {
    auto all = requests::Json::array();
    for (const auto& [band, label] : labels) {
        auto& entry = all.emplace_back();
        entry["start_hz"] = band.start_hz;
        entry["stop_hz"] = band.stop_hz;
        entry["label"] = label;
    }
    return all.dump();
}

HttpResponse foreign(std::string_view what, std::string_view value) {
    return {403, fmt::format("the {} '{}' is not this daemon's; if it should be, add its name to "
                             "'http.hosts' in the config\n",
                             what, printable(value))};
}

}  // namespace

void Site::configure(const std::optional<std::string>& address, const config::Config& config) {
    auto labels = labels_text(config.labels);
    if (address == address_ && config.page == settings_ && labels == labels_) return;
    audience_.dismiss_all();
    address_ = address;
    settings_ = config.page;
    labels_ = std::move(labels);
    admission_ = {!address || socket_address_of(*address).is_private, settings_.hosts};
}

bool Site::serve(const HttpRequest& request, const HttpServer::Respond& respond) {
    const bool takes_commands = request.path == control_path;
    if (request.only_reads()) {
        auto file = file_at(request.path);
        if (!file && std::ranges::count(live_paths, request.path) == 0) return false;
        if (auto refusal = refuse_viewer(request))
            respond(std::move(*refusal));
        else
            respond(file ? with_policy(std::move(*file), request) : read(request));
    } else if (!takes_commands || request.method != "POST") {
        const std::string allowed = takes_commands ? "GET, HEAD, POST" : "GET, HEAD";
        respond({.status = 405,
                 .body = "this path takes only " + allowed + '\n',
                 .fields = {{"Allow", allowed}}});
    } else if (auto refusal = refuse_command(request)) {
        respond(std::move(*refusal));
    } else {
        tuner_.serve(request.body,
                     [respond](const std::string& reply) { respond(json_response(reply)); });
    }
    return true;
}

HttpResponse Site::with_policy(HttpResponse file, const HttpRequest& request) const {
    const auto sockets = admission_.socket_sources(request.field("host").value_or(""));
    file.fields.emplace_back("Content-Security-Policy", std::string{content_policy} + sockets);
    return file;
}

HttpResponse Site::read(const HttpRequest& request) {
    if (request.path == socket_path) return connect(request);
    if (request.path == labels_path) return json_response(labels_);
    if (request.path == control_path) return describe_controls(request);
    auto refusal = refuse_stranger(request);
    return refusal ? std::move(*refusal) : clips_.serve(request);
}

/// Every page asks, so a refusal is no HTTP error, of which its browser would complain.
HttpResponse Site::describe_controls(const HttpRequest& request) const {
    const auto refusal = refuse_stranger(request);
    if (settings_.control && !refusal) return json_response(tuner_.description());
    requests::Json fields;
    fields["wants_token"] = refusal && !settings_.token.empty();
    fields["control"] = settings_.control;
    return json_response(requests::reply_with(false, fields));
}

std::optional<HttpResponse> Site::refuse_viewer(const HttpRequest& request) const {
    if (!address_ || !settings_.enabled)
        return HttpResponse{404,
                            "the page is off: see 'page' under 'http' in the config; there are "
                            "/metrics and /healthz\n"};
    const auto host = request.field("host").value_or("");
    if (!admission_.admits_viewer(host)) return foreign("host", host);
    return std::nullopt;
}

std::optional<HttpResponse> Site::refuse_origin(const HttpRequest& request) const {
    const auto origin = request.field("origin");
    if (origin && !admission_.admits_origin(*origin, request.field("host").value_or("")))
        return foreign("origin", *origin);
    return std::nullopt;
}

/// For commands and clips, which need more right than looking does.
std::optional<HttpResponse> Site::refuse_stranger(const HttpRequest& request) const {
    if (auto refusal = refuse_origin(request)) return refusal;
    if (const auto site = request.field("sec-fetch-site").value_or("none");
        site != "none" && site != "same-origin")
        return HttpResponse{403, "this request comes from another web site\n"};
    if (!settings_.token.empty()) {
        if (matches_secret(request.field("x-spectrad-token").value_or(""), settings_.token))
            return std::nullopt;
        return HttpResponse{403, "the token is missing or wrong\n"};
    }
    const auto has = [&](std::string_view name) { return request.field(name).has_value(); };
    if (settings_.only_local && std::ranges::none_of(proxy_fields, has)) return std::nullopt;
    return HttpResponse{
        403,
        "from another machine this needs a token: see 'token_file' under 'http' in the config\n"};
}

std::optional<HttpResponse> Site::refuse_command(const HttpRequest& request) const {
    if (auto refusal = refuse_viewer(request)) return refusal;
    if (!settings_.control)
        return HttpResponse{403, "control is off: see 'control' under 'http' in the config\n"};
    if (auto refusal = refuse_stranger(request)) return refusal;
    // No form can send this type, and another site's script only by a leave that it never gets.
    const auto type = request.field("content-type").value_or("");
    if (lower_case(trimmed(type.substr(0, type.find(';')))) != json_type)
        return HttpResponse{415, "a command has the type application/json\n"};
    return std::nullopt;
}

std::optional<HttpResponse> Site::refuse_foreign(const HttpRequest& request) const {
    const auto host = request.field("host").value_or("");
    if (admission_.admits_host(host)) return std::nullopt;
    return foreign("host", host);
}

/// A browser does not tell a page why its WebSocket was refused, so the page asks with a plain GET.
HttpResponse Site::connect(const HttpRequest& request) {
    if (auto refusal = refuse_origin(request)) return std::move(*refusal);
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
