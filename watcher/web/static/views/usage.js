import * as api from "../lib/api.js";
import { h } from "../lib/dom.js";
import { reload } from "../lib/page.js";
import { ago, compact, number, percent, size, t } from "../lib/words.js";
import { columns, sparkline } from "../parts/charts.js";
import { badge, button, empty, heading, Pager, segments, table } from "../parts/controls.js";
import { action, toast } from "../parts/feedback.js";
import { icon } from "../parts/icons.js";

export const title = () => t("Usage");
export const symbol = "chart";
export const flows = ["usage", "reconcile", "servers"];

const pager = new Pager(15);
let since = "";

export const load = (server) => api.get("stats", { since, server });

const sum = (values) => values.reduce((total, value) => total + value, 0);
const failedOf = (counts) => sum(Object.values(counts.errors));

export function draw(stats, server) {
  const choose = (choice) => {
    since = choice;
    reload();
  };
  const period = segments(
    t("Period"),
    { "7d": t("7 days"), "30d": t("30 days"), "": t("All time") },
    since,
    choose,
  );
  if (server) {
    const counts = stats.servers[server] ?? { calls: 0, errors: {}, tools: {}, failures: [] };
    return [
      h("a.back", { href: "#/usage" }, icon("back"), t("All servers")),
      heading(server, t("Calls and failures of this server."), period),
      chart(stats.days, [counts]),
      counts.failures.length > 0 &&
        panel("failures", t("Failures by class"), counts.failures.map(failureClass)),
      calls("tools", t("Tool"), counts.tools, (name) => h("code", name)),
      unusedTools(stats.context[server]?.unused_tools ?? []),
    ];
  }
  const top = heading(title(), t("Counted from DSH's own session logs."), period);
  if (![stats.servers, stats.skills, stats.tokens].some((part) => Object.keys(part).length)) {
    const advice = t("Calls, skill loads and tokens show here as soon as a conversation in DSH uses them.");
    return [top, h(".card", empty(symbol, t("Nothing counted yet"), advice)), unusedServers(stats)];
  }
  const link = (name) => h("a", { href: api.path`#/usage/${name}` }, name);
  return [
    top,
    chart(stats.days, Object.values(stats.servers)),
    calls("servers", t("Server"), stats.servers, link, stats.context),
    unusedServers(stats),
    h(".halves", skills(stats.skills), tokens(stats.tokens)),
  ];
}

function panel(key, label, content, remark) {
  return h(
    "section.card",
    { "data-key": key },
    h("header", h("h2", label), remark && h("p.small.muted", remark)),
    content,
  );
}

/** A paged table with a row for each of `entries`, or nothing if there are none. */
function listing(key, headings, entries, cells) {
  const row = ([name, value]) =>
    h(
      "tr",
      { "data-key": name },
      cells(name, value).map((cell, index) => h("td", { class: headings[index][1] }, cell)),
    );
  return (
    entries.length > 0 && [
      table("counts", headings, pager.first(entries, key).map(row)),
      pager.more(entries.length, key),
    ]
  );
}

const card = (key, content) => content && h("section.card", { "data-key": key }, content);

function chart(days, counts) {
  const [total, failed] = [sum(counts.map((each) => each.calls)), sum(counts.map(failedOf))];
  const figure = (label, value) => h("", h("dt.small.muted", label), h("dd", value));
  const figures = h(
    "dl.figures",
    figure(t("Calls"), number(total)),
    figure(t("Failed"), number(failed)),
    figure(t("Failed share"), percent(failed / (total || 1))),
  );
  const legend = h(
    "p.legend.small.muted",
    t("Last 14 days"),
    h("span.calls", t("Calls")),
    h("span.errors", t("Failed")),
  );
  return h("section.card", { "data-key": "chart" }, h("header", figures, legend), columns(days));
}

