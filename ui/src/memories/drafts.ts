/** The memories that are being written or edited. A draft stays until it is saved or discarded. */

import { useKept } from "../kept";
import type { MemoryDetail, MemoryFields, Place, Workspace } from "../protocol";

export interface Draft {
  /** The memory as it was when editing began. A new one has none. */
  original?: MemoryDetail;
  workspace?: Workspace;
  /** Where a new one goes. */
  place?: Place;
  /** The fields that the user has touched. */
  fields: MemoryFields;
  isOpen: boolean;
  /** The user tried to close the window, and is being told of the draft. */
  heldClose?: boolean;
}

export interface Drafts {
  all: Draft[];
  /** Opens the draft that there is of the same memory, or else this one. */
  open: (draft: Omit<Draft, "isOpen">) => void;
  put: (draft: Draft) => void;
  discard: (draft: Draft) => void;
}

export function useDrafts(): Drafts {
  const [all, setAll] = useKept<Draft[]>("drafts", []);
  const isOf = (draft: Pick<Draft, "original">) => (other: Draft) => other.original?.path === draft.original?.path;
  const others = (draft: Draft): Draft[] => all.filter((other) => !isOf(draft)(other));
  const put = (draft: Draft): void => setAll([...others(draft), draft]);
  return {
    all,
    put,
    open: (draft) => put({ ...(all.find(isOf(draft)) ?? draft), isOpen: true }),
    discard: (draft) => setAll(others(draft)),
  };
}

/** The touched fields that differ from the memory. One that was changed and changed back is left out. */
export function changedFields({ fields: touched, original }: Draft): MemoryFields {
  if (!original) return touched;
  const { description, text, scope, tags, layer } = touched;
  const fields: MemoryFields = {};
  // An input drops the line breaks of its value, and a textarea makes each a line feed.
  if (description !== undefined && description !== original.description.replace(/[\r\n]/g, "")) {
    fields.description = description;
  }
  if (text !== undefined && text !== original.body.replace(/\r\n?/g, "\n")) fields.text = text;
  if (scope !== undefined && scope.join("\n") !== original.scope.join("\n")) fields.scope = scope;
  if (tags !== undefined && tags.join("\n") !== original.tags.join("\n")) fields.tags = tags;
  if (layer !== undefined && layer !== original.layer) fields.layer = layer;
  return fields;
}

export function hasChanges(draft: Draft): boolean {
  return Object.keys(changedFields(draft)).length > 0;
}
