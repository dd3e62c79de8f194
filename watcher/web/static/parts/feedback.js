// Tells the user how an action went, and asks first where one needs asking.

import { h } from "../lib/dom.js";
import { reload } from "../lib/page.js";
import { t } from "../lib/words.js";
import { button, iconButton, prose } from "./controls.js";

const TOAST_MS = 6000;

/** An error stays until it is closed or the next toast replaces it. */
export function toast(message, { tone = "done", action } = {}) {
  const close = iconButton("close", t("Close"), () => element.remove());
  const element = h(`.toast.${tone}`, h("p", prose(message)), action, close);
  document.getElementById("toasts").replaceChildren(element);
  if (tone === "done") setTimeout(() => element.remove(), action ? TOAST_MS * 3 : TOAST_MS);
}

/** A click handler that runs `work` once at a time, shows a refusal, and reloads the view. */
export function action(work) {
  return async (event) => {
    const control = event?.currentTarget;
    if (control?.ariaBusy) return;
    control?.setAttribute("aria-busy", true);
    try {
      await work();
    } catch (error) {
      toast(error.message, { tone: "error" });
    }
    control?.removeAttribute("aria-busy");
    reload();
  };
}

/** A modal form. It stays open, with all that was typed, if `submit` throws. */
export function dialog({ title, content, verb, submit, kind = "primary", extra }) {
  const failure = h("p.failure", { role: "alert" });
  const confirm = verb && button(verb, null, { kind, type: "submit" });
  const close = () => element.close();
  const onsubmit = async (event) => {
    event.preventDefault();
    if (confirm.ariaBusy) return;
    confirm.setAttribute("aria-busy", true);
    try {
      await submit();
      close();
    } catch (error) {
      failure.replaceChildren(...prose(error.message));
    }
    confirm.removeAttribute("aria-busy");
    reload();
  };
  const footer = h("footer", extra, button(verb ? t("Cancel") : t("Close"), close), confirm);
  const form = h("form", { onsubmit }, h("h2", title), h(".dialog-body", content), failure, footer);
  const element = h("dialog", { "aria-label": title, onclose: () => element.remove() }, form);
  document.body.append(element);
  element.showModal();
  return element;
}

export function diff(text) {
  const tones = { "+": "added", "-": "removed", "@": "muted" };
  const line = (content) => h("span", { class: tones[content[0]] }, `${content}\n`);
  return h("pre.diff", { tabindex: 0 }, text.trimEnd().split("\n").map(line));
}
