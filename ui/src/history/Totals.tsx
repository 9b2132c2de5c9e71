import type { JSX } from "preact";
import { dollars, number } from "../format";
import type { RunTotals } from "../protocol";
import { Lines } from "./Lines";

export function Totals({ totals }: { totals: RunTotals }): JSX.Element {
  const figures: [string, JSX.Element | string][] = [
    ["Runs", number(totals.runs)],
    ["Updates", number(totals.updated)],
    ["Lines changed", <Lines key="lines" added={totals.added} removed={totals.removed} />],
    ["Nothing to remember", number(totals.skipped)],
    ["Spent", dollars(totals.usage.cost_usd)],
  ];
  if (totals.failed > 0) figures.splice(4, 0, ["Failed", number(totals.failed)]);
  return (
    <dl class="totals">
      {figures.map(([name, figure]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{figure}</dd>
        </div>
      ))}
    </dl>
  );
}
