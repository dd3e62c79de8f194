// How each HTTP row's requests fare. Once such a row has connected, DSH logs nothing if its server dies,
// and of a failed attempt it logs only "fetch failed". Node's own diagnostics tell both.

import { subscribe, unsubscribe } from "node:diagnostics_channel";
import { isRowFiber, rowsOf } from "./tree.mjs";

// An open stream can break, as when a proxy closes an idle one, while the server is well.
const BROKEN = new Set(["UND_ERR_SOCKET", "ECONNRESET", "EPIPE"]);
const UNREACHED =
  /^(?:ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E\w+UNREACH|ETIMEDOUT|UND_ERR_CONNECT_TIMEOUT)$|CERT|SSL|TLS|SIGNATURE/;
// Any other status may concern just that one call.
const REFUSING = new Set([401, 502, 503]);
const KNOCK = "OPTIONS";
const KNOCK_MS = 10_000;

/** Calls `heard(fiber, fault)`. The fault is `{reason, fatal}`, or undefined after a request that worked. */
export function followTraffic(ctx, life, heard) {
  const fibers = new Set(rowsOf(ctx).flatMap(({ fiber }) => fiber ?? []));
  life.on("internal/status", (fiber) => {
    if (fiber.uid === null) fibers.delete(fiber);
    else if (isRowFiber(fiber)) fibers.add(fiber);
  });

  const listen = (channel, hear) => {
    const listener = (message) =>
      life.run(() => {
        if (message.request.method === KNOCK) return;
        for (const fiber of fibers) if (isFrom(fiber.config, message.request)) hear(fiber, message);
      });
    subscribe(channel, listener);
    life.signal.addEventListener("abort", () => unsubscribe(channel, listener));
  };

  listen("undici:request:error", (fiber, { error }) => {
    if (UNREACHED.test(error.code)) heard(fiber, { reason: error.code, fatal: true });
    else if (BROKEN.has(error.code)) life.run(() => knock(fiber));
  });
  listen("undici:request:headers", (fiber, { request, response: { statusCode } }) => {
    if (request.method !== "POST") return; // a server need not offer a stream, or end a session
    const sessionIsGone = statusCode === 404 && request.headers.includes("mcp-session-id");
    const fault = { reason: `HTTP ${statusCode}`, fatal: sessionIsGone || REFUSING.has(statusCode) };
    heard(fiber, statusCode < 400 ? undefined : fault);
  });

  /** Without credentials: any answer at all shows that the server is there. */
  async function knock(fiber) {
    try {
      const options = { method: KNOCK, redirect: "manual", signal: AbortSignal.timeout(KNOCK_MS) };
      await (await fetch(fiber.config.url, options)).body?.cancel();
    } catch (error) {
      heard(fiber, { reason: error.cause?.code ?? "ETIMEDOUT", fatal: true });
    }
  }
}

/** Two rows may share an address, each with its own account. */
function isFrom(config, { origin, path, headers }) {
  if (!URL.canParse(config?.url)) return false;
  const url = new URL(config.url);
  return (
    url.origin === String(origin) &&
    url.pathname + url.search === path &&
    Object.values(config.headers ?? {}).every((value) => headers.includes(value.trim()))
  );
}
