import type { JSX } from "preact";
import { lastPart } from "../format";
import type { Project } from "../protocol";
import { Icon } from "./Icon";

interface Props<Value extends string> {
  label: string;
  value: Value;
  options: readonly (readonly [Value, string])[];
  change: (value: Value) => void;
  describedBy?: string;
}

export function Select<Value extends string>(props: Props<Value>): JSX.Element {
  return (
    <span class="select">
      <select
        aria-label={props.label}
        aria-describedby={props.describedBy}
        value={props.value}
        onChange={(event) => props.change(event.currentTarget.value as Value)}
      >
        {props.options.map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </select>
      <Icon name="chevron" />
    </span>
  );
}

interface ProjectProps {
  projects: Project[];
  chosen: Project | undefined;
  change: (project: Project | undefined) => void;
}

export function ProjectSelect({ projects, chosen, change }: ProjectProps): JSX.Element {
  const identity = ({ workspace }: Project): string => JSON.stringify([workspace.root, workspace.config_dir]);
  const title = (project: Project): string => {
    const namesakes = projects.filter((other) => other.name === project.name && other !== project);
    if (namesakes.length === 0) return project.name;
    const { root, config_dir } = project.workspace;
    return namesakes.some((other) => other.workspace.root === root) ? `${root} (${lastPart(config_dir)})` : root;
  };
  const options = projects.map((project) => [identity(project), title(project)] as const);
  return (
    <Select
      label="Project"
      value={chosen ? identity(chosen) : ""}
      options={[["", "All projects"], ...options.sort((a, b) => a[1].localeCompare(b[1]))]}
      change={(value) => change(projects.find((project) => identity(project) === value))}
    />
  );
}
