import type { JSX } from "preact";
import { call } from "../api";
import { Button } from "../controls/Button";
import { Fold } from "../controls/Fold";
import { Highlighted } from "../controls/Highlighted";
import { Icon, type IconName } from "../controls/Icon";
import { Title } from "../controls/Title";
import { dollars, moment } from "../format";
import type { Run, RunKind, RunState } from "../protocol";
import { showDone } from "../shell/Toasts";
import { Diff } from "./Diff";
import { Lines } from "./Lines";
import { Turn } from "./Turn";

interface Action {
  text: string;
  request: "Undo" | "Approve" | "Reject" | "Retry";
  done: string;
}

const UNDO: Action = { text: "Undo", request: "Undo", done: "Undone." };
const RESTORE: Action = { text: "Restore", request: "Approve", done: "Restored." };
const APPROVE: Action = { text: "Approve", request: "Approve", done: "Approved and saved." };
const REJECT: Action = { text: "Reject", request: "Reject", done: "Rejected. Nothing was saved." };
const RETRY: Action = { text: "Retry", request: "Retry", done: "Queued again." };

const STATES: Record<RunState, { name: string; icon: IconName; actions: Action[] }> = {
  queued: { name: "Queued", icon: "clock", actions: [] },
  waiting: { name: "Waiting", icon: "pause", actions: [RETRY, REJECT] },
  judging: { name: "Reading the turn", icon: "clock", actions: [] },
  drafting: { name: "Drafting", icon: "clock", actions: [] },
  updated: { name: "Updated", icon: "check", actions: [UNDO] },
  skipped: { name: "Nothing to remember", icon: "cross", actions: [] },
  rejected: { name: "Rejected", icon: "cross", actions: [RETRY] },
  held: { name: "Held for your review", icon: "warning", actions: [APPROVE, REJECT] },
  failed: { name: "Failed", icon: "cross", actions: [RETRY, REJECT] },
  undone: { name: "Undone", icon: "undo", actions: [RESTORE] },
};

const SOURCES: Record<RunKind, string> = {
  turn: "Updated",
  remember: "Remembered",
  update: "Edited",
  forget: "Forgotten",
  share: "Shared",
  import: "Imported",
  relink: "Moved",
  learn: "Learning",
  tidy: "Tidying",
  suggestion: "Accepted from the inbox",
  outside: "Changed outside memlamp",
};

/** An import can change thousands of files. */
const FILES_AT_ONCE = 8;

export function RunRow({ run }: { run: Run }): JSX.Element {
  const suggests = run.source === "learn" || run.source === "tidy";
  const isDone = suggests && run.state === "skipped" && !run.obstacle;
  const name = suggests && ["judging", "skipped"].includes(run.state) ? SOURCES[run.source] : STATES[run.state].name;
  const icon = isDone ? "check" : STATES[run.state].icon;
  const actions = STATES[run.state].actions.filter((action) => action !== RETRY || suggests || run.source === "turn");
  const quotes = [...new Set(run.files.flatMap((file) => file.quote || []))];
  const facts = [moment(run.at), run.model, run.usage.calls > 0 && dollars(run.usage.cost_usd), run.forked && "forked"];
  const files = run.files.map((file) => (
    <Fold
      key={file.path}
      keptAs={`${run.id} ${file.path}`}
      startsOpen={run.state === "held" && file.quote !== null}
      summary={
        <>
          <code title={file.path}>{file.name}</code>
          <Lines added={file.added} removed={file.removed} />
        </>
      }
    >
      <Diff run={run} path={file.path} />
    </Fold>
  ));
  return (
    <article class={`run run-${run.state}`}>
      <span class="mark">
        <Icon name={icon} />
      </span>
      <div class="run-body">
        <h3>
          <Title text={headline(run) || name} />
        </h3>
        <p class="faint">
          <span class="state">{run.state === "updated" ? SOURCES[run.source] : name}</span>
          {` · ${facts.filter(Boolean).join(" · ")}`}
        </p>
        {quotes.map((quote) => (
          <blockquote key={quote}>
            <Highlighted text={quote} />
          </blockquote>
        ))}
        {!suggests && ["held", "waiting", "failed", "rejected"].includes(run.state) && <Turn run={run} />}
        {files.length > FILES_AT_ONCE ? (
          <Fold keptAs={`${run.id}`} summary={`${files.length} files`}>
            {files}
          </Fold>
        ) : (
          files
        )}
      </div>
      <div class="actions">
        {/* Keyed by place, so that Undo turns into Restore and keeps the focus. */}
        {actions.map((action, place) => (
          <Button
            key={place}
            look={action === APPROVE ? "primary" : undefined}
            label={`${action.text}: ${run.reason}`}
            press={() => call(action.request, { id: run.id }).then(() => showDone(action.done))}
          >
            {action.text}
          </Button>
        ))}
      </div>
    </article>
  );
}

/** The line below it names the source, so the reason need not begin with it. */
function headline({ state, source, reason }: Run): string {
  if (state === "rejected") return "You rejected this, so nothing was saved";
  const prefix = `${SOURCES[source]}: `;
  return state === "updated" && reason.startsWith(prefix) ? reason.slice(prefix.length) : reason;
}
