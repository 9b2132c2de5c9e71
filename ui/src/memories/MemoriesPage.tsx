import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { Empty, Unreadable } from "../controls/Empty";
import { Search } from "../controls/Search";
import { ProjectSelect, Select } from "../controls/Select";
import { count } from "../format";
import { useLive, useSettled } from "../live";
import type { Layer, MemoryView, Place, Project } from "../protocol";
import { MemoryCard } from "./MemoryCard";
import { MemoryList } from "./MemoryList";
import { LAYERS, PLACES } from "./names";

const FOUND_BY_MEANING = 30;

export function MemoriesPage({ projects }: { projects: Project[] }): JSX.Element {
  const [project, setProject] = useState<Project>();
  const [layer, setLayer] = useState<Layer | "">("");
  const [place, setPlace] = useState<Place | "">("");
  const [search, setSearch] = useState("");
  const [chosenPath, choose] = useState<string>();
  const workspace = project?.workspace;

  // Finding the stale ones reads files, so the list comes first without those marks.
  const [labels, setLabels] = useState(false);
  const { reply: all, error } = useLive("ListMemories", { workspace, labels }, ["memories"]);
  if (all && !labels) setLabels(true);

  const query = useSettled(search.trim());
  // The filters come after the search, so with one it must return every match.
  const limit = layer || place ? all?.length : FOUND_BY_MEANING;
  const found = useLive("Recall", query ? { workspace, query, limit } : null, ["memories"]).reply;
  const shown = useMemo(() => {
    const fits = (memory: MemoryView): boolean =>
      (!layer || memory.layer === layer) && (!place || memory.place === place);
    return matching(all ?? [], search, found).filter(fits);
  }, [all, search, found, layer, place]);
  const chosen = shown.find((memory) => memory.path === chosenPath) ?? shown[0];

  return (
    <>
      <header class="toolbar">
        <h1>Memories</h1>
        <span class="faint" role="status">
          {all && count(shown.length, "memory", "memories")}
        </span>
      </header>
      <div class="toolbar filters">
        <Search label="Search" value={search} change={setSearch} />
        <ProjectSelect projects={projects} chosen={project} change={setProject} />
        <Select<Layer | ""> label="Layer" value={layer} options={[["", "All layers"], ...LAYERS]} change={setLayer} />
        <Select<Place | ""> label="Place" value={place} options={[["", "All places"], ...PLACES]} change={setPlace} />
      </div>
      {error && <Unreadable error={error} />}
      {all && !chosen && <NoMemories filtered={all.length > 0} />}
      {chosen && (
        <div class="memories">
          <MemoryList memories={shown} chosen={chosen} choose={choose} />
          <MemoryCard memory={chosen} projects={projects} choose={choose} />
        </div>
      )}
    </>
  );
}

/** Those whose titles hold every word, at once; then those that the worker found by their text or meaning. */
function matching(all: MemoryView[], search: string, found: MemoryView[] = []): MemoryView[] {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return all;
  const titled = all.filter((memory) => {
    const title = [memory.name, memory.description, ...memory.tags].join(" ").toLowerCase();
    return words.every((word) => title.includes(word));
  });
  return [...new Set([...titled, ...found.flatMap(({ path }) => all.find((memory) => memory.path === path) ?? [])])];
}

function NoMemories({ filtered }: { filtered: boolean }): JSX.Element {
  if (filtered) return <Empty title="No memory matches" text="Try other words, or widen the filters." />;
  const text = 'They appear as you work with your agent. To add one now, run `memlamp remember "…"` in a project.';
  return <Empty title="No memories yet" text={text} />;
}
