import * as api from "../lib/api.js";
import { h } from "../lib/dom.js";
import { reload } from "../lib/page.js";
import { ago, moment, t } from "../lib/words.js";
import { badge, button, empty, heading, Pager } from "../parts/controls.js";
import { action, dialog, toast } from "../parts/feedback.js";

export const title = () => t("History");
export const symbol = "clock";
export const flows = ["reconcile", "source"];

const ENTRIES_AT_FIRST = 20;

const changePager = new Pager(5);
let limit = ENTRIES_AT_FIRST;

export async function load() {
  const [entries, source] = await Promise.all([api.get("history", { limit }), api.get("source")]);
  return { entries, source };
}

export function draw({ entries, source }) {
  const older = () => {
    limit *= 3;
    reload();
  };
  const more =
    entries.length === limit && h("button.more", { type: "button", onclick: older }, t("Show older changes"));
  const content = entries.length
    ? [h("ol.history.plain-list", entries.map(entry)), more]
    : empty(
        symbol,
        t("No changes yet"),
        t("Every change shows here, whether it came from a file, git, a command or this page."),
      );
  return [
    heading(title(), t("What was applied, when, and from where.")),
    source.configured && sourceCard(source),
    h(".card", content),
  ];
}

const short = (commit) => commit.slice(0, 7);

function entry({ time, origin, commit, changes }) {
  const origins = {
    file: t("File edit"),
    commit: t("Git commit"),
    command: t("Command line"),
    page: t("Page or API"),
    "agent tool": t("Agent tool"),
  };
  const from = h(
    "p.small.muted",
    origins[origin],
    origin === "commit" && commit && [" ", h("code", short(commit))],
  );
  const when = h("", h("p", { title: moment(time) }, ago(time)), from);
  const list = h(
    "",
    h("ul.plain-list", changePager.first(changes, time).map(change)),
    changePager.more(changes.length, time),
  );
  return h(
    "li",
    { "data-key": time },
    when,
    changes.length ? list : h("p.muted", t("No change to servers or switches.")),
  );
}

function change({ kind, name, action: done, details }) {
  const kinds = {
    server: t("Server"),
    skill: t("Skill"),
    translation: t("Translation setting"),
    profile: t("Profile"),
  };
  const verbs = {
    added: badge(t("added"), "good"),
    removed: badge(t("removed"), "bad"),
    changed: badge(t("changed"), "warn"),
    enabled: badge(t("enabled"), "good"),
    disabled: badge(t("disabled")),
    mounted: badge(t("mounted"), "good"),
    unmounted: badge(t("unmounted")),
    restored: badge(t("restored"), "warn"),
  };
  const what = h(".actions", h("span.muted", kinds[kind]), h("strong", name), verbs[done] ?? badge(done));
  return h(
    "li",
    what,
    details.map((line) => h("p.mono.muted", line)),
  );
}

function sourceCard({ url, ref, revision, subject, synced_at, suspended, pinned, error, revisions }) {
  const post = (verb) => () => api.call("POST", `source/${verb}`);
  const sync = async () => {
    const { result } = await post("sync")();
    toast(result === "applied" ? t("A new commit was applied.") : t("Already up to date."));
  };
  const isHeld = suspended || pinned;
  const buttons = [
    revisions.length > 1 &&
      button(t("Roll back"), () => rollBack(revisions.filter((each) => each.commit !== revision))),
    isHeld
      ? button(t("Resume"), action(post("resume")))
      : [
          button(t("Suspend"), action(post("suspend"))),
          button(t("Sync now"), action(sync), { symbol: "restart" }),
        ],
  ];
  const mark =
    (pinned && badge(t("pinned"), "warn")) ||
    (suspended && badge(t("suspended"), "warn")) ||
    (error && badge(t("stale"), "bad"));
  const fact = (label, ...value) => [h("dt.muted", label), h("dd", value)];
  const facts = [
    fact(t("Repository"), h("code", url), ref && [" ", badge(ref)]),
    fact(t("In force"), revision ? [h("code", short(revision)), " ", subject] : "–"),
    fact(t("Last synced"), synced_at ? ago(synced_at) : "–"),
  ];
  return h(
    "section.card.source",
    h("header", h(".actions", h("h2", t("Git source")), mark), h(".actions", buttons)),
    h("dl", facts),
  );
}

function rollBack(revisions) {
  const select = h(
    "select",
    { "aria-label": t("Git commit") },
    revisions.map(({ commit, subject }) => h("option", { value: commit }, `${short(commit)} ${subject}`)),
  );
  dialog({
    title: t("Roll back"),
    content: [h("p", t("This machine stays on the commit that you choose until you resume.")), select],
    verb: t("Roll back"),
    submit: () => api.call("POST", "source/rollback", { body: { commit: select.value } }),
  });
}
