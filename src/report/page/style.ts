export const STYLE = `
:root { color-scheme: light dark; --page: #fff; --card: #f6f7f9; --ink: #1b1f24; --soft: #59636e; --rule: #d5dae0; --track: #e6e9ed;
  --pass: #17753a; --fail: #c3262e; --skip: #8a6100; --mark: #fff2bd; --added: #dcf7e3; --removed: #ffe3e1; }
@media (prefers-color-scheme: dark) {
  :root { --page: #0f1318; --card: #181e26; --ink: #e6eaef; --soft: #9aa5b1; --rule: #333c47; --track: #232b35;
    --pass: #4cc26f; --fail: #ff7b72; --skip: #e0b341; --mark: #453a12; --added: #143422; --removed: #461c1e; }
}
body { margin: 0 auto; max-width: 62rem; padding: 2rem 1.25rem; font: 15px/1.5 system-ui, sans-serif; background: var(--page); color: var(--ink); overflow-wrap: anywhere; }
h1 { margin: 0; font-size: 1.7rem; line-height: 1.25; }
h2 { margin: 2rem 0 0.5rem; font-size: 1.2rem; }
h3, summary { margin: 1rem 0 0.25rem; font-size: 1rem; font-weight: 600; }
summary { cursor: pointer; }
a { color: inherit; }
p, ul { margin: 0.4rem 0; }
li, .reason { white-space: pre-line; }
header { border-left: 6px solid currentColor; padding-left: 1rem; }
header > :not(h1) { color: var(--ink); }
header .soft, .soft { color: var(--soft); font-weight: normal; }
.pass { color: var(--pass); } .fail { color: var(--fail); } .skip { color: var(--skip); }
article { margin-top: 2rem; padding: 0.25rem 1.25rem 1rem; border: 1px solid var(--rule); border-radius: 8px; }
article h2 { margin-top: 1rem; }
pre { margin: 0.4rem 0; padding: 0.6rem 0; max-height: 32rem; overflow: auto; border-radius: 6px; background: var(--card); font: 13px/1.45 ui-monospace, monospace; }
pre > span { display: block; min-width: max-content; min-height: 1.45em; padding: 0 0.8rem; }
pre i { display: inline-block; width: 4.5ch; margin-right: 2ch; text-align: right; font-style: normal; color: var(--soft); user-select: none; }
.marked { background: var(--mark); } .added { background: var(--added); } .removed { background: var(--removed); }
table { width: 100%; border-collapse: collapse; }
th, td { padding: 0.15rem 0.6rem 0.15rem 0; text-align: left; }
.pins td, .pins th { border-bottom: 1px solid var(--rule); }
.ranking td { padding: 0 1rem 0 0; }
.ranking td:nth-child(2) { width: 42%; padding-right: 2rem; }
.ranking svg { display: block; width: 100%; height: 30px; overflow: visible; fill: currentColor; font-size: 12px; text-anchor: middle; }
.grid { stroke: var(--rule); } .level { stroke: var(--ink); stroke-width: 2; stroke-dasharray: 6 4; }
.runs { table-layout: fixed; font-size: 13px; }
.runs td { overflow: hidden; white-space: nowrap; text-overflow: ellipsis; }
.runs th { padding-top: 0.7rem; }
.runs svg { display: block; width: 100%; height: 12px; background: var(--track); fill: currentColor; }
`;
