// The `mcp_service` tool. dsh-watcher checks the arguments, words the question and acts; this only carries
// messages between it, the model and DSH's approval prompt.

import { execFile } from "node:child_process";
import { FOLDER } from "./bundle.mjs";

const NAME = "mcp_service";
const PATIENCE_MS = 120_000;
const MAX_ANSWER_BYTES = 16 << 20;

const REFUSALS = {
  rejected: "The user rejected this, so nothing changed.",
  cancelled: "The approval was cancelled, so nothing changed.",
  unavailable: "This needs the user's approval and nobody can be asked here, so nothing changed.",
};

const text = { type: "string" };
const texts = { type: "object", additionalProperties: text };

// It sits in every prompt, so it names only the usual keys.
const PARAMETERS = {
  type: "object",
  properties: {
    action: { type: "string", enum: ["list", "install", "remove", "enable", "disable", "restart"] },
    name: text,
    command: text,
    args: { type: "array", items: text },
    env: texts,
    cwd: text,
    url: text,
    headers: texts,
  },
  required: ["action"],
};

export function offerAgentTool(ctx, life, orders) {
  ctx.tools.register({
    name: NAME,
    description:
      "Manage the user's MCP servers. install adds or updates one: give command and args, or url. " +
      // biome-ignore lint/suspicious/noTemplateCurlyInString: the model is to write it so
      "Write secrets as ${VAR}. The user approves install and remove.",
    parameters: PARAMETERS,
    output: { schema: text, render: (_, answer) => [{ type: "text", text: answer }] },
    // Asking here, not in `tools/pre-execute`, leaves no way for another plugin's gate to skip the question.
    async execute(args, exec) {
      const signal = AbortSignal.any([exec.signal, life.signal]);
      const call = { arguments: args, profile: ctx.get("profileContext").name };
      let answer = await relay(orders.command, call, signal);
      if (answer.question) {
        const outcome = await ask(ctx, exec, answer.question);
        if (outcome !== "allowed-once") throw new Error(REFUSALS[outcome] ?? REFUSALS.unavailable);
        answer = await relay(orders.command, { ...call, approved: answer.seal }, signal);
      }
      if (answer.error) throw new Error(answer.error);
      return answer.text;
    },
  });
}

function ask(ctx, { agent, callId, signal }, reason) {
  return agent && ctx.get("approval")?.request({ agent, toolName: NAME, callId, reason, signal });
}

export function relay([program = "dsh-watcher", ...args], call, signal) {
  // Python imports from its working folder, and DSH's is one where the model may write.
  const options = {
    cwd: FOLDER,
    signal,
    timeout: PATIENCE_MS,
    maxBuffer: MAX_ANSWER_BYTES,
    windowsHide: true,
  };
  return new Promise((resolve) => {
    const child = execFile(program, [...args, "agent-tool"], options, (error, stdout, stderr) => {
      try {
        resolve(JSON.parse(stdout));
      } catch {
        resolve({ error: explain(program, error, stderr) });
      }
    });
    child.stdin?.on("error", () => {}).end(JSON.stringify(call));
  });
}

function explain(program, error, stderr) {
  if (error?.name === "AbortError") return "Cancelled. Use list to see how things stand.";
  if (error?.killed) return "dsh-watcher did not answer in time. Use list to see how things stand.";
  const cause = stderr.trim().split("\n").at(-1) || error?.message || "no answer";
  return (
    `dsh-watcher could not be run as ${program} (${cause}). It may have been moved or uninstalled. ` +
    "The servers keep working. To mend this, the user can install it again and run `dsh-watcher apply`."
  );
}
