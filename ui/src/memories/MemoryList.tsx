import type { JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { Icon } from "../controls/Icon";
import { Title } from "../controls/Title";
import { lastPart, words } from "../format";
import { useKeptScroll } from "../kept";
import type { MemoryView } from "../protocol";
import { canTick } from "./SeveralBar";

const ROW_HEIGHT = 56;
/** Enough to fill a tall screen, with some to spare on both sides. */
const ROWS_DRAWN = 60;
/** The drawn rows move by this many at a time, so that most frames of a scroll change nothing in the document. */
const STEP = 10;

/** The row that was last scrolled into view. Coming back to the page with the same one leaves the list where it was. */
let revealed = "";

interface Props {
  memories: MemoryView[];
  chosen: MemoryView;
  choose: (path: string) => void;
  ticked: string[];
  tick: (paths: string[]) => void;
}

/** Only the rows near the view exist, so thousands scroll like a few. */
export function MemoryList({ memories, chosen, choose, ticked, tick }: Props): JSX.Element {
  const { ref: list, onScroll: keepScroll } = useKeptScroll("memories.scroll", true);
  const [topRow, setTopRow] = useState(0);
  const first = Math.max(0, Math.min(topRow - STEP, memories.length - ROWS_DRAWN));
  const place = memories.indexOf(chosen);

  useLayoutEffect(() => {
    const view = list.current;
    if (!view || revealed === `${place} ${chosen.path}`) return;
    revealed = `${place} ${chosen.path}`;
    const top = place * ROW_HEIGHT;
    view.scrollTop = Math.min(top, Math.max(view.scrollTop, top + ROW_HEIGHT - view.clientHeight));
  }, [place, chosen.path]);

  const toggle = ({ path }: MemoryView): void =>
    tick(ticked.includes(path) ? ticked.filter((own) => own !== path) : [...ticked, path]);

  const move = (event: KeyboardEvent): void => {
    if (event.key === " " && event.target === list.current && canTick(chosen)) {
      event.preventDefault();
      toggle(chosen);
    }
    const all = memories.length;
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: all, Home: -all }[event.key];
    const next = step && memories[Math.max(0, Math.min(all - 1, place + step))];
    if (!next) return;
    event.preventDefault();
    choose(next.path);
  };

  return (
    <div
      ref={list}
      class="memory-list"
      role="listbox"
      aria-label="Memories"
      aria-activedescendant={`memory-${place}`}
      tabIndex={0}
      data-top-of-list
      onKeyDown={move}
      onScroll={(event) => {
        keepScroll();
        setTopRow(Math.floor(event.currentTarget.scrollTop / (ROW_HEIGHT * STEP)) * STEP);
      }}
    >
      <div style={{ height: `${memories.length * ROW_HEIGHT}px`, paddingTop: `${first * ROW_HEIGHT}px` }}>
        {memories.slice(first, first + ROWS_DRAWN).map((memory, offset) => (
          // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the list has the focus and the keys
          <div
            key={memory.path}
            id={`memory-${first + offset}`}
            role="option"
            aria-selected={memory === chosen}
            aria-checked={ticked.includes(memory.path)}
            aria-posinset={first + offset + 1}
            aria-setsize={memories.length}
            style={{ height: `${ROW_HEIGHT}px` }}
            onClick={() => choose(memory.path)}
          >
            <input
              type="checkbox"
              tabIndex={-1}
              aria-label={`Tick ${memory.name}`}
              disabled={!canTick(memory)}
              checked={ticked.includes(memory.path)}
              onChange={() => toggle(memory)}
            />
            <p class="clipped">
              <Title text={memory.description || memory.name} />
            </p>
            <p class="faint">
              <span class="clipped">
                {memory.project ? lastPart(memory.project) : "Every project"} · {words(memory.layer)}
              </span>
              {memory.place === "shared" && <span class="chip">Shared</span>}
              {memory.labels.length > 0 && <span class="chip stale">Stale</span>}
              {memory.priority === "always" && (
                <span role="img" aria-label="Pinned">
                  <Icon name="pin" />
                </span>
              )}
            </p>
          </div>
        ))}
      </div>
    </div>
  );
}
