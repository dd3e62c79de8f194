// DSH never notices that an included file has changed, so the bridge tells it.

import { failureOf, findInclude, isDisabled, isInclude, State } from "./tree.mjs";

export const INCLUDE_FILE = "watcher-servers.yml";

/** Returns a function that has DSH read the include again. That does nothing if the text is the same. */
export function followInclude(ctx, life, changed) {
  // One at a time: a row that is removed while DSH is still importing it would run on, out of reach.
  const refresh = life.coalesced(async () => {
    const include = findInclude(ctx);
    if (include?.fiber?.state === State.FAILED) {
      await include.fiber.restart().catch(() => {}); // still broken, and the report says why
    } else if (include?.fiber?.state === State.ACTIVE) {
      // When a row is removed, DSH writes its own copy over the file, and so over any newer version.
      include.subtree.write = () => {};
      const { content } = include.subtree;
      await include.subtree.refresh();
      if (include.subtree.content !== content) changed();
    }
  });
  life.on("internal/status", (fiber) => {
    if (!isInclude(fiber.entry)) return;
    if (fiber.state === State.ACTIVE) refresh(); // the file may have changed while DSH was reading it
    changed();
  });
  return refresh;
}

export function describeInclude(ctx) {
  const include = findInclude(ctx);
  if (!include) return { include: "missing" };
  if (isDisabled(include)) return { include: "disabled" };
  // Past its first line, a YAML error quotes the file.
  const failure = failureOf(include.fiber)?.split("\n")[0];
  if (failure) return { include: "failed", include_error: failure };
  return { include: include.fiber?.state === State.ACTIVE ? "active" : "starting" };
}
