// The part of dsh-watcher that runs inside DSH. It holds no policy and opens no port: it has DSH follow
// the include, carries out orders and requests, and reports what it sees.
//
// An event only marks work as due, and each pass looks at how things are. A slow pass backs the events up.

import { join } from "node:path";
import { offerAgentTool } from "./agent-tool.mjs";
import { FOLDER, isInstalled, ORDERS, Orders } from "./bundle.mjs";
import { Connections } from "./connections.mjs";
import { lookUp } from "./environment.mjs";
import { followInclude, INCLUDE_FILE } from "./include.mjs";
import { Life } from "./life.mjs";
import { Mailbox } from "./mailbox.mjs";
import { complete, listModels } from "./models.mjs";
import { Reporter } from "./report.mjs";
import { listSkills, readSkill } from "./skills.mjs";
import { Steering } from "./steering.mjs";
import { Tools } from "./tools.mjs";
import { enforceVisibility } from "./visibility.mjs";

const SLOW_PASS_MS = 5000;
const REPORT_DELAY_MS = 5;
const CATALOG_DELAY_MS = 100;

export const name = "dsh-watcher-bridge";
// Nothing else, so that the bridge is listening before the first row starts.
export const inject = ["loader"];

// Synchronous, because DSH's start would wait for a promise.
export function apply(ctx) {
  const { dir, home } = ctx.get("profileContext");
  const life = new Life(ctx);
  const orders = new Orders();
  orders.read();

  const report = life.coalesced(() => reporter.publish(), REPORT_DELAY_MS);
  const tools = new Tools(ctx, orders);
  const connections = new Connections(ctx, life, report);
  const steering = new Steering(ctx, life, orders, report);
  const started = whenStarted(ctx);
  const onceStarted = (handler) => (request, signal) => started.then(() => handler(request, signal));
  const handlers = {
    restart(request) {
      const restarted = steering.restart(request.name);
      reporter.publish();
      return { restarted };
    },
    complete: onceStarted((request, signal) => complete(ctx, request, signal)),
    skill: onceStarted((request) => readSkill(ctx, request.name)),
    look_up: (request) => lookUp(request),
  };
  const folder = join(home, "watcher", "state", "bridge", String(process.pid));
  const mailbox = new Mailbox(life, folder, handlers, isInstalled);
  const reporter = new Reporter(ctx, { mailbox, connections, steering, tools });

  let restrictTools;
  ctx.inject(["tools"], (ctx) => {
    const life = new Life(ctx);
    restrictTools = enforceVisibility(ctx, life, orders, tools);
    life.run(() => offerAgentTool(ctx, life, orders));
  });

  const refreshInclude = followInclude(ctx, life, steering.steer);
  // Orders come first, so that a new server's hidden tools are never offered.
  const catchUp = () => {
    if (orders.read()) {
      restrictTools?.();
      steering.steer();
    }
    refreshInclude();
  };
  const rewatches = [
    life.watch(dir, (file) => (file ?? INCLUDE_FILE) === INCLUDE_FILE && catchUp()),
    life.watch(FOLDER, (file) => (file ?? ORDERS) === ORDERS && catchUp()),
  ];
  life.on("tools/change", report);
  life.on("loader/partial-dispose", steering.steer);
  life.on("app-boot/config-reload", steering.steer);
  life.every(SLOW_PASS_MS, () => {
    for (const rewatch of rewatches) rewatch();
    catchUp();
    if (!mailbox.exists) report(); // its last report may be why it was swept
    mailbox.tend();
  });

  catchUp();
  steering.steer();
  steering.enforceStartDeadline(started);
  life.run(async () => {
    await started;
    reporter.booted = true;
    report();
    publishCatalogs(ctx, life, mailbox);
  });
}

/** At once, if the bundle was mounted into a running DSH. */
function whenStarted(ctx) {
  const ready = ctx.get("appReady");
  return ready ? new Promise((resolve) => ready.onReady(resolve)) : ctx.loader.await();
}

function publishCatalogs(ctx, life, mailbox) {
  const publisher = (file, list, events) => {
    const publish = life.coalesced(async () => {
      const content = await list(ctx, life);
      await life.run(() => mailbox.publish(file, content));
    }, CATALOG_DELAY_MS);
    for (const event of ["app-boot/config-reload", ...events]) life.on(event, publish);
    publish();
  };
  publisher("skills.json", listSkills, ["skills/change"]);
  publisher("models.json", listModels, [
    "llm/adapters-updated",
    "credentials/record-updated",
    "credentials/reference-updated",
    "loader/volatile-update",
    "settings/document-updated",
  ]);
}
