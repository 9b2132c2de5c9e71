import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { ActivityPage } from "./activity/ActivityPage";
import { watch } from "./api";
import { Empty } from "./controls/Empty";
import { HistoryPage } from "./history/HistoryPage";
import { learnHostNames } from "./hostNames";
import { announce, useLive } from "./live";
import { MemoriesPage } from "./memories/MemoriesPage";
import type { Page, Status } from "./protocol";
import { SettingsPage } from "./settings/SettingsPage";
import { Banners } from "./shell/Banners";
import { Confirmation } from "./shell/Confirmation";
import { ForgetDialog } from "./shell/ForgetDialog";
import { Sidebar } from "./shell/Sidebar";
import { useShortcuts } from "./shell/shortcuts";
import { Toasts } from "./shell/Toasts";

export function App(): JSX.Element {
  const [status, setStatus] = useState<Status>();
  const [failure, setFailure] = useState<string>();
  const [page, setPage] = useState<Exclude<Page, "forget">>("history");
  const [forgetting, setForgetting] = useState(false);
  const projects = useLive("ListProjects", status ? {} : null, ["log", "run", "memories", "settings"]).reply ?? [];
  const show = (wanted: Page): void => (wanted === "forget" ? setForgetting(true) : setPage(wanted));
  useShortcuts(setPage);

  useEffect(() => {
    watch((message) => {
      if ("show" in message) return show(message.show);
      if (typeof message.notice === "object" && "status" in message.notice) setStatus(message.notice.status);
      announce(message.notice);
    }).catch((error: unknown) => setFailure(String(error)));
  }, []);

  if (failure) {
    return (
      <Empty title="memlamp could not start" text={`${failure}. In a terminal, \`memlamp doctor\` says what to do.`} />
    );
  }
  if (!status) return <div aria-busy="true" />;
  learnHostNames(status.hosts);
  return (
    <div class="window">
      <Sidebar status={status} page={page} show={show} />
      <main>
        <Banners status={status} page={page} show={show} />
        {(page === "history" || page === "review") && (
          <HistoryPage projects={projects} reviewing={page === "review"} show={show} />
        )}
        {page === "memories" && <MemoriesPage projects={projects} />}
        {page === "activity" && <ActivityPage projects={projects} status={status} show={show} />}
        {page === "settings" && <SettingsPage projects={projects} hosts={status.hosts} />}
        <Toasts />
      </main>
      {forgetting && <ForgetDialog close={() => setForgetting(false)} />}
      <Confirmation />
    </div>
  );
}
