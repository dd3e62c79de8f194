// biome-ignore-all lint/suspicious/noTemplateCurlyInString: ${VAR} is how users refer to a variable.

import * as api from "../lib/api.js";
import { h, update } from "../lib/dom.js";
import { t } from "../lib/words.js";
import { segments } from "../parts/controls.js";
import { dialog } from "../parts/feedback.js";
import * as fields from "../parts/fields.js";

export function add(profiles) {
  const name = fields.text(t("Name"), undefined, { required: true, autofocus: true, placeholder: "files" });
  const form = settingsForm({}, profiles);
  const submit = () => api.call("POST", "servers", { body: { name: name.read(), ...form.read() } });
  dialog({ title: t("Add a server"), content: [name.element, form.content], verb: t("Add"), submit });
}

/** Secrets arrive masked. The agent keeps the stored value wherever the mask comes back unchanged. */
export async function edit(name, profiles) {
  const target = api.path`servers/${name}`;
  const { settings, version } = await api.get(target);
  const form = settingsForm(settings, profiles);
  const submit = async () => {
    const [body, now] = [form.read(), await api.get(target)];
    // A change to some other entry is no reason to refuse. Behind a mask, though, a change cannot be seen.
    const isUntouched =
      JSON.stringify(now.settings) === JSON.stringify(settings) && masks(body) >= masks(settings);
    await api.call("PUT", target, { body, version: isUntouched ? now.version : version });
  };
  dialog({ title: t("Edit {name}", { name }), content: form.content, verb: t("Save"), submit });
}

const masks = (settings) => JSON.stringify(settings).split("***").length - 1;

function settingsForm(settings, profiles) {
  const hint = masks(settings)
    ? t("`***` stands for a stored value. Leave it to keep that value.")
    : t("Write `${NAME}` to take a secret from DSH's environment.");
  const kinds = { command: commandFields(settings, hint), url: urlFields(settings, hint) };
  const rest = otherFields(settings, profiles);
  const original = "url" in settings ? "url" : "command";
  const [chooser, chosen] = [h(""), h(".stack")];
  let kind;
  const choose = (wanted) => {
    kind = wanted;
    update(
      chooser,
      h("", segments(t("Transport"), { command: t("Local command"), url: t("Remote URL") }, kind, choose)),
    );
    chosen.replaceChildren(...elements(kinds[kind]));
  };
  choose(original);
  const read = () => {
    const left = kind === original ? [] : [...Object.keys(kinds[original]), "transport"];
    const kept = Object.entries(settings).filter(([key]) => !left.includes(key));
    const typed = Object.entries({ ...kinds[kind], ...rest }).map(([key, field]) => [key, field.read()]);
    return Object.fromEntries([...kept, ...typed]);
  };
  const more = h("details", h("summary", t("More settings")), h(".stack", elements(rest)));
  return { content: [chooser, chosen, more], read };
}

const elements = (group) => Object.values(group).map((field) => field.element);

function commandFields(settings, hint) {
  const command = fields.text(t("Command"), settings.command, {
    required: true,
    placeholder: "npx -y @modelcontextprotocol/server-filesystem ~/notes",
  });
  const args = fields.list(t("Arguments"), settings.args, {
    column: t("Argument"),
    adding: t("Add an argument"),
  });
  const env = fields.pairs(t("Environment"), settings.env, { adding: t("Add a variable"), hint });
  const readCommand = () => {
    if (command.read() !== settings.command) splitCommandLine(command.input, args);
    return command.read();
  };
  return {
    command: { ...command, read: readCommand },
    args,
    env,
    cwd: fields.text(t("Working folder"), settings.cwd, { placeholder: t("optional") }),
  };
}

/** People paste a whole command line. A path stays whole, since it may hold spaces. */
function splitCommandLine(input, args) {
  const words = input.value.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  if (words.length < 2 || /^[^"'].*[/\\]|^[/\\]/.test(words[0])) return;
  const [program, ...rest] = words.map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2"));
  input.value = program;
  for (const word of rest.reverse()) args.add([word], "prepend");
}

function urlFields(settings, hint) {
  return {
    url: fields.text("URL", settings.url, { required: true, placeholder: "https://mcp.example.com/mcp" }),
    headers: fields.pairs(t("Headers"), settings.headers, { adding: t("Add a header"), hint }),
  };
}

function otherFields(settings, profiles) {
  return {
    profiles: fields.ticks(t("Profiles"), profiles, settings.profiles),
    projects: fields.list(t("Projects"), settings.projects, {
      column: t("Folder"),
      adding: t("Add a folder"),
      hint: t("The server is offered only in conversations under these folders."),
    }),
    timeout: fields.text(t("Timeout of a call"), settings.timeout, { placeholder: "60s" }),
    note: fields.text(t("Note"), settings.note, { hint: t("Shown when the server fails.") }),
  };
}
