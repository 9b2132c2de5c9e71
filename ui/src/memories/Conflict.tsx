import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { Button } from "../controls/Button";
import type { MemoryDetail } from "../protocol";

interface Props {
  /** The memory as its file now is. Absent if the file is gone. */
  current: MemoryDetail | undefined;
  text: string;
  reload: (current: MemoryDetail) => void;
  overwrite: (current: MemoryDetail) => Promise<void>;
  saveAsNew: () => Promise<void>;
}

/** The choices when a memory's file is no longer what the draft began from. */
export function Conflict({ current, text, reload, overwrite, saveAsNew }: Props): JSX.Element {
  const [compares, setCompares] = useState(false);
  return (
    <div class="conflict">
      <div class="banner banner-warning">
        <p role="alert">The file {current ? "changed" : "was deleted or moved"} while you were editing.</p>
        {current ? (
          <>
            <Button press={() => setCompares(!compares)}>Compare</Button>
            <Button press={() => reload(current)}>Reload</Button>
            <Button press={() => overwrite(current)}>Overwrite</Button>
          </>
        ) : (
          <Button press={saveAsNew}>Save as a new memory</Button>
        )}
      </div>
      {compares && current && (
        <div class="side-by-side">
          <Version title="In the file" text={current.body} other={text} />
          <Version title="Your draft" text={text} other={current.body} />
        </div>
      )}
    </div>
  );
}

/** The lines that the other version lacks are marked. */
function Version({ title, text, other }: { title: string; text: string; other: string }): JSX.Element {
  const shared = new Set(other.split(/\r?\n/));
  const line = (own: string, index: number): JSX.Element =>
    shared.has(own) ? <span key={index}>{own}</span> : <ins key={index}>{own}</ins>;
  return (
    <section aria-label={title}>
      <h3 class="faint">{title}</h3>
      <div class="diff">{text.split(/\r?\n/).map(line)}</div>
    </section>
  );
}
