import type { ComponentChildren, JSX } from "preact";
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
import { bySection, GENERAL, titleOf } from "./titles";

export function SettingsPage({ projects, hosts }: { projects: Project[]; hosts: HostView[] }): JSX.Element {
  const [project, setProject] = useKept<Project | undefined>("settings.project", undefined);
  const [search, setSearch] = useKept("settings.search", "");
  const root = project?.workspace.root;
  const { reply, error } = useLive("ListSettings", { project: root }, ["settings"]);
  const scrolling = useKeptScroll("settings.scroll", reply !== undefined);
  const wanted = search.trim().toLowerCase();
  const matches = (text: string): boolean => text.toLowerCase().includes(wanted);
  const shown = (reply ?? []).filter(
    ({ key, meaning, per_project }) =>
      (per_project || !project) && matches(`${key} ${words(key)} ${titleOf(key)} ${meaning}`),
  );
  const showsAutostart = reply && !project && matches("start at login autostart");
  const current = projects.find(({ workspace }) => workspace.root === root);
  const showsNever = reply && current && matches(NEVER_RECORD);
  const bad = shown.filter(({ problem }) => problem);
  const sections = bySection(shown.filter(({ problem }) => !problem)).filter(
    ([title, settings]) => settings.length > 0 || (title === GENERAL && (showsAutostart || showsNever)),
  );
  const row = (setting: SettingView): JSX.Element => (
    <SettingRow key={`${root} ${setting.key}`} setting={setting} project={root} />
  );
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
        {reply && bad.length + sections.length + shownHosts.length === 0 && (
          <Empty title="No setting matches" text="Try other words." />
        )}
        {bad.length > 0 && <Section title="Bad values in the file">{bad.map(row)}</Section>}
        {shownHosts.length > 0 && (
          <Section title="Coding agents">
            {shownHosts.map((host) => (
              <HostRow key={host.id} host={host} />
            ))}
          </Section>
        )}
        {sections.map(([title, settings]) => (
          <Section key={title} title={title}>
            {title === GENERAL && showsAutostart && <AutostartRow />}
            {title === GENERAL && showsNever && <NeverRecordRow project={current} />}
            {settings.map(row)}
          </Section>
        ))}
      </div>
    </>
  );
}

function Section({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  return (
    <section class="settings">
      <h2>{title}</h2>
      <div class="card">{children}</div>
    </section>
  );
}