function calls(key, label, counts, named, context) {
  const headings = [
    [label],
    [t("Last 14 days"), "trend"],
    [t("Calls"), "number"],
    [t("Failed"), "number"],
    [t("Mean time"), "number wide-only"],
    [t("Last used"), "number when wide-only"],
  ];
  if (context) headings.splice(5, 0, [t("Context"), "number wide-only"]);
  const cells = (name, each) => {
    const share = failedOf(each) / (each.calls || 1);
    const bytes = context?.[name]?.schema_bytes;
    return [
      named(name),
      sparkline(each.daily),
      number(each.calls),
      h("span", { class: share >= 0.1 ? "bad" : !share && "muted" }, percent(share)),
      each.mean_seconds === null ? "–" : `${number(Math.round(each.mean_seconds * 1000))} ms`,
      ...(context ? [bytes ? size(bytes) : "–"] : []),
      h("span.muted", each.last_used && ago(each.last_used)),
    ];
  };
  return card(key, listing(key, headings, Object.entries(counts), cells));
}

function failureClass(failure) {
  const names = {
    network: t("Network"),
    auth: t("Authorisation"),
    params: t("Parameters"),
    server: t("Server error"),
    cancelled: t("Cancelled"),
    unknown: t("Unknown"),
  };
  const sample = ({ code, sample: text, tool, last_seen }) =>
    h(
      "li",
      h("code.muted", tool),
      code && badge(code, "bad", t("Code")),
      h("code.sample", text),
      h("span.small.muted", ago(last_seen)),
    );
  const top = h(
    ".actions",
    h("h3", names[failure.class]),
    badge(number(failure.count)),
    h("span.muted", failure.explanation),
  );
  return h(".failure-class", top, h("ul.plain-list", failure.samples.map(sample)));
}

function unusedServers({ context, never_used }) {
  const entries = never_used.map((name) => [name, context[name]]).filter(([, each]) => each.enabled);
  entries.sort(([, a], [, b]) => b.schema_bytes - a.schema_bytes);
  const disable = (name) => async () => {
    await api.call("POST", api.path`servers/${name}/disable`);
    toast(t("{name} is disabled.", { name }));
  };
  const headings = [
    [t("Server")],
    [t("Tools"), "number"],
    [t("Context"), "number"],
    [h("span.unseen", t("Actions")), "number"],
  ];
  const cells = (name, { tools, schema_bytes }) => [
    name,
    tools ?? "–",
    schema_bytes ? size(schema_bytes) : "–",
    button(t("Disable"), action(disable(name)), { kind: "quiet" }),
  ];
  const content = listing("unused", headings, entries, cells);
  return (
    content &&
    panel("unused", t("Never used"), content, t("Their tool schemas go into every request all the same."))
  );
}

function unusedTools(names) {
  const remark = t("Switch them off under Servers to save context.");
  return (
    names.length > 0 &&
    panel(
      "unused",
      t("Never used"),
      h(
        ".actions.names",
        names.map((name) => h("code", name)),
      ),
      remark,
    )
  );
}

function skills(counts) {
  const headings = [[t("Skill")], [t("Last 14 days"), "trend"], [t("Loads"), "number"]];
  const cells = (name, each) => [name, sparkline(each.daily), number(each.calls)];
  return card("skills", listing("skills", headings, Object.entries(counts), cells));
}

function tokens(counts) {
  const kinds = {
    input: t("Input"),
    output: t("Output"),
    cache_read: t("Cache read"),
    cache_write: t("Cache write"),
  };
  const headings = [
    [t("Tokens by model")],
    ...Object.values(kinds).map((label, index) => [label, index < 2 ? "number" : "number wide-only"]),
  ];
  const cells = (name, each) => [
    name,
    ...Object.keys(kinds).map((kind) => h("span", { title: number(each[kind]) }, compact(each[kind]))),
  ];
  return card("tokens", listing("tokens", headings, Object.entries(counts), cells));
}
