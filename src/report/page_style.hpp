#pragma once

#include <string_view>

namespace tokenmill {

inline constexpr std::string_view kPageStyle = R"css(
:root {
  color-scheme: light dark;
  --page: #f4f5f7; --card: #fff; --line: #e1e4e9; --text: #1b2029; --quiet: #5d6675;
  --solid: #3569d6; --pale: #a9c0f0; --track: #edf0f5; --loss: #cf6a1c;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #101318; --card: #191d25; --line: #2c323e; --text: #e6e9ef; --quiet: #98a2b3;
    --solid: #6c9bf5; --pale: #36507f; --track: #262c37; --loss: #eb9a55;
  }
}
* { box-sizing: border-box; margin: 0; }
body {
  max-width: 1160px; margin: auto; padding: 28px clamp(10px, 3vw, 28px);
  background: var(--page); color: var(--text);
  font: 14px/1.45 Inter, system-ui, sans-serif;
}
h1 { font-size: 24px; letter-spacing: -.02em; }
h2 { font-size: 16px; }
p, dt, th, small { color: var(--quiet); font-size: 13px; font-weight: 400; }
section, #figures div {
  min-width: 0; padding: 16px; background: var(--card);
  border: 1px solid var(--line); border-radius: 10px;
}
section > p { margin: 2px 0 10px; }
main, #figures { display: grid; gap: 14px; }
main { grid-template-columns: repeat(auto-fit, minmax(min(100%, 440px), 1fr)); }
#figures { grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)); margin: 18px 0 14px; }
#figures dd { font-size: 22px; font-weight: 600; letter-spacing: -.02em; }
#figures small { display: block; letter-spacing: 0; }
.scroll { overflow: auto; max-height: 480px; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 5px 0 5px 14px; text-align: right; }
th { position: sticky; top: 0; background: var(--card); vertical-align: bottom; }
td { border-top: 1px solid var(--line); white-space: nowrap; }
th:first-child, td:first-child { padding-left: 0; text-align: left; }
.name { display: block; min-width: 6em; white-space: pre-wrap; overflow-wrap: anywhere; }
.meter { display: block; width: 100%; min-width: 48px; height: 4px; border-radius: 2px; }
.meter { background: var(--track); fill: var(--solid); }
#drops .meter { fill: var(--loss); }
#sources .meter, #drops .meter { width: 0; min-width: 100%; }
.chart { padding: 12px 12px 4px 44px; }
.chart svg { display: block; width: 100%; overflow: visible; }
.chart line { stroke: var(--line); }
.chart text { fill: var(--quiet); font-size: 12px; text-anchor: middle; }
.chart .y { text-anchor: end; dominant-baseline: middle; }
.solid { fill: var(--solid); }
.pale { fill: var(--pale); }
.chart g:hover { opacity: .7; }
@media (max-width: 480px) {
  body { font-size: 13px; }
  section, #figures div { padding: 12px; }
  th, td { padding-left: 8px; }
}
@media print { .scroll { max-height: none; } section { break-inside: avoid; } }
)css";

}  // namespace tokenmill
