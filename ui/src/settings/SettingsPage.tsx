import type { JSX } from "preact";
import { Empty, Unreadable } from "../controls/Empty";
import { Search } from "../controls/Search";
import { ProjectSelect } from "../controls/Select";
import { words } from "../format";
import { useKept, useKeptScroll } from "../kept";
import { useLive } from "../live";
import type { HostView, Project, SettingView } from "../protocol";
import { AutostartRow } from "./AutostartRow";
import { HostRow } from "./HostRow";
import { NEVER_RECORD, NeverRecordRow } from "./NeverRecordRow";
import { SettingRow } from "./SettingRow";

const GENERAL = "general";
/** The few that most people need, which come first. */
const COMMON = ["writer", "runs.hold_all", "budget.daily_usd", "privacy.patterns", "notifications.updated"];

function sectionOf({ key }: SettingView): string {
  return COMMON.includes(key) || !key.includes(".") ? GENERAL : key.slice(0, key.indexOf("."));
}

export function SettingsPage({ projects, hosts }: { projects: Project[]; hosts: HostView[] }): JSX.Element {
  const [project, setProject] = useKept<Project | undefined>("settings.project", undefined);
  const [search, setSearch] = useKept("settings.search", "");
  const root = project?.workspace.root;
  const { reply, error } = useLive("ListSettings", { project: root }, ["settings"]);
  const scrolling = useKeptScroll("settings.scroll", reply !== undefined);
  const wanted = search.trim().toLowerCase();
  const matches = (text: string): boolean => text.toLowerCase().includes(wanted);
  const shown = (reply ?? []).filter(
    ({ key, meaning, per_project }) => (per_project || !project) && matches(`${key} ${words(key)} ${meaning}`),
  );
  const showsAutostart = reply && !project && matches("start at login autostart");
  const current = projects.find(({ workspace }) => workspace.root === root);
  const showsNever = reply && current && matches(NEVER_RECORD);
  const sections = [...new Set([...(showsAutostart || showsNever ? [GENERAL] : []), ...shown.map(sectionOf)])];
  const shownHosts = hosts.filter(({ name }) => reply && !project && matches(`coding agents hosts ${name}`));
  return (
    <>
      <header class="toolbar">
        <h1>Settings</h1>
        <Search label="Search settings" value={search} change={setSearch} />
        <ProjectSelect projects={projects} chosen={project} change={setProject} />
      </header>
      <div class="scroll" {...scrolling}>
        <p class="faint">
          {project ? `These apply to ${project.name} alone. ` : "Changes apply at once. "}
          They are kept in <code>config.toml</code>, which you can also edit by hand.
        </p>
        {error && <Unreadable error={error} />}
        {reply && sections.length + shownHosts.length === 0 && (
          <Empty title="No setting matches" text="Try other words." />
        )}
        {shownHosts.length > 0 && (
          <section class="settings">
            <h2>Coding agents</h2>
            <div class="card">
              {shownHosts.map((host) => (
                <HostRow key={host.id} host={host} />
              ))}
            </div>
          </section>
        )}
        {sections.map((section) => (
          <section key={section} class="settings">
            <h2>{words(section)}</h2>
            <div class="card">
              {section === GENERAL && showsAutostart && <AutostartRow />}
              {section === GENERAL && showsNever && <NeverRecordRow project={current} />}
              {shown.map(
                (setting) =>
                  sectionOf(setting) === section && (
                    <SettingRow key={`${root} ${setting.key}`} setting={setting} project={root} />
                  ),
              )}
            </div>
          </section>
        ))}
      </div>
    </>
  );
}
