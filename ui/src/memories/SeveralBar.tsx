import type { JSX } from "preact";
import { call } from "../api";
import { Button } from "../controls/Button";
import { Select } from "../controls/Select";
import { number } from "../format";
import type { Layer, MemoryFields, MemoryView, Workspace } from "../protocol";
import { showDone, showError } from "../shell/Toasts";
import { LAYERS } from "./names";

interface Props {
  workspace: Workspace | undefined;
  shown: MemoryView[];
  /** Paths, all of which are shown. */
  ticked: string[];
  tick: (paths: string[]) => void;
}

/** Changes every ticked memory, as one entry that one Undo takes back. */
export function SeveralBar({ workspace, shown, ticked, tick }: Props): JSX.Element {
  const change = async (fields?: MemoryFields): Promise<void> => {
    const run = await call("ChangeMemories", { workspace, names: ticked, fields });
    showDone(run ? `${run.reason}.` : "They are like that already.", run);
  };
  return (
    <div class="toolbar several" role="toolbar" aria-label="The ticked memories">
      <strong>{number(ticked.length)} ticked</strong>
      <Button look="link" label="Tick all" press={() => tick(shown.filter(canTick).map(({ path }) => path))}>
        All
      </Button>
      <Button look="link" label="Tick none" press={() => tick([])}>
        None
      </Button>
      <span class="spring" />
      <Select<Layer | "">
        label="Layer of the ticked"
        value=""
        options={[["", "Set layer"], ...LAYERS]}
        change={(layer) => layer && change({ layer }).catch(showError)}
      />
      <Button label="Pin the ticked" press={() => change({ priority: "always" })}>
        Pin
      </Button>
      <Button label="Unpin the ticked" press={() => change({ priority: "normal" })}>
        Unpin
      </Button>
      <Button label="Forget the ticked" press={() => change().then(() => tick([]))}>
        Forget
      </Button>
    </div>
  );
}

/** The index holds the user's own text, which memlamp does not change. */
export function canTick({ path }: MemoryView): boolean {
  return !/[\\/]memory\.md$/i.test(path);
}
