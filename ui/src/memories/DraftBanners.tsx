import type { JSX } from "preact";
import { Button } from "../controls/Button";
import { Icon } from "../controls/Icon";
import type { Project } from "../protocol";
import { useHeldClose } from "./closing";
import { useDrafts } from "./drafts";
import { MemoryEditor } from "./MemoryEditor";

/** The editor that is open, and a way back to each draft that is not. These stand outside any page. */
export function DraftBanners({ projects }: { projects: Project[] }): JSX.Element {
  const drafts = useDrafts();
  useHeldClose(drafts);
  return (
    <>
      {drafts.all.map((draft) => {
        const name = draft.original?.name ?? "a new memory";
        if (draft.isOpen) return <MemoryEditor key={name} draft={draft} projects={projects} />;
        return (
          <div key={draft.original?.path} class="banner banner-draft">
            <Icon name="pencil" />
            <p>
              <strong>Your draft of {name} is not saved</strong>
            </p>
            <Button press={() => drafts.open(draft)}>Continue</Button>
            <Button press={() => drafts.discard(draft)}>Discard</Button>
          </div>
        );
      })}
    </>
  );
}
