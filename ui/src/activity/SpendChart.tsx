import type { JSX } from "preact";
import { count, day, dollars } from "../format";
import { useLive } from "../live";
import type { DailyUsage } from "../protocol";

const DAYS = 30;

/** Without a time, a date would be read as UTC and could show as the day before. */
function dayOf(entry: DailyUsage): string {
  return day(new Date(`${entry.day}T12:00`));
}

export function SpendChart({ cap }: { cap: number }): JSX.Element {
  const days = useLive("GetSpend", { days: DAYS }, ["status"]).reply ?? [];
  const costs = days.map(({ usage }) => usage.cost_usd);
  const top = Math.max(cap, ...costs) || 1;
  const height = (amount: number): string => `${(amount / top) * 100}%`;
  return (
    <figure class="card spend">
      <figcaption>
        <h2>Spend per day</h2>
        <span class="faint">
          {dollars(costs.reduce((sum, cost) => sum + cost, 0))} in {DAYS} days, at list prices
        </span>
      </figcaption>
      <div class="plot">
        <p class="cap faint" style={{ bottom: height(cap) }}>
          Cap {dollars(cap)}
        </p>
        {days.map((entry) => {
          const { cost_usd: cost, calls } = entry.usage;
          const text = `${dayOf(entry)}: ${dollars(cost)}, ${count(calls, "call")}`;
          return (
            <div key={entry.day} class="day" role="img" aria-label={text} title={text}>
              <div class={calls === 0 ? "idle" : cost >= cap ? "capped" : undefined} style={{ height: height(cost) }} />
            </div>
          );
        })}
      </div>
      <p class="axis faint" aria-hidden="true">
        <span>{days[0] && dayOf(days[0])}</span>
        <span>Today</span>
      </p>
    </figure>
  );
}
