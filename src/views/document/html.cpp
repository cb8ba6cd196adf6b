#include "views/document/html.h"

#include <fmt/core.h>

#include "core/text.h"

namespace spectrad::report {
namespace {

constexpr std::string_view style_sheet = R"(
*{box-sizing:border-box;-webkit-print-color-adjust:exact;print-color-adjust:exact}
html{-webkit-text-size-adjust:100%;--faint:#5a5e64;--rule:#e4e6e9;--blue:#1552a1;
--gap:repeating-linear-gradient(135deg,#d0d0d0 0 2px,#ececec 2px 5px)}
body{max-width:1040px;margin:0 auto;padding:32px 24px;background:#fff;color:#202124;
font:15px/1.5 system-ui,sans-serif;overflow-wrap:break-word}
h1{font-size:28px;line-height:1.2;margin:2px 0 6px}
h2{font-size:19px;margin:40px 0 4px;break-after:avoid}
p{margin:0 0 12px;color:var(--faint)}h2+p{break-after:avoid}
header>small{color:var(--blue);font-weight:600;letter-spacing:.06em;text-transform:uppercase}
.cards{display:grid;grid-template-columns:repeat(4,minmax(0,1fr));gap:12px;margin:20px 0}
.cards div{border:1px solid var(--rule);border-radius:8px;padding:10px 14px}
.cards b{display:block;font-size:clamp(16px,2.3vw,22px);line-height:1.3}
.cards span,footer{display:block;font-size:13px;color:var(--faint)}
aside{border-left:4px solid #e8842c;background:#fdf5ed;padding:8px 14px;margin:12px 0}
dl{display:grid;grid-template-columns:190px minmax(0,1fr);margin:8px 0}
dt,dd{margin:0;padding:7px 0;border-top:1px solid var(--rule);break-inside:avoid}
dt{font-weight:600}dd span{display:block;font-size:13px;color:var(--faint)}
footer{margin-top:32px}
figure{margin:12px 0 20px;padding:0 18px 0 74px;font-size:12px;break-inside:avoid}
figcaption{text-align:center;color:var(--faint);margin-top:24px}
.dated figcaption{margin-top:38px}
.area{position:relative;height:170px;outline:1px solid #9aa0a6}
.tall .area{height:480px}.middle .area{height:280px}
.area img,.area svg,.area i,.area span,.lanes *{position:absolute}
.area img,.area svg{left:0;top:0;width:100%;height:100%}
.area img{image-rendering:pixelated}
.area path{fill:none;stroke-width:1.3;stroke-linejoin:round;stroke-linecap:round;
vector-effect:non-scaling-stroke}
.area i{bottom:0;background:var(--blue);min-width:1px;min-height:1px}
.area i.pale{background:#c9ddf4}.area i.gap,.gap{background:var(--gap)}
.x,.y{white-space:pre;line-height:1.15;font-variant-numeric:tabular-nums}
.x{top:100%;padding-top:7px;transform:translateX(-50%);text-align:center;
background:linear-gradient(#9aa0a6,#9aa0a6) top/1px 5px no-repeat}
.y{right:100%;padding-right:8px;margin-top:-7px;text-align:right;
background:linear-gradient(#9aa0a6,#9aa0a6) right 7px/5px 1px no-repeat}
.x small:not(.phone),.y small{display:block}.x small,.y small{font-size:10px;color:var(--faint)}
.key{display:flex;flex-wrap:wrap;gap:2px 16px;margin-bottom:8px;color:var(--faint)}
.key i{display:inline-block;width:18px;height:9px;margin:0 5px}
.key .ramp{width:130px}.key>:first-child{margin-right:auto}
.lanes{position:relative;margin-bottom:3px}
.lanes i{height:3px;min-width:2px;background:currentColor}
.lanes span{margin-bottom:3px;text-align:center;white-space:nowrap;overflow:hidden;
text-overflow:ellipsis}
.lanes .a{color:#18794e}.lanes .b{color:#7048a8}.phone{display:none}
.scroll{overflow-x:auto;margin-bottom:12px}
table{border-collapse:collapse;width:100%;font-size:13px;font-variant-numeric:tabular-nums}
th,td{padding:5px 8px;text-align:right;border-bottom:1px solid var(--rule)}
td{white-space:nowrap}tr{break-inside:avoid}
thead th{color:var(--faint);font-weight:500;vertical-align:bottom;border-color:#9aa0a6}
tr>:first-child{text-align:left;padding-left:0;min-width:110px;max-width:260px}
tbody th{font-weight:600}td small,th small{display:block;font-weight:400;color:var(--faint)}
.hours{table-layout:fixed}.hours tr>*{padding:0;border:1px solid #fff;text-align:center}
.hours tr>:first-child{width:20%;padding-right:6px;font-weight:400;white-space:nowrap;
text-align:left;overflow:hidden;text-overflow:ellipsis}
.hours i{display:block;height:20px}
.c0{background:#f3f5f8}.c1{background:#c9ddf4}.c2{background:#93bbe8}
.c3{background:#5590d3}.c4{background:#2562b0}.c5{background:#0c356e}
@media screen and (max-width:640px){
body{padding:18px 12px}h1{font-size:22px}
.cards{grid-template-columns:repeat(2,minmax(0,1fr));gap:8px}.cards b{font-size:18px}
dl{display:block}dd{border:0;padding-top:0}dt{padding-bottom:0}
figure{padding:0 14px 0 60px;font-size:11px}.key{margin-left:-60px}
.tall .area{height:320px}.middle .area{height:200px}.area{height:130px}
.desk{display:none}.phone{display:block}
.hours{font-size:11px}.hours tr>:first-child{width:30%}
.hours thead th:not(:nth-child(3n+2)):not(:first-child){visibility:hidden}
.hours thead th{overflow:visible;white-space:nowrap}}
@page{margin:14mm}
@media print{.cards b{font-size:16px}.cards span,dd span,figure,footer{font-size:10.5px}
body{padding:0;font-size:12px}.tall .area{height:420px}.scroll{overflow:visible}
table{font-size:10px}th,td{padding:3px 5px}h2{margin-top:24px}.hours i{height:14px}}
)";

}  // namespace

Html::Html(std::string_view text) {
    for (const char letter : printable(text)) {
        if (std::string_view{"<>&\"'"}.find(letter) == std::string_view::npos)
            markup_ += letter;
        else
            markup_ += fmt::format("&#{};", int{letter});
    }
}

Html Html::element(std::string_view opening, const Html& content) {
    return from_markup(
        fmt::format("<{}>{}</{}>", opening, content.markup_, opening.substr(0, opening.find(' '))));
}

Html Html::from_markup(std::string markup) {
    Html html;
    html.markup_ = std::move(markup);
    return html;
}

Html table(std::string_view style, const std::vector<Html>& headings,
           const std::vector<std::vector<Html>>& rows) {
    Html head, body;
    for (const auto& heading : headings) head += Html::element("th", heading);
    for (const auto& row : rows) {
        Html cells;
        for (const auto& cell : row)
            cells += Html::element(&cell == row.data() ? "th" : "td", cell);
        body += Html::element("tr", cells) + Html::from_markup("\n");
    }
    return Html::element("div class=\"scroll\"",
                         Html::element(fmt::format("table class=\"{}\"", style),
                                       Html::element("thead", Html::element("tr", head)) +
                                           Html::element("tbody", body)));
}

std::string document(std::string_view title, const Html& body) {
    return fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{}</title><style>{}</style></head>
<body>{}</body></html>
)",
                       Html{title}.markup(), style_sheet, body.markup());
}

}  // namespace spectrad::report
