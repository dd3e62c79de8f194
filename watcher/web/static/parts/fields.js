// Form fields. Each is `{element, read}`, where `read()` gives its value, or undefined if it is empty.

import { h } from "../lib/dom.js";
import { t } from "../lib/words.js";
import { button, iconButton, prose } from "./controls.js";

export const VERBATIM = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };

/** An input drops line breaks, so one that nobody touched answers with the value that it was given. */
function input(value, attributes) {
  const element = h("input", { ...VERBATIM, value, ...attributes });
  const atFirst = element.value;
  return { element, read: () => (element.value === atFirst ? value : element.value || undefined) };
}

function labelled(tag, label, content, hint) {
  return h(
    `${tag}.field`,
    h(tag === "label" ? "span" : "legend", label),
    content,
    hint && h("small", prose(hint)),
  );
}

export function text(label, value, { hint, ...attributes } = {}) {
  const { element, read } = input(value, { "aria-label": label, ...attributes });
  const trimmed = () => (typeof read() === "string" ? read().trim() || undefined : read());
  return { element: labelled("label", label, element, hint), input: element, read: trimmed };
}

/** Rows that can be added and removed, with one input for each of the `columns`. */
function rows(label, values, { columns, adding, hint }) {
  const cellsOf = new WeakMap();
  const container = h(".rows");
  const add = (row, where = "append") => {
    const cells = columns.map((name, index) => input(row[index], { placeholder: name, "aria-label": name }));
    const remove = () => {
      line.remove();
      another.focus();
    };
    const line = h(
      "",
      cells.map((cell) => cell.element),
      iconButton("close", t("Remove this line"), remove),
    );
    cellsOf.set(line, cells);
    container[where](line);
    return cells[0].element;
  };
  const another = button(adding, () => add([]).focus(), { symbol: "add", kind: "quiet" });
  for (const row of values) add(row);
  const readLine = (line) => cellsOf.get(line).map((cell) => cell.read());
  const read = () => [...container.children].map(readLine).filter((row) => row.some(isGiven));
  return { element: labelled("fieldset", label, [container, another], hint), add, read };
}

const isGiven = (value) => value !== undefined;

export function list(label, values, { column, ...options }) {
  const field = rows(
    label,
    (values ?? []).map((value) => [value]),
    { columns: [column], ...options },
  );
  const read = () => {
    const given = field.read().flat();
    return given.length || values?.length === 0 ? given : undefined;
  };
  return { ...field, read };
}

export function pairs(label, values, options) {
  const field = rows(label, Object.entries(values ?? {}), { columns: [t("Key"), t("Value")], ...options });
  const read = () => {
    const entries = field.read().map(([key = "", value = ""]) => [key.trim(), value]);
    const [twice] =
      entries.find(([key], index) => entries.findIndex(([other]) => other === key) < index) ?? [];
    if (twice) throw new Error(t("{name} is given twice.", { name: twice }));
    return entries.length ? Object.fromEntries(entries) : undefined;
  };
  return { ...field, read };
}

/** With every box ticked, the key is left out, so that it covers later choices too. */
export function ticks(label, choices, values) {
  const names = [...new Set([...choices, ...(values ?? [])])];
  const boxes = names.map((value) =>
    h("input", { type: "checkbox", value, checked: values?.includes(value) ?? true }),
  );
  const element = labelled(
    "fieldset",
    label,
    h(
      ".actions",
      boxes.map((box) => h("label.check", box, box.value)),
    ),
  );
  const read = () => {
    const ticked = boxes.filter((box) => box.checked).map((box) => box.value);
    if (boxes.every((box) => box.checked === box.defaultChecked)) return values;
    return ticked.length === boxes.length ? undefined : ticked;
  };
  return { element, read };
}
