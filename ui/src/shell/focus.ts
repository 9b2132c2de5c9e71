import { useEffect } from "preact/hooks";

/** The control that last had the focus on each page, by its name. */
const lastFocused = new Map<string, string>();

function nameOf(control: Element): string {
  return `${control.tagName} ${control.ariaLabel ?? control.textContent}`;
}

/**
 * Gives the focus back to where it was when the user returns to a page. When an action removes the focused control, the
 * focus goes to the list that held it, and not to the next row's button, which a second Enter would press.
 */
export function useKeptFocus(page: string, isShown: boolean): void {
  useEffect(() => {
    const main = document.querySelector("main");
    if (!main) return;
    let wanted = lastFocused.get(page);
    let focused: Element | undefined;
    const note = ({ target }: Event): void => {
      if (!(target instanceof Element) || target.closest("dialog, .banners")) return;
      [focused, wanted] = [target, undefined];
      lastFocused.set(page, nameOf(target));
    };
    const restore = (): void => {
      if (document.activeElement !== document.body) return;
      const controls = wanted ? main.querySelectorAll<HTMLElement>("button, input, select, textarea, [tabindex]") : [];
      const list = focused?.isConnected === false && main.querySelector<HTMLElement>("[data-top-of-list]");
      ([...controls].find((control) => nameOf(control) === wanted) ?? (list || undefined))?.focus({
        preventScroll: true,
      });
    };
    const observer = new MutationObserver(restore);
    observer.observe(main, { childList: true, subtree: true });
    main.addEventListener("focusin", note);
    restore();
    return () => {
      observer.disconnect();
      main.removeEventListener("focusin", note);
    };
  }, [page, isShown]);
}
