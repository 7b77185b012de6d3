// What one frame shows and holds, shadow roots included.
() => {
  const roots = [document];
  for (const root of roots) {
    for (const element of root.querySelectorAll("*")) if (element.shadowRoot) roots.push(element.shadowRoot);
  }
  const all = (selector) => roots.flatMap((root) => [...root.querySelectorAll(selector)]);
  const shown = (selector) => all(selector).filter((element) => element.checkVisibility({ visibilityProperty: true }));
  const textOf = (elements) => elements.map((element) => element.innerText || element.value || "").join("\n");
  const stored = (name) => {
    try {
      return Object.entries(window[name]);
    } catch {
      return []; // a sandboxed frame has no storage
    }
  };
  const tops = roots.flatMap((root) => (root === document ? [document.body ?? document.documentElement] : [...root.children]));
  const passwords = shown("input[type=password]").filter((field) => field.autocomplete !== "new-password");
  return {
    text: textOf(tops.filter((element) => element && !element.matches("style, script"))),
    headings: textOf(shown("h1, h2, [role=heading]").slice(0, 5)),
    fields: all("input, textarea").map((field) => field.value),
    passwords: all("input[type=password]").map((field) => field.value),
    local: stored("localStorage"),
    session: stored("sessionStorage"),
    has_media: shown("img, canvas, video, input, textarea, select, button").length > 0,
    asks_password: passwords.length === 1,
    buttons: textOf(shown("button, input[type=submit], [role=button]").slice(0, 50)),
    busy: shown("[aria-busy=true], [role=progressbar]:not([aria-valuenow]), progress:not([value])").length > 0,
  };
}
