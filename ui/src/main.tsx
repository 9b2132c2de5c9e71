import { render } from "preact";
import { App } from "./App";
import "./styles/theme.css";
import "./styles/controls.css";
import "./styles/dialogs.css";
import "./styles/shell.css";
import "./styles/history.css";
import "./styles/inbox.css";
import "./styles/memories.css";
import "./styles/checks.css";
import "./styles/activity.css";
import "./styles/settings.css";
import "./styles/small.css";

// The webview's own menu offers Back and Reload, which mean nothing here. It stays where it offers Copy and Paste.
document.addEventListener("contextmenu", (event) => {
  const inField = event.target instanceof HTMLInputElement || event.target instanceof HTMLTextAreaElement;
  if (!inField && getSelection()?.isCollapsed) event.preventDefault();
});

render(<App />, document.body);
