import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { Highlighted } from "../controls/Highlighted";
import { lastPart, moment, words } from "../format";
import { hostName } from "../hostNames";
import type { LogRow } from "../protocol";

const SHORT_CHARACTERS = 300;
const SHORT_LINES = 4;

export function LogEntry({ row }: { row: LogRow }): JSX.Element {
  const [whole, setWhole] = useState(false);
  const text = row.text.trimEnd();
  const short = [...text.split("\n", SHORT_LINES).join("\n")].slice(0, SHORT_CHARACTERS).join("");
  return (
    <li class={`entry entry-${row.kind}`}>
      <div>
        <p class="kind">{words(row.kind)}</p>
        {row.label && (
          <p class="faint clipped" title={row.label}>
            {row.label}
          </p>
        )}
      </div>
      <div>
        <p class="entry-text">
          <Highlighted text={whole || short === text ? text : `${short}…`} />
        </p>
        {short !== text && (
          <button type="button" class="link" aria-expanded={whole} onClick={() => setWhole(!whole)}>
            {whole ? "Show less" : "Show all"}
          </button>
        )}
      </div>
      <p class="faint origin" title={`${row.project}\nsession ${row.session}`}>
        <span class="clipped">{lastPart(row.project)}</span>
        {row.host && <span class="entry-host">{hostName(row.host)}</span>}
        <time>{moment(row.at)}</time>
      </p>
    </li>
  );
}
