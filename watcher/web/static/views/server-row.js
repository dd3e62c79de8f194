import * as api from "../lib/api.js";
import { h } from "../lib/dom.js";
import { number, t } from "../lib/words.js";
import { badge, disclosure, iconButton, prose, toggle } from "../parts/controls.js";
import { action, dialog } from "../parts/feedback.js";
import { capitalised } from "../parts/notices.js";
import * as form from "./server-form.js";
import { toolList } from "./tools.js";
import * as transfer from "./transfer.js";

function stateOf({ state }) {
  const words = {
    connected: t("Connected"),
    connecting: t("Connecting"),
    unreachable: t("Unreachable"),
    failed: t("Failed"),
    disabled: t("Disabled"),
    stopped: t("Stopped"),
  };
  return h(`span.state.${state}`, words[state]);
}

/** The server's row, and below it why it is down and, when it is open, its tools. */
export function serverRows(server, data, isOpen, open) {
  const { key, name, target, reason, tools, hidden } = server;
  const label = h(
    ".server-label",
    h("span.actions", h("strong", name), marks(server, data)),
    h("code.muted.one-line", { title: target }, target),
  );
  const count = hidden ? `${number(tools - hidden)} / ${number(tools)}` : number(tools);
  const row = h(
    "tr.server",
    { "data-key": key },
    h("td.name", disclosure(isOpen, open, label)),
    h("td.state-cell", stateOf(server)),
    h("td.number", { "data-label": t("Tools") }, server.state === "connected" ? count : h("span.muted", "–")),
    h("td.row-actions", h(".actions", controls(server, data))),
  );
  const why = reason && h("p.reason.as-written", { class: server.state }, prose(capitalised(reason)));
  const details = isOpen && [places(server), toolList(server, data.tools.get(name))];
  return [
    row,
    (why || details) && h("tr.below", { "data-key": `below ${key}` }, h("td", { colspan: 4 }, why, details)),
  ];
}

function marks({ origin, bundle, places, transport }, { profiles }) {
  const owners = { team: t("git source"), "hand-written": t("hand-written"), bundle };
  const isNarrowed = places.length < Object.keys(profiles).length;
  return [
    badge(transport === "stdio" ? "stdio" : "http"),
    owners[origin] && badge(owners[origin], origin === "hand-written" ? "warn" : "neutral"),
    isNarrowed && places.map(({ profile }) => profile && badge(profile, "neutral", t("Profile"))),
  ];
}

function places(server) {
  const place = (each) => each.profile && h("span.place", each.profile, stateOf(each));
  return server.places.length > 1 && h(".places.small.muted", server.places.map(place));
}

function controls(server, { profiles, version }) {
  const { name, origin, state, managed } = server;
  const post = (verb) => action(() => api.call("POST", api.path`servers/${name}/${verb}`));
  const isOn = state !== "disabled";
  const adopt = action(() => transfer.adopt([name]));
  const edit = action(() => form.edit(name, Object.keys(profiles)));
  const isHandWritten = origin === "hand-written";
  return [
    isHandWritten
      ? iconButton("adopt", t("Adopt {name}", { name }), adopt)
      : iconButton("edit", t("Edit {name}", { name }), edit, { disabled: !managed }),
    iconButton("restart", t("Restart {name}", { name }), post("restart"), {
      disabled: !isOn || state === "stopped",
    }),
    iconButton("trash", t("Delete {name}", { name }), () => remove(name, version), { disabled: !managed }),
    toggle(t("Use {name}", { name }), isOn, isHandWritten ? adopt : post(isOn ? "disable" : "enable")),
  ];
}

function remove(name, version) {
  dialog({
    title: t("Delete {name}?", { name }),
    content: h("p", t("Its entry leaves the desired files, with any secrets in it, and DSH disconnects it.")),
    verb: t("Delete"),
    kind: "danger",
    submit: () => api.call("DELETE", api.path`servers/${name}`, { version }),
  });
}
