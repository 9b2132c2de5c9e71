import { useEffect } from "preact/hooks";

export const SECTIONS = ["history", "memories", "activity", "settings", "inbox"] as const;

/** Ctrl or Cmd with 1 to 5 changes the section, and with F goes to its search field. */
export function useShortcuts(show: (section: (typeof SECTIONS)[number]) => void): void {
  useEffect(() => {
    const press = (event: KeyboardEvent): void => {
      if (!(event.ctrlKey || event.metaKey) || event.altKey || document.querySelector("dialog[open]")) return;
      const section = SECTIONS[Number(event.key) - 1];
      if (section) show(section);
      else if (event.key === "f") document.querySelector<HTMLElement>("input[type=search]")?.focus();
      else return;
      event.preventDefault();
    };
    document.addEventListener("keydown", press);
    return () => document.removeEventListener("keydown", press);
  }, [show]);
}
