import { useEffect, useState } from "preact/hooks";
import { call } from "../api";
import { count, dollars } from "../format";
import { useLive } from "../live";
import type { LearningPlan, Project, SessionsImported } from "../protocol";

export interface Planned {
  /** The old transcripts that are not in the log yet. */
  past?: SessionsImported;
  /** It counts their prompts too. */
  plan?: LearningPlan;
  error?: string;
}

/** Reads the old transcripts a step at a time, for as long as `goOn` says so. */
export async function importSessions(
  project: Project | undefined,
  dryRun: boolean,
  goOn: (report: SessionsImported) => boolean,
): Promise<SessionsImported | undefined> {
  let next: string | undefined;
  for (;;) {
    const report = await call("ImportSessions", {
      workspace: project?.workspace,
      dry_run: dryRun,
      in_steps: true,
      next,
    });
    if (!goOn(report)) return undefined;
    if (!report.next) return report;
    next = report.next;
  }
}

/** What learning would send. Nothing is imported or sent. */
export function usePlan(project: Project | undefined): Planned {
  const [past, setPast] = useState<SessionsImported>();
  const [failure, setFailure] = useState<string>();
  useEffect(() => {
    let isWanted = true;
    importSessions(project, true, () => isWanted).then(setPast, (error: unknown) => setFailure(String(error)));
    return () => {
      isWanted = false;
    };
  }, [project]);
  const request = past && { project: project?.workspace.root, dry_run: true, expected: past.projects };
  const { reply, error } = useLive("Learn", request ?? null, ["settings"]);
  return { past, plan: reply, error: failure ?? error };
}

/** Such as "3 model calls, about $0.24". */
export function totalCost({ projects }: LearningPlan): string {
  const calls = projects.reduce((sum, project) => sum + project.calls, 0);
  const cost = projects.reduce((sum, project) => sum + (project.cost_usd ?? Number.NaN), 0);
  return count(calls, "model call") + (Number.isNaN(cost) ? "" : `, about ${dollars(Math.max(cost, 0.01))}`);
}
