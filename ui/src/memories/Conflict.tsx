import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Button } from "../controls/Button";
import { words } from "../format";
import type { MemoryDetail, MemoryFields } from "../protocol";

interface Props {
  /** The memory as its file now is. Absent if the file is gone. */
  current: MemoryDetail | undefined;
  /** What Overwrite would change in it. */
  changes: MemoryFields;
  reload: (current: MemoryDetail) => void;
  overwrite: (current: MemoryDetail) => Promise<void>;
  saveAsNew: () => Promise<void>;
}

/** The choices when a memory's file is no longer what the draft began from. */
export function Conflict({ current, changes, reload, overwrite, saveAsNew }: Props): JSX.Element {
  const [compares, setCompares] = useState(false);
  const own = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => own.current?.closest("dialog")?.scrollTo(0, 0), [current]);
  return (
    <div ref={own} class="conflict">
      <div class="banner banner-warning">
        <p role="alert">The file {current ? "changed" : "was deleted or moved"} while you were editing.</p>
        {current ? (
          <>
            <Button press={() => setCompares(!compares)}>Compare</Button>
            <Button hint="Drop your draft, and edit what the file has now" press={() => reload(current)}>
              Reload
            </Button>
            <Button hint="Write your changes over the file's" press={() => overwrite(current)}>
              Overwrite
            </Button>
          </>
        ) : (
          <Button press={saveAsNew}>Save as a new memory</Button>
        )}
      </div>
      {compares && current && <Comparison current={current} changes={changes} />}
    </div>
  );
}

/** The file beside what Overwrite would make of it. */
function Comparison({ current, changes }: { current: MemoryDetail; changes: MemoryFields }): JSX.Element {
  const names = (["description", "scope", "tags", "layer"] as const).filter((name) => changes[name] !== undefined);
  const lines = (fields: MemoryFields, text: string): string[] => [
    ...names.map((name) => `${words(name)}: ${[fields[name]].flat().join(", ")}`),
    ...text.split(/\r?\n/),
  ];
  const inFile = lines({ ...current, checks: undefined }, current.body);
  const drafted = lines(changes, changes.text ?? current.body);
  return (
    <div class="side-by-side">
      <Version title="In the file" lines={inFile} other={drafted} Mark="del" />
      <Version title="With your draft" lines={drafted} other={inFile} Mark="ins" />
    </div>
  );
}

interface VersionProps {
  title: string;
  lines: string[];
  other: string[];
  /** For the lines that the other version lacks. */
  Mark: "ins" | "del";
}

function Version({ title, lines, other, Mark }: VersionProps): JSX.Element {
  const shared = new Set(other);
  const line = (own: string, index: number): JSX.Element =>
    shared.has(own) ? <span key={index}>{own}</span> : <Mark key={index}>{own}</Mark>;
  return (
    <section aria-label={title}>
      <h3 class="faint">{title}</h3>
      <div class="diff">{lines.map(line)}</div>
    </section>
  );
}
