// What one frame shows and holds, shadow roots included.
async (withSecrets) => {
  const roots = [document];
  for (const root of roots) {
    for (const element of root.querySelectorAll("*")) if (element.shadowRoot) roots.push(element.shadowRoot);
  }
  const all = (selector) => roots.flatMap((root) => [...root.querySelectorAll(selector)]);
  const shown = (selector) => all(selector).filter((element) => element.checkVisibility({ visibilityProperty: true }));
  const textOf = (elements) => elements.map((element) => element.innerText || element.value || "").join("\n");
  const tops = roots.flatMap((root) => (root === document ? [document.body ?? document.documentElement] : [...root.children]));

  // A "Show" button turns a password field into a text field, so each one is remembered.
  const secretFields = (window[Symbol.for("specjudge.passwords")] ??= new WeakSet());
  for (const field of all("input[type=password], input[autocomplete$=-password]")) secretFields.add(field);
  const passwords = shown("input[type=password]").filter((field) => field.autocomplete !== "new-password");
  const others = shown("input, textarea, select").filter(
    (field) => !/password|checkbox|submit|button/.test(field.type) && field.form === (passwords[0]?.form ?? field.form),
  );

  const stored = (name) => {
    try {
      return Object.entries(window[name]);
    } catch {
      return []; // a sandboxed frame has no storage
    }
  };
  const answer = (request) =>
    new Promise((resolve) => {
      request.onsuccess = request.onerror = () => resolve(request.result);
      setTimeout(resolve, 500);
    });
  const records = async () => {
    const found = [];
    try {
      for (const { name } of await indexedDB.databases()) {
        const database = await answer(indexedDB.open(name));
        for (const table of database?.objectStoreNames ?? []) {
          const store = database.transaction(table).objectStore(table);
          const [keys, values] = await Promise.all([store.getAllKeys(null, 100), store.getAll(null, 100)].map(answer));
          values?.forEach((value, index) => found.push([String(keys[index]), typeof value === "string" ? value : JSON.stringify(value)]));
        }
        database?.close();
      }
    } catch {
      // There is no storage here, or a record that JSON can't hold.
    }
    return found.filter(([, value]) => value?.length < 20000);
  };
  const inScripts = () =>
    all("script:not([src])").flatMap((script) =>
      [...script.text.slice(0, 500000).matchAll(/\b(\w{3,60})\\?["']?\s*[:=]\s*\\?["'`]([^"'`\\\s]{6,2000})/g)].map((match) => match.slice(1)),
    );
  return {
    text: textOf(tops.filter((element) => element && !element.matches("style, script"))),
    headings: textOf(shown("h1, h2, [role=heading]").slice(0, 5)),
    fields: all("input, textarea").map((field) => field.value),
    passwords: all("input").filter((field) => secretFields.has(field)).map((field) => field.value),
    has_media: shown("img, canvas, video, input, textarea, select, button").length > 0,
    asks_password: passwords.length === 1,
    asks_user: others.length === 1 && (passwords.length === 1 || others[0].matches("[type=email], [autocomplete~=username]")),
    busy: shown("[aria-busy=true], [role=progressbar]:not([aria-valuenow]), progress:not([value])").length > 0,
    stored: withSecrets ? [...stored("localStorage"), ...stored("sessionStorage"), ...(await records())] : [],
    embedded: withSecrets
      ? [...all("meta[name], input[type=hidden]").map((one) => [one.name, one.content ?? one.value]), ...inScripts()]
      : [],
  };
}
