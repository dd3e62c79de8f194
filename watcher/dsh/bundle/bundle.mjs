// The bundle's own files: what was loaded, and the orders that dsh-watcher leaves beside it.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const FOLDER = fileURLToPath(new URL(".", import.meta.url));
export const ORDERS = "orders.json";

/** The file's JSON, or undefined if it is missing or damaged. */
export function readJson(path) {
  try {
    return JSON.parse(readFileSync(path, "utf8"));
  } catch {
    return undefined;
  }
}

// Read with the code, so that it still describes the running bridge after an upgrade on disk.
export const loaded = readJson(join(FOLDER, "package.json")) ?? {};

export const isInstalled = () => existsSync(join(FOLDER, "package.json"));

export class Orders {
  command = [];
  startDeadlineMs = 10_000;
  visibility = new Map();
  switched = new Map();
  #text;

  /** Whether they changed. The last good ones stay in force, so that damage uncovers no hidden tool. */
  read(path = join(FOLDER, ORDERS)) {
    const orders = readJson(path);
    if (!orders || JSON.stringify(orders) === this.#text) return false;
    this.#text = JSON.stringify(orders);
    this.command = orders.command ?? [];
    this.startDeadlineMs = orders.startDeadlineMs ?? this.startDeadlineMs;
    this.visibility = new Map(Object.entries(orders.visibility ?? {}));
    this.switched = new Map(Object.entries(orders.switched ?? {}));
    return true;
  }
}
