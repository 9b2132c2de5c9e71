import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { ActivityPage } from "./activity/ActivityPage";
import { watch } from "./api";
import { Empty } from "./controls/Empty";
import { HistoryPage } from "./history/HistoryPage";
import { learnHostNames } from "./hostNames";
import { InboxPage } from "./inbox/InboxPage";
import { LearningOffer } from "./inbox/LearningOffer";
import { announce, useLive } from "./live";
import { closeWasHeld } from "./memories/closing";
import { DraftBanners } from "./memories/DraftBanners";
import { MemoriesPage } from "./memories/MemoriesPage";
import type { Page, Status } from "./protocol";
import { SettingsPage } from "./settings/SettingsPage";
import { Banners } from "./shell/Banners";
import { Confirmation } from "./shell/Confirmation";
import { EraseDialog } from "./shell/EraseDialog";
import { useKeptFocus } from "./shell/focus";
import { Sidebar } from "./shell/Sidebar";
import { useShortcuts } from "./shell/shortcuts";

export function App(): JSX.Element {
  const [status, setStatus] = useState<Status>();
  const [failure, setFailure] = useState<string>();
  const [page, setPage] = useState<Exclude<Page, "forget">>("history");
  const [erasing, setErasing] = useState(false);
  const projects = useLive("ListProjects", status ? {} : null, ["log", "run", "memories", "settings"]).reply ?? [];
  const show = (wanted: Page): void => (wanted === "forget" ? setErasing(true) : setPage(wanted));
  useShortcuts(setPage);
  useKeptFocus(page, status !== undefined);

  useEffect(() => {
    watch((message) => {
      if (message === "close_held") return closeWasHeld();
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
        {status.offers_learning && <LearningOffer show={show} />}
        <div class="banners">
          <DraftBanners projects={projects} />
        </div>
        {(page === "history" || page === "review") && (
          <HistoryPage projects={projects} reviewing={page === "review"} show={show} />
        )}
        {page === "inbox" && <InboxPage projects={projects} />}
        {page === "memories" && <MemoriesPage projects={projects} show={show} />}
        {page === "activity" && <ActivityPage projects={projects} status={status} show={show} />}
        {page === "settings" && <SettingsPage projects={projects} hosts={status.hosts} />}
      </main>
      {erasing && <EraseDialog close={() => setErasing(false)} />}
      <Confirmation />
    </div>
  );
}
