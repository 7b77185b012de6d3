// Clicks, keys and the theme.

const root = document.documentElement;
const THEME = "specjudge-theme";

function moveFocus(by) {
  const shown = checks.filter((check) => !check.hidden);
  const next = shown[Math.max(0, shown.indexOf(document.activeElement.closest(".check")) + by)];
  next?.firstElementChild.focus();
}

async function copy(button) {
  const code = button.previousElementSibling;
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(code); // plain http has no clipboard
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

// A browser may refuse storage to a file, or to a sandboxed page.
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

function switchTheme() {
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = isDark ? "light" : "dark";
  withStorage((storage) => storage.setItem(THEME, root.dataset.theme));
}

document.addEventListener("click", (event) => {
  const control = event.target.closest("a, button, #zoom");
  if (!control) return;
  if (control.closest("dialog")) control.closest("dialog").close();
  else if (control.matches("#theme")) switchTheme();
  else if (control.matches(".copy")) copy(control);
  else if (control.matches(".picture")) enlarge(control.firstElementChild, event);
  else if (control.matches(".results button")) chooseResult(control);
  else if (control.matches(".file")) openFile(control, event);
  else if (control.matches("a[href^='#']") && !event.ctrlKey && !event.metaKey) followLink(control, event);
});

document.addEventListener("input", ({ target }) => {
  const reason = target.closest(".commands > li")?.querySelector(".reason");
  if (reason) reason.textContent = `'${target.value.replaceAll("'", "'\\''")}'`;
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches(".commands input")) return copy(event.target.previousElementSibling);
  const shortcut = { "/": () => byId("q").focus(), j: () => moveFocus(1), k: () => moveFocus(-1) }[event.key];
  if (!shortcut || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  event.preventDefault();
  shortcut();
});

root.dataset.theme = withStorage((storage) => storage.getItem(THEME)) ?? "";
root.classList.add("has-script");
followAddress();
