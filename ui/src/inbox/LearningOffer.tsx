import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { call } from "../api";
import { Button } from "../controls/Button";
import { Icon } from "../controls/Icon";
import { count } from "../format";
import type { Page } from "../protocol";
import { PlanDialog } from "./LearnDialog";
import { totalCost, usePlan } from "./plan";

/** With fewer, nothing can have been said twice. */
const FEWEST_SESSIONS = 2;

/** Offers to import the old transcripts and learn from them, as one step. */
export function LearningOffer({ show }: { show: (page: Page) => void }): JSX.Element | null {
  const planned = usePlan(undefined);
  const [asking, setAsking] = useState(false);
  const { plan } = planned;
  const sessions = plan?.projects.reduce((sum, project) => sum + project.sessions, 0) ?? 0;
  if (!plan || sessions < FEWEST_SESSIONS) return null;
  return (
    <section class="offer" aria-label="Learn from your past sessions">
      <Icon name="inbox" />
      <p>
        <strong>Learn from your {count(sessions, "past session")}</strong>
        Get suggestions for what you keep telling your agent: {totalCost(plan)}.
      </p>
      <Button press={() => call("DeclineLearning", {})}>No thanks</Button>
      <Button look="primary" label="Learn from past sessions" press={() => setAsking(true)}>
        Learn…
      </Button>
      {asking && <PlanDialog planned={planned} close={() => setAsking(false)} started={() => show("inbox")} />}
    </section>
  );
}
