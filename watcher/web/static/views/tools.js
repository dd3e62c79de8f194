import * as api from "../lib/api.js";
import { h } from "../lib/dom.js";
import { flip, redraw } from "../lib/page.js";
import { ago, t } from "../lib/words.js";
import { badge, button, disclosure, Pager, shortPath, table, toggle } from "../parts/controls.js";
import { action, dialog } from "../parts/feedback.js";
import { preferred, reading, readingSwitch, translationMark } from "../parts/translated.js";
import { translateAgain } from "./translation.js";

const pager = new Pager(50);
const opened = new Set();

export function toolList(server, listed) {
  if (!listed) return null;
  if (listed.error) return h("p.bad", listed.error.message);
  const { name, file, line } = server;
  const { tools, live, seen } = listed;
  const isTranslated = reading.original || tools.some((tool) => tool.translation_state !== "off");
  const again = isTranslated && button(t("Translate again"), translateAgain(name), { kind: "quiet" });
  const test = button(
    t("Test connection"),
    action(() => probe(name)),
    { kind: "quiet" },
  );
  const header = h(
    "header",
    h("span.muted", caption(tools.length, live, seen), file && [" · ", shortPath(`${file}:${line}`, 2)]),
    h(".actions", test, again, isTranslated && readingSwitch()),
  );
  const lines = pager.first(tools, name).map((tool) => toolLine(server, tool));
  return h("section.card.tools", header, h("ul.plain-list", lines), pager.more(tools.length, name));
}

function caption(count, live, seen) {
  if (live) return t("1 tool|{count} tools", { count });
  return seen
    ? t("Tools as last seen, {when}", { when: ago(seen) })
    : t("Its tools show once DSH has connected to it");
}

function toolLine(server, tool) {
  const key = `${server.name} ${tool.name}`;
  const isOpen = opened.has(key);
  const open = () => {
    flip(opened, key);
    redraw();
  };
  const summary = preferred(tool.description, tool.translation);
  const target = api.path`servers/${server.name}/tools/${tool.name}`;
  const flipTool = action(() => api.call("PUT", target, { body: { enabled: tool.hidden } }));
  const label = t("Offer {name} to the model", { name: tool.name });
  const line = h(
    ".tool-line",
    disclosure(isOpen, open, h("code", tool.name), !isOpen && h("span.muted.one-line", summary)),
    translationMark({ state: tool.translation_state, reason: tool.translation_reason }),
    toggle(label, !tool.hidden, flipTool, { disabled: !server.managed }),
  );
  const details = isOpen && h(".tool-details", h("p.as-written", summary), parameters(tool.parameters));
  return h("li", { "data-key": tool.name, class: tool.hidden && "off" }, line, details);
}

function parameters(all) {
  const row = (each) =>
    h(
      "tr",
      h("td", h("code", each.name), " ", each.required && badge(t("required"), "warn")),
      h("td", h("code.muted", each.type, each.default && ` = ${each.default}`)),
      h("td.as-written", preferred(each.description, each.translation)),
    );
  const columns = [[t("Parameter")], [t("Type")], [t("Description")]];
  return all.length
    ? h(".card", table("parameters", columns, all.map(row)))
    : h("p.muted", t("No parameters."));
}

async function probe(name) {
  const { result, reason, tools, stderr } = await api.call("POST", api.path`servers/${name}/probe`);
  const verdict =
    result === "connected"
      ? h("p.good", t("It answers, with 1 tool.|It answers, with {count} tools.", { count: tools.length }))
      : h("p", reason);
  dialog({
    title: t("Connection to {name}", { name }),
    content: [verdict, stderr ? h("pre", stderr) : null],
  });
}
