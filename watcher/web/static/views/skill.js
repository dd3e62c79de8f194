// One skill: its text, and what can be done to it.

import * as api from "../lib/api.js";
import { h } from "../lib/dom.js";
import { t } from "../lib/words.js";
import { badge, button, empty, iconButton, prose, shortPath, toggle } from "../parts/controls.js";
import { action, dialog, toast } from "../parts/feedback.js";
import { icon } from "../parts/icons.js";
import { capitalised, notice } from "../parts/notices.js";
import { preferred, reading, translationMark } from "../parts/translated.js";
import { translateAgain } from "./translation.js";

/** Two skills may share a name, but not a path. */
export const idOf = (skill) => skill.path ?? skill.name;

export const restore = (id) => api.call("POST", api.path`skills/${id}/restore`);

export function stateMark({ state, reason }) {
  if (state === "shadowed") return badge(t("shadowed"), "warn", reason);
  return state === "broken" && badge(t("broken"), "bad", reason);
}

export function skillSwitch(skill) {
  const target = api.path`skills/${idOf(skill)}/${skill.enabled ? "disable" : "enable"}`;
  const flip = () =>
    api.call("POST", target).catch((error) => {
      const problem = error.problems.find((each) => each.kind === "in-place");
      if (!problem) throw error;
      dialog({
        title: t("Change the skill's own file?"),
        content: [
          h("p", prose(capitalised(problem.cause))),
          h("p.muted", t("Only its flags change, and switching back undoes that exactly.")),
        ],
        verb: t("Change the file"),
        submit: () => api.call("POST", target, { query: { in_place: true } }),
      });
    });
  const disabled = ["shadowed", "broken"].includes(skill.state);
  return toggle(t("Use {name}", skill), skill.enabled, action(flip), { disabled });
}

export function reader(skill) {
  const back = h("a.back", { href: "#/skills" }, icon("back"), t("All skills"));
  if (skill.error)
    return [back, empty("warning", t("This could not be loaded"), capitalised(skill.error.message))];
  const { name, path, reason, translation, loads } = skill;
  const body = h(".markdown");
  body.innerHTML = skill.html; // rendered by the agent, which lets no HTML of the skill's through
  const title = h(".actions", h("h2", name), stateMark(skill), translationMark(translation));
  const facts = [
    t("Loaded once|Loaded {count} times", { count: loads }),
    path && [" · ", shortPath(path, 4)],
  ];
  const trouble = !reading.original && translation.reason;
  return [
    back,
    h("header", title, h(".actions", controls(skill))),
    h("p.small.muted", facts),
    reason && notice({ severity: skill.state === "broken" ? "error" : "hint", cause: reason }),
    trouble && notice({ severity: translation.state === "failed" ? "error" : "hint", cause: trouble }),
    h("p.summary.as-written", preferred(skill.description, translation.description)),
    body,
  ];
}

function controls(skill) {
  const id = idOf(skill);
  const reveal = () => api.call("POST", api.path`skills/${id}/reveal`);
  const remove = async () => {
    const removed = await api.call("DELETE", api.path`skills/${id}`);
    location.hash = "#/skills";
    const undo = async () => {
      await restore(removed.path);
      toast(t("{name} is back.", skill));
    };
    toast(t("{name} is in the trash.", skill), {
      action: button(t("Undo"), action(undo), { kind: "quiet" }),
    });
  };
  return [
    skill.translation.state !== "off" && iconButton("translate", t("Translate again"), translateAgain(id)),
    iconButton("folder", t("Show in the file manager"), action(reveal), { disabled: !skill.path }),
    iconButton("trash", t("Delete {name}", skill), action(remove), { disabled: !skill.removable }),
    skillSwitch(skill),
  ];
}
