import { Fragment, type JSX } from "preact";
import { call } from "../api";
import { MemoryChecks } from "../checks/MemoryChecks";
import { Button } from "../controls/Button";
import { Fold } from "../controls/Fold";
import { Highlighted } from "../controls/Highlighted";
import { Markdown } from "../controls/Markdown";
import { Title } from "../controls/Title";
import { count, lastPart, moment, words } from "../format";
import { HISTORY_FILTER, type HistoryFilter } from "../history/filter";
import { keep } from "../kept";
import { useLive } from "../live";
import type { MemoryDetail, MemoryView, Page, Project } from "../protocol";
import { confirming } from "../shell/Confirmation";
import { showDone } from "../shell/Toasts";
import { useDrafts } from "./drafts";

interface Props {
  memory: MemoryView;
  projects: Project[];
  choose: (path: string) => void;
  show: (page: Page) => void;
}

export function MemoryCard({ memory: listed, projects, choose, show }: Props): JSX.Element {
  // Two Claude Code config folders can hold the same project, and only one of them holds a personal memory.
  const owners = projects.map(({ workspace }) => workspace).filter(({ root }) => root === listed.project);
  const workspace = owners.find(({ memory_dir }) => listed.path.startsWith(memory_dir)) ?? owners[0];
  const memory = { workspace, name: listed.path };
  const { reply, error } = useLive("ShowMemory", { memory }, ["memories"]);
  const detail = reply?.path === listed.path ? reply : undefined;
  const drafts = useDrafts();
  const pinned = listed.priority === "always";

  const pin = async (): Promise<void> => {
    choose(listed.path);
    const { run } = await call("UpdateMemory", { memory, fields: { priority: pinned ? "normal" : "always" } });
    showDone(pinned ? "Unpinned." : "Pinned. Every session gets it at its start.", run);
  };
  const share = async (): Promise<void> => {
    const shared = await confirming((force) => call("Share", { memory, force }));
    if (!shared) return;
    choose(shared.path);
    showDone("Moved to `.memlamp/memories`. Commit it to share it with your team.", shared.run);
  };
  const makeGlobal = async (): Promise<void> => {
    const { path, run } = await call("UpdateMemory", { memory, fields: {}, place: "global" });
    choose(path);
    showDone("It now applies to every project.", run);
  };
  const forget = async (): Promise<void> => {
    const { run, remains } = await call("Forget", { memory });
    showDone(remains ? `Forgotten. ${remains}` : "Forgotten.", run);
  };
  const edit = async (): Promise<void> => {
    choose(listed.path);
    drafts.open({ original: await call("ShowMemory", { memory }), workspace, fields: {} });
  };
  const showChanges = (): void => {
    keep<HistoryFilter>(HISTORY_FILTER, { memory: { title: listed.name, reference: memory } });
    show("history");
  };

  return (
    <article class="card memory" aria-label={listed.name}>
      <div key={listed.path} class="memory-text">
        <header>
          <h2>
            <Title text={listed.description || listed.name} />
          </h2>
          <code class="faint">
            <Highlighted text={listed.name} />
          </code>
          <Button look="link" hint="This memory's changes, in History" press={showChanges}>
            Changes
          </Button>
        </header>
        {listed.labels.length > 0 && <Labels labels={listed.labels} />}
        {error && <p class="error">{error}</p>}
        {detail && (
          <div class="body">
            <Markdown text={detail.body} />
          </div>
        )}
        {detail?.quote && (
          <blockquote>
            <span class="said">From the session</span> {detail.quote}
          </blockquote>
        )}
        {detail && <MemoryChecks detail={detail} memory={memory} triedIn={workspace ?? projects[0]?.workspace} />}
        {detail && <Facts detail={detail} alike={listed.near_duplicates} />}
      </div>
      <div class="actions">
        <Button press={edit}>Edit</Button>
        <Button hint="A pinned memory is given to every session at its start" press={pin}>
          {pinned ? "Unpin" : "Pin"}
        </Button>
        {listed.place === "personal" && (
          <Button hint="Move it into the repository, for your team" press={share}>
            Share
          </Button>
        )}
        {listed.place === "personal" && (
          <Button hint="Use it in all your projects" press={makeGlobal}>
            Make global
          </Button>
        )}
        <Button hint="Delete it. This can be undone" press={forget}>
          Forget
        </Button>
      </div>
    </article>
  );
}

/** However many there are, they take one line until they are asked for. */
function Labels({ labels }: { labels: string[] }): JSX.Element {
  const causes = labels.length > 1 ? count(labels.length, "reason") : labels[0];
  const summary = <span class="chip stale clipped">May be out of date: {causes}</span>;
  return (
    <Fold summary={summary}>
      <ul class="labels">
        {labels.map((label) => (
          <li key={label}>{label}</li>
        ))}
      </ul>
    </Fold>
  );
}

function Facts({ detail, alike }: { detail: MemoryDetail; alike: string[] }): JSX.Element {
  const reasons = detail.uses.map(({ why, times }) => `${count(times, "time")} because ${why}`).join("\n");
  const recalled =
    detail.last_used && [moment(detail.last_used), detail.last_used_why].filter(Boolean).join(", because ");
  const facts: [string, string | null, string?][] = [
    ["Project", detail.project ? lastPart(detail.project) : "Every project", detail.project ?? undefined],
    ["Layer", words(detail.layer)],
    ["Place", words(detail.place)],
    ["Applies to", detail.scope.join(", ")],
    ["Tags", detail.tags.join(", ")],
    ["Shared by", detail.contributor],
    ["You repeated it", detail.repeated > 0 ? count(detail.repeated, "time") : null],
    ["Changed", moment(detail.modified)],
    ["Recalled", reasons || (detail.times_used > 0 ? count(detail.times_used, "time") : null)],
    ["Last recalled", recalled || "Not yet"],
    ["Much like", alike.join(", ")],
    ["File", lastPart(detail.path), detail.path],
  ];
  return (
    <dl>
      {facts
        .filter(([, value]) => value)
        .map(([name, value, whole]) => (
          <Fragment key={name}>
            <dt>{name}</dt>
            <dd title={whole}>{value}</dd>
          </Fragment>
        ))}
    </dl>
  );
}
