// Chooses the language and the model that skills and tools are translated with.

import * as api from "../lib/api.js";
import { h } from "../lib/dom.js";
import { debounced } from "../lib/page.js";
import { languageName, t } from "../lib/words.js";
import { button, picker } from "../parts/controls.js";
import { action, dialog, toast } from "../parts/feedback.js";

// An arrow key changes a picker at each step, and each choice sets a model to work.
const CHOOSING_PAUSE_MS = 600;

function chooser(key) {
  const choose = (value) => api.call("PUT", `translation/${key}`, { body: { [key]: value || null } });
  return debounced(CHOOSING_PAUSE_MS, (value) => action(() => choose(value))());
}

const [chooseLanguage, chooseModel] = [chooser("language"), chooser("model")];

export async function load() {
  const [overview, models] = await Promise.all([api.get("translation"), api.get("models")]);
  return { ...overview, models };
}

export function translateAgain(name) {
  return action(() => ask(name));
}

async function ask(name) {
  const { texts } = await api.call("POST", "translate", { body: { name } });
  toast(t("1 text will be translated again.|{count} texts will be translated again.", { count: texts }));
}

export function settings({ language, languages, models }) {
  const tags = new Set([...Object.keys(languages), language].filter(Boolean));
  const choices = [["", t("Off")], ...[...tags].map((tag) => [tag, languageName(tag)])];
  return [
    picker(t("Translate into"), choices, language ?? "", chooseLanguage),
    language && modelPicker(models),
    language && button(t("Translate all again"), confirmAll, { symbol: "translate" }),
  ];
}

function modelPicker({ models, chosen, endpoint, in_use, default: usual }) {
  if (endpoint) return h("span.picker", h("span", t("Model")), h("code", in_use));
  const ids = new Set([...models.map((model) => model.id), chosen].filter(Boolean));
  const fallback = usual ? t("Default: {model}", { model: usual.split("/").at(-1) }) : t("DSH's default");
  return picker(t("Model"), [["", fallback], ...[...ids].map((id) => [id, id])], chosen ?? "", chooseModel);
}

function confirmAll() {
  dialog({
    title: t("Translate everything again?"),
    content: h("p", t("Every skill and tool goes to the model once more, at your provider's price.")),
    verb: t("Translate"),
    submit: () => ask(),
  });
}
