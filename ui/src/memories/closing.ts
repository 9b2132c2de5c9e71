/** Closing the window would lose the drafts, so the first try is held and shows one of them. */

import { useEffect } from "preact/hooks";
import { holdClose } from "../api";
import { type Drafts, hasChanges } from "./drafts";

let showDraft = (): void => {};

export function closeWasHeld(): void {
  showDraft();
}

export function useHeldClose(drafts: Drafts): void {
  const unsaved = drafts.all.filter(hasChanges);
  showDraft = () => {
    const open = drafts.all.find(({ isOpen }) => isOpen);
    const draft = open ?? unsaved[0];
    if (draft) drafts.put({ ...draft, isOpen: true, heldClose: true });
  };
  // Typing on holds the next try too.
  const typed = unsaved.map(({ fields }) => JSON.stringify(fields)).sort();
  useEffect(() => void holdClose(unsaved.length > 0), [typed.join()]);
}
