// What using an element would set off: its own words, its link, and the form that Enter would submit.
(element) => {
  const control = element.closest("a, button, summary, label, [role=button], [role=link], [role=menuitem]") ?? element;
  const words = (node) => {
    if (!node) return "";
    const labelled = (node.getAttribute("aria-labelledby") ?? "").split(" ").map((id) => document.getElementById(id));
    const value = node.matches("input[type=submit], input[type=button]") ? node.value : "";
    // The text of a whole row or card says nothing of what a click on it does.
    const text = node.matches("select") || node.querySelector("button, a, [role=button]") ? "" : node.innerText;
    const names = ["aria-label", "title", "alt", "data-testid"].map((name) => node.getAttribute(name));
    const icon = node.querySelector("img[alt], svg[aria-label]");
    return [text, value, ...names, icon?.getAttribute("alt") ?? icon?.ariaLabel, ...labelled.map((l) => l?.innerText)]
      .filter(Boolean)
      .join(" ")
      .slice(0, 200);
  };
  // A click lands on whatever is at the middle of the element.
  const box = element.getBoundingClientRect();
  const hit = [...element.querySelectorAll("a, button, [role=button]")].find((inner) => {
    const { left, right, top, bottom } = inner.getBoundingClientRect();
    const [x, y] = [box.left + box.width / 2, box.top + box.height / 2];
    return left <= x && x <= right && top <= y && y <= bottom;
  });
  const form = control.form;
  const submits = control.type === "submit" && form;
  return {
    words: `${words(control)} ${words(hit)}`.trim(),
    url: (hit ?? control).href ?? (submits ? (control.getAttribute("formaction") ?? form.getAttribute("action")) : "") ?? "",
    on_enter: form ? `${words(form.querySelector("[type=submit], button:not([type])"))} ${form.getAttribute("action") ?? ""}` : "",
    is_password: (element.control ?? element).type === "password" || Boolean(window[Symbol.for("specjudge.passwords")]?.has(element.control ?? element)),
  };
}
