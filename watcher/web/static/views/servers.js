import * as api from "../lib/api.js";
import { h } from "../lib/dom.js";
import { flip, matches, redraw, reload } from "../lib/page.js";
import { t } from "../lib/words.js";
import { button, empty, heading, Pager, searchBox, table } from "../parts/controls.js";
import { action } from "../parts/feedback.js";
import { notice } from "../parts/notices.js";
import { reading } from "../parts/translated.js";
import * as form from "./server-form.js";
import { serverRows } from "./server-row.js";
import * as transfer from "./transfer.js";

export const title = () => t("Servers");
export const symbol = "server";
export const flows = ["reconcile", "servers", "source", "translation"];

// A server in several profiles shows the first of these that it is in.
const URGENCY = ["failed", "unreachable", "connecting", "connected", "stopped", "disabled"];

const pager = new Pager(40);
const opened = new Set();
let search = "";

export async function load() {
  const toolsOf = async (name) => {
    const asked = api.get(api.path`servers/${name}/tools`, { original: reading.original });
    return [name, await asked.catch((error) => ({ error }))];
  };
  const [status, ...tools] = await Promise.all([api.get("servers"), ...[...opened].map(toolsOf)]);
  const servers = gather(status);
  for (const name of opened) if (!servers.some((server) => server.name === name)) opened.delete(name);
  return { ...status, servers, tools: new Map(tools) };
}

/** One server for each name and owner, with the `places` that it has in the profiles. */
function gather({ profiles, unplaced }) {
  const groups = [...Object.entries(profiles), [null, { servers: unplaced }]];
  const places = groups.flatMap(([profile, { servers }]) =>
    Object.entries(servers).flatMap(([name, entry]) =>
      [entry, ...entry.shadowed].map((each) => ({ ...each, name, profile, key: `${each.origin} ${name}` })),
    ),
  );
  const merged = (same) => {
    const [leading] = same.toSorted((a, b) => URGENCY.indexOf(a.state) - URGENCY.indexOf(b.state));
    return { ...leading, places: same };
  };
  const byName = new Intl.Collator("en", { numeric: true }).compare;
  return [...Map.groupBy(places, (place) => place.key).values()]
    .map(merged)
    .sort((a, b) => byName(a.name, b.name));
}

export function draw(data) {
  const { servers, profiles } = data;
  const add = button(t("Add server"), () => form.add(Object.keys(profiles)), {
    symbol: "add",
    kind: "primary",
  });
  const paste = button(t("Import"), transfer.importServers, { symbol: "import" });
  if (!servers.length) {
    const advice = t(
      "Add one here, or paste the JSON from another MCP client. DSH picks it up without a restart.",
    );
    return [
      heading(title(), summary(data)),
      h(".card", empty(symbol, t("No servers yet"), advice, paste, add)),
    ];
  }
  const copy = button(t("Export"), action(transfer.exportServers), { symbol: "export" });
  return [heading(title(), summary(data), paste, copy, add), adoptionOffer(servers), list(data)];
}

function summary({ servers, profiles }) {
  const running = Object.keys(profiles).filter((name) => profiles[name].running);
  const count = servers.length;
  if (!running.length) return t("DSH is not running. Servers connect when it starts.");
  const connected = servers.filter((server) => server.state === "connected").length;
  const where = t("DSH is running: {profiles}", { profiles: running.join(", ") });
  return count ? `${t("{connected} of {count} connected", { connected, count })} · ${where}` : where;
}

function adoptionOffer(servers) {
  const count = servers.filter((server) => server.origin === "hand-written").length;
  const cause = t("{count} servers are hand-written rows in DSH's config", { count });
  const offer = { severity: "hint", cause, fix: t("Adopt them to edit and switch them here.") };
  return (
    count > 1 &&
    notice(
      offer,
      button(
        t("Adopt all"),
        action(() => transfer.adopt()),
      ),
    )
  );
}

function list(data) {
  const found = data.servers.filter((server) => matches(search, server.name, server.target, server.state));
  const box = searchBox(t("Search servers"), search, (text) => {
    search = text;
    redraw();
  });
  const columns = [
    [t("Server"), "name"],
    [t("State"), "state-cell"],
    [t("Tools"), "number"],
    [h("span.unseen", t("Actions")), "row-actions"],
  ];
  const rows = (server) => {
    const open = () => {
      flip(opened, server.name);
      redraw();
      reload();
    };
    return serverRows(server, data, opened.has(server.name), open);
  };
  const content = found.length
    ? [table("servers", columns, pager.first(found).map(rows)), pager.more(found.length)]
    : empty("search", t("Nothing matches"), t("Try fewer words."));
  return [(search || data.servers.length > 8) && box, h(".card", content)];
}
