// Servers coming in and going out: import, export, and adopting hand-written rows.

import * as api from "../lib/api.js";
import { h, update } from "../lib/dom.js";
import { debounced } from "../lib/page.js";
import { t } from "../lib/words.js";
import { badge, button, prose } from "../parts/controls.js";
import { action, dialog, diff, toast } from "../parts/feedback.js";
import * as fields from "../parts/fields.js";
import { capitalised, notice } from "../parts/notices.js";

const EXAMPLE = JSON.stringify({ mcpServers: { time: { command: "uvx", args: ["mcp-server-time"] } } });
const TYPING_PAUSE_MS = 150;

export function importServers() {
  const text = h("textarea.mono", {
    ...fields.VERBATIM,
    rows: 7,
    required: true,
    autofocus: true,
    placeholder: EXAMPLE,
    "aria-label": "JSON",
  });
  const name = fields.text(t("Name"));
  const [overwrite, variables] = [h("input", { type: "checkbox" }), h("input", { type: "checkbox" })];
  const preview = h(".stack", { "aria-live": "polite" });
  const request = () => ({
    text: text.value,
    name: name.read(),
    overwrite: overwrite.checked,
    use_variables: variables.checked,
  });
  const show = async () => {
    const body = request();
    const found = await api
      .call("POST", "import", { body, query: { dry_run: true } })
      .catch((error) => ({ error }));
    if (JSON.stringify(body) !== JSON.stringify(request())) return; // a newer preview is on its way
    name.element.hidden = !name.input.value && !found.servers?.some((offer) => offer.needs === "name");
    update(preview, h("", body.text.trim() ? offers(found) : null));
  };
  const oninput = debounced(TYPING_PAUSE_MS, show);
  const submit = async () => {
    const boxes = [...preview.querySelectorAll("input:enabled")];
    const names = boxes.every((box) => box.checked)
      ? null
      : boxes.filter((box) => box.checked).map((box) => box.value);
    const { servers, outcome } = await api.call("POST", "import", { body: { ...request(), names } });
    if (!outcome) throw new Error(t("There is nothing new to import."));
    toast(t("Imported 1 server.|Imported {count} servers.", { count: servers.filter(isWritten).length }));
  };
  name.element.hidden = true;
  const options = h(
    ".actions.options",
    h("label.check", variables, t("Replace secrets with variables")),
    h("label.check", overwrite, t("Overwrite servers of the same name")),
  );
  const advice = h(
    "p.muted",
    t("Paste the MCP settings of Claude, Cursor, VS Code or another client, or a snippet from a README."),
  );
  dialog({
    title: t("Import servers"),
    content: [advice, h(".stack", { oninput }, text, name.element, options), preview],
    verb: t("Import"),
    submit,
  });
}

const isWritten = (offer) => ["add", "overwrite"].includes(offer.action);

function offers({ servers, problems, error }) {
  if (error) return h("p.bad.as-written", prose(capitalised(error.message)));
  return [problems.map((each) => notice(each)), h("ul.card.offers.plain-list", servers.map(offerLine))];
}

function offerLine(offer) {
  const { name, settings, notes, reason } = offer;
  const verdicts = {
    add: badge(t("new"), "good"),
    overwrite: badge(t("overwrites"), "warn"),
    same: badge(t("already here")),
    exists: badge(t("name taken"), "warn"),
    skip: badge(t("skipped"), "bad"),
  };
  const box = h("input", {
    type: "checkbox",
    value: name,
    checked: isWritten(offer),
    disabled: !isWritten(offer),
  });
  const target = settings.url ?? [settings.command, ...(settings.args ?? [])].join(" ");
  const remarks = [reason, ...notes]
    .filter(Boolean)
    .map((remark) => h("p.small.muted", prose(capitalised(remark))));
  const label = h("label.check", box, h("strong", name || t("(no name)")), verdicts[offer.action]);
  return h("li", { "data-key": `${offer.action} ${name}` }, label, h("code", target), remarks);
}

export async function exportServers() {
  const [shown, remarks] = [h("pre.diff", { tabindex: 0 }), h(".stack")];
  const show = async (withSecrets) => {
    const { document: exported, problems } = await api.get("export", { with_secrets: withSecrets });
    shown.textContent = `${JSON.stringify(exported, null, 2)}\n`;
    remarks.replaceChildren(...problems.map((each) => notice(each)));
  };
  await show(false);
  const secrets = h("input", { type: "checkbox", onchange: action(() => show(secrets.checked)) });
  const copy = async () => {
    await navigator.clipboard.writeText(shown.textContent);
    extra.textContent = t("Copied");
  };
  const extra = button(t("Copy"), action(copy));
  const submit = () => {
    const href = URL.createObjectURL(new Blob([shown.textContent], { type: "application/json" }));
    h("a", { href, download: "mcp-servers.json" }).click();
  };
  const content = [shown, h("label.check", secrets, t("Include secrets")), remarks];
  dialog({ title: t("Export servers"), content, extra, verb: t("Download"), submit });
}

/** Without names, every hand-written row. */
export async function adopt(names) {
  const { diffs, problems } = await api.call("POST", "adopt", { body: { names }, query: { dry_run: true } });
  const explanation = t(
    "Adopting moves a hand-written row into the desired files, where it can be edited and switched. DSH's file is backed up first.",
  );
  const changes = Object.entries(diffs).map(([file, text]) => h(".field", h("code.muted", file), diff(text)));
  dialog({
    title: names ? t("Adopt {name}", { name: names[0] }) : t("Adopt all"),
    content: [h("p", explanation), problems.map((each) => notice(each)), changes],
    verb: t("Adopt"),
    submit: async () => {
      const done = await api.call("POST", "adopt", { body: { names } });
      if (done.problems.length) throw new Error(done.problems.map((each) => each.message).join("\n"));
    },
  });
}
