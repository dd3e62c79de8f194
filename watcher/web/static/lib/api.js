// Calls the agent. The token goes in a header: a cookie would be sent to every port of this machine.

import { language, t } from "./words.js";

const RETRY_MS = 1000;

export class Refusal extends Error {
  constructor(status, { error, problems = [] }) {
    super(error);
    Object.assign(this, { status, problems });
  }
}

function headers() {
  return { Authorization: `Bearer ${localStorage.token}`, "Accept-Language": language };
}

/** A template tag that keeps names from being read as parts of the path. */
export function path(pieces, ...names) {
  return String.raw(pieces, ...names.map(encodeURIComponent));
}

/** With a `version`, the agent refuses the change if the desired files have moved on since. */
export async function call(method, target, { body, query = {}, version } = {}) {
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  const request = { method, headers: headers(), body: body && JSON.stringify(body) };
  if (version) request.headers["If-Match"] = version;
  const reply = await fetch(`api/${target}?${search}`, request).catch(() => {
    throw new Refusal(0, { error: t("The agent is not answering.") });
  });
  const content = await reply.json();
  if (!reply.ok) throw new Refusal(reply.status, content);
  return content;
}

export const get = (target, query) => call("GET", target, { query });

export async function signIn(code) {
  localStorage.token = (await call("POST", "sign-in", { body: { code } })).token;
}

/** Reports each event by name: a flow's, "connected", "lost", and lastly "signed out". */
export async function follow(report) {
  for (;;) {
    const signal = await untilHidden();
    const reply = await fetch("api/events", { headers: headers(), signal }).catch(() => null);
    if (reply?.status === 401) return report("signed out");
    if (reply?.ok) await readEvents(reply.body, report).catch(() => null);
    if (signal.aborted) continue;
    report("lost");
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

/**
 * Waits for this tab to show, and gives a signal for when it no longer does. A browser allows six connections
 * to one address, so streams held by forgotten tabs would starve the one in use.
 */
async function untilHidden() {
  if (document.hidden) await new Promise(onNextVisibilityChange);
  const controller = new AbortController();
  onNextVisibilityChange(() => controller.abort());
  return controller.signal;
}

function onNextVisibilityChange(listener) {
  document.onvisibilitychange = listener;
}

async function readEvents(body, report) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (unfinished + chunk.value).split("\n");
    unfinished = lines.pop();
    for (const line of lines) if (line.startsWith("data: ")) report(line.slice("data: ".length));
  }
}
