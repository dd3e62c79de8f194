import { svg } from "../lib/dom.js";

const PATHS = {
  add: "M8 3v10M3 8h10",
  adopt: "M2.5 8h7M7 5l3 3-3 3M10 2.5h2.5a1 1 0 0 1 1 1v9a1 1 0 0 1-1 1H10",
  back: "M10 3.5 5.5 8l4.5 4.5",
  chart: "M3 13.5v-5M8 13.5v-11M13 13.5v-8",
  chevron: "M6 3.5 10.5 8 6 12.5",
  clock: "M14 8A6 6 0 1 1 2 8a6 6 0 0 1 12 0zM8 4.8V8l2.2 1.5",
  close: "M4 4l8 8M12 4l-8 8",
  edit: "M2.5 13.5l.7-3.2 7.6-7.6a1 1 0 0 1 1.4 0l1.1 1.1a1 1 0 0 1 0 1.4l-7.6 7.6zM9.5 4l2.5 2.5",
  export: "M8 10V2.5M5 5.5l3-3 3 3M2.5 10v2.5a1 1 0 0 0 1 1h9a1 1 0 0 0 1-1V10",
  folder: "M2 4a1 1 0 0 1 1-1h3l1.5 2H13a1 1 0 0 1 1 1v6a1 1 0 0 1-1 1H3a1 1 0 0 1-1-1z",
  hint: "M14 8A6 6 0 1 1 2 8a6 6 0 0 1 12 0zM8 7.5V11M8 5.2h.01",
  import: "M8 2.5V10M5 7l3 3 3-3M2.5 10v2.5a1 1 0 0 0 1 1h9a1 1 0 0 0 1-1V10",
  lock: "M3.5 7h9v6.5h-9zM5.5 7V5a2.5 2.5 0 0 1 5 0v2",
  leave: "M6.5 8H14M11 5l3 3-3 3M7 2.5H3.5a1 1 0 0 0-1 1v9a1 1 0 0 0 1 1H7",
  restart: "M13.3 9.3A5.5 5.5 0 1 1 12.5 4.8M13 2v3.3H9.7",
  search: "M11.5 7a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0zM10.3 10.3 14 14",
  server: "M2.5 2.5h11v4.5h-11zM2.5 9h11v4.5h-11zM5 4.75h.01M5 11.25h.01",
  skill: "M8 4C6.5 2.8 4.5 2.7 2 3v9.5c2.5-.3 4.5-.2 6 1 1.5-1.2 3.5-1.3 6-1V3c-2.5-.3-4.5-.2-6 1zM8 4v9.5",
  translate:
    "M2 4h7M5.5 2.5V4M7.5 4c-.7 3-2.5 5-5 6M3.8 6c.8 1.6 2 2.8 3.7 3.6M8.5 14l2.75-6.5L14 14M9.4 12h3.7",
  trash: "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9M6.7 7v4M9.3 7v4",
  warning: "M8 2.2 14.3 13.3H1.7zM8 6.5v3M8 11.4h.01",
};

export function icon(name) {
  return svg(
    `svg.icon.icon-${name}`,
    { viewBox: "0 0 16 16", "aria-hidden": true },
    svg("path", { d: PATHS[name] }),
  );
}
